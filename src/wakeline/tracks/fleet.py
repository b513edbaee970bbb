"""The cleaned tracks of some vessels: the unit that every step works on."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from wakeline.ais.tally import REASONS, DropReason, Step
from wakeline.geo.area import Area
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting, cut


@dataclass(frozen=True)
class Fleet:
    tracks: Tracks  # one for each hull, so two ships that share an id are two tracks
    # In id order: mmsi, name, imo, call_sign, length, beam, declared_type, first_seen, last_seen
    # and shared_identity. A vessel that sent no valid position has a row and no track.
    vessels: pl.DataFrame
    jumps: Tracks  # by vessel, the fixes that were out of reach of the ones before
    declarations: pl.DataFrame  # of draught and destination, by vessel and time
    cleaning: Step  # what cleaning kept and dropped
    steps: dict[str, Step] = field(default_factory=dict)  # and what each later step did

    def cut(self, cutting: Cutting) -> Tracks:
        pieces, dropped = cut(self.tracks, cutting)
        self.steps[cutting.name] = Step(len(pieces.time), dropped)
        return pieces

    def clip(self, area: Area | None) -> Self:
        """Only the positions in the area. Jumps stay, as they often lead out of it."""
        if area is None:
            return self
        tracks = self.tracks.keep(area.contains(self.tracks.lon, self.tracks.lat))
        outside = {REASONS[DropReason.OUTSIDE_AREA]: len(self.tracks.time) - len(tracks.time)}
        self.steps["in the map's area"] = Step(len(tracks.time), +Counter(outside))
        return replace(self, tracks=tracks)

    def ids(self, tracks: Tracks) -> pl.Series:
        """The `mmsi` of each track."""
        return self.vessels["mmsi"].gather(tracks.vessel)

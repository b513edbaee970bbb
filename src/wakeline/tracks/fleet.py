"""The cleaned tracks of some vessels: the unit that every step works on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.tally import REASONS, DropReason, Step
from wakeline.compiled import Ints, Mask
from wakeline.geo.area import Area
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting, cut
from wakeline.tracks.segmentation import SEGMENTATION, Segmentation
from wakeline.tracks.stops import UNKNOWN, States, step_states, stop_table
from wakeline.tracks.trips import Journeys, find_trips, find_voyages, stable_ids

Found = Sequence[NDArray[Any]]


class Segments:
    """The stops, trips and voyages of some tracks, each worked out when first asked for."""

    def __init__(
        self, tracks: Tracks, mmsi: pl.Series, settings: Segmentation, found: Found = ()
    ) -> None:
        self.tracks, self._mmsi, self._settings = tracks, mmsi, settings
        self.states = found[0] if found else step_states(tracks, settings)
        if len(found) > 1:
            self.trips = Journeys.between(tracks, found[0], found[1], found[2], settings)

    @property
    def found(self) -> Found:
        """All that the search yields: each step's state, and each trip's first and last fix."""
        return self.states, self.trips.first, self.trips.last

    @cached_property
    def stops(self) -> pl.DataFrame:
        stops = stop_table(self.tracks, self.states)
        mmsi = self._mmsi.gather(stops["track"])
        return stops.with_columns(stable_ids(mmsi, stops["start"].to_numpy()))

    @cached_property
    def trips(self) -> Journeys:
        return find_trips(self.tracks, self.states, self._settings)

    @cached_property
    def trip_ids(self) -> pl.Series:
        mmsi = self._mmsi.gather(self.trips.track)
        return stable_ids(mmsi, self.trips.tracks.start).alias("trip")

    @cached_property
    def voyages(self) -> Journeys:
        return find_voyages(self.tracks, self.states, self.trips, self._settings)


@dataclass(frozen=True)
class Fleet:
    tracks: Tracks  # one for each hull, so two ships that share an id are two tracks
    # In id order: mmsi, name, imo, call_sign, length, beam, declared_type, first_seen, last_seen
    # and shared_identity. A vessel that sent no valid position has a row and no track.
    vessels: pl.DataFrame
    jumps: Tracks  # by vessel, the fixes that were out of reach of the ones before
    discarded: Tracks  # by vessel, those out of order or at 0, 0; other fixes were judged by them
    declarations: pl.DataFrame  # of draught and destination, by vessel and time
    cleaning: Step  # what cleaning kept and dropped
    steps: dict[str, Step] = field(default_factory=dict)  # and what each later step did
    # Copies made by `replace` share this, so a part is segmented once however many passes read it.
    _segments: dict[Segmentation, Segments] = field(default_factory=dict, repr=False, compare=False)

    def segments(self, settings: Segmentation = SEGMENTATION) -> Segments:
        known = self._segments.get(settings)
        if known is None or known.tracks is not self.tracks:
            known = Segments(self.tracks, self.ids(self.tracks), settings)
            self._segments[settings] = known
        return known

    @property
    def states(self) -> States:
        """For each fix, whether the ship was moving, stopped or lost until the next."""
        return self.segments().states

    @property
    def found(self) -> Found:
        """The default segmentation, if it has been made, for `with_tracks`."""
        known = self._segments.get(SEGMENTATION)
        return known.found if known and known.tracks is self.tracks else ()

    def with_tracks(self, tracks: Tracks, found: Found = ()) -> Self:
        segments = (
            {SEGMENTATION: Segments(tracks, self.ids(tracks), SEGMENTATION, found)} if found else {}
        )
        return replace(self, tracks=tracks, steps={}, _segments=segments)

    def take(self, tracks: Mask) -> Self:
        """Only the tracks under the mask, which are not segmented again."""
        return self.with_tracks(
            self.tracks.take(tracks), [self.states[tracks.repeat(self.tracks.sizes)]]
        )

    @property
    def stops(self) -> pl.DataFrame:
        """`track`, `first` and `last` fix, `start` and `end` (epoch seconds), `lon`, `lat`, `id`.

        A stop is `complete` if the ship was seen both to arrive and to leave.
        """
        return self.segments().stops

    @property
    def trips(self) -> Tracks:
        """Whole trips, by track and time, with a fix a minute at most between their ends."""
        trips = self.segments().trips
        self.steps["trips"] = trips.step
        return trips.tracks

    @property
    def trip_ids(self) -> pl.Series:
        return self.segments().trip_ids

    @property
    def trip_track(self) -> Ints:
        """Each trip's row in `tracks`."""
        return self.segments().trips.track

    @property
    def trip_complete(self) -> Mask:
        """Whether each trip was seen to begin and to end, at a stop or by turning back."""
        trips, states = self.segments().trips, self.states
        return np.asarray((states[trips.first - 1] != UNKNOWN) & (states[trips.last] != UNKNOWN))

    @property
    def voyages(self) -> Tracks:
        """Runs of trips between long stays or silences."""
        return self.segments().voyages.tracks

    @property
    def voyage_track(self) -> Ints:
        """Each voyage's row in `tracks`."""
        return self.segments().voyages.track

    def trips_in(self, area: Area | None) -> tuple[Tracks, Ints]:
        """What lies in the area of each trip that enters it, and those trips' rows in `trips`."""
        trips = self.trips
        if area is None or (inside := area.contains(trips.lon, trips.lat)).all():
            return trips, np.arange(len(trips))
        return trips.keep(inside), np.flatnonzero(
            np.logical_or.reduceat(inside, trips.offsets[:-1])
        )

    def cut(self, cutting: Cutting) -> Tracks:
        segments, dropped = cut(self.tracks, cutting)
        self.steps[cutting.name] = Step(len(segments.time), dropped)
        return segments

    def clip(self, area: Area | None) -> Self:
        """Only the positions in the area. Jumps stay, as they often lead out of it."""
        if area is None:
            return self
        tracks = self.tracks.keep(area.contains(self.tracks.lon, self.tracks.lat))
        outside = {REASONS[DropReason.OUTSIDE_AREA]: len(self.tracks.time) - len(tracks.time)}
        self.steps["in the map's area"] = Step(len(tracks.time), +Counter(outside))
        return replace(self, tracks=tracks, _segments={})

    def ships(self, rows: Ints) -> pl.DataFrame:
        """The columns that every table about ships starts with, for these rows of `vessels`."""
        return self.vessels["mmsi", "name", "declared_type"][rows]

    def ids(self, tracks: Tracks) -> pl.Series:
        """The `mmsi` of each track."""
        return self.vessels["mmsi"].gather(tracks.vessel)

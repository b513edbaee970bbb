"""Which boats fish, and the fishing of one part's boats as fixes and as events."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.tally import Tally
from wakeline.compiled import Floats, Mask
from wakeline.geo.area import Area
from wakeline.geo.shapes import DIGITS
from wakeline.tracks.arrays import Tracks, as_datetimes
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.segmentation import HOUR
from wakeline.vessels.fishing.detector import shipped_detector
from wakeline.vessels.judging import vessel_types
from wakeline.vessels.model import shipped_model
from wakeline.vessels.tables import PLAINLY_FISHING

_LONGEST_GAP = 2 * HOUR  # a longer silence ends an event, and its hours are not counted
_LONGEST_MARGIN = HOUR / 4  # an event reaches halfway to the fixes beside it, up to this
_AT_OTHER_WORK = (3, 11, 12)  # navigation statuses: restricted (as in dredging), towing, pushing


def fishing_boats(types: pl.DataFrame) -> pl.DataFrame:
    """Those in a table of vessel types that declare fishing, or are predicted to fish.

    To overrule a declaration the prediction must be plain. A tow can pass for a trawl even then.
    """
    declared, predicted = pl.col("declared_type"), pl.col("predicted_type") == "fishing"
    plain = predicted & (pl.col("p_fishing") >= PLAINLY_FISHING)
    return types.filter(
        (declared == "fishing")
        | (declared.is_null() & predicted & ~pl.col("shared_identity"))
        | pl.col("undeclared_fishing")
        | (pl.col("mismatch") & plain & (declared != "towing"))
    )["mmsi", "name", "declared_type", "predicted_type"]


@dataclass(frozen=True)
class Activity:
    fleet: Fleet
    tracks: Tracks  # of the fishing boats
    p: Floats  # at each fix
    inside: Mask  # the area that was asked about

    @classmethod
    def of(cls, fleet: Fleet, boats: pl.Series, area: Area | None = None) -> Self:
        """Whole tracks are judged, as the hours outside an area say what a boat did within it."""
        tracks = fleet.tracks.take(fleet.ids(fleet.tracks).is_in(boats.implode()).to_numpy())
        p = shipped_detector()(tracks)
        declared = fleet.vessels["declared_type"].eq_missing("fishing").to_numpy()[tracks.vessel]
        p[np.isin(tracks.nav_status, _AT_OTHER_WORK) & ~declared[tracks.track_of_point]] = 0
        inside = np.ones(len(p), bool) if area is None else area.contains(tracks.lon, tracks.lat)
        return cls(fleet, tracks, p.round(4), inside)

    @property
    def fishing(self) -> Mask:
        return np.asarray(self.p > 0.5)

    def present(self) -> pl.Series:
        """The ids of the boats that have a fix inside."""
        return self.fleet.ids(self.tracks.keep(self.inside))

    def positions(self) -> pl.DataFrame:
        tracks = self.tracks
        return pl.DataFrame(
            {
                "mmsi": self.fleet.ids(tracks).gather(tracks.track_of_point),
                "time": as_datetimes(tracks.time),
                "lon": tracks.lon,
                "lat": tracks.lat,
                "fishing": self.fishing,
                "p_fishing": self.p,
            }
        ).filter(self.inside)

    def events(self) -> pl.DataFrame:
        """Each run of fishing fixes, at the middle one of them."""
        tracks, fishing = self.tracks, self.fishing & self.inside
        after = np.diff(tracks.time, append=tracks.time[-1:])
        after[tracks.offsets[1:] - 1] = np.nan
        goes_on = fishing & np.roll(fishing, -1) & (after <= _LONGEST_GAP)
        first, last = (
            np.flatnonzero(fishing & ~np.roll(goes_on, 1)),
            np.flatnonzero(fishing & ~goes_on),
        )
        margin = np.nan_to_num(np.minimum(after / 2, _LONGEST_MARGIN)) // 1
        start, end = tracks.time[first] - margin[first - 1], tracks.time[last] + margin[last]
        middle = (first + last) // 2
        return self.fleet.ships(tracks.vessel[tracks.track_of_point[first]]).with_columns(
            start=as_datetimes(start),
            end=as_datetimes(end),
            hours=np.round((end - start) / HOUR, 3),
            lon=tracks.lon[middle].round(DIGITS),
            lat=tracks.lat[middle].round(DIGITS),
        )


def found_fishing(fleet: Fleet) -> pl.Series:
    """The ids of one part's boats that fished, with the types of `--no-adapt`."""
    model = shipped_model()
    types, _ = vessel_types(model, [model.judge(model.cutting, False, fleet)], Tally(), adapt=False)
    return Activity.of(fleet, fishing_boats(types)["mmsi"]).events()["mmsi"].unique()

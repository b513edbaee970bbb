"""One part of the traffic, as every check sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from wakeline.ais.ship_types import CLASSES
from wakeline.anomalies.scores import FAINTEST
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.area import Area
from wakeline.geo.cells import distinct, find
from wakeline.geo.open_sea import at_sea
from wakeline.geo.sphere import KNOT, distances
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.legs import Legs
from wakeline.tracks.segmentation import STILL, UNDER_WAY
from wakeline.vessels.fishing.activity import found_fishing
from wakeline.vessels.labels import Labels

MINUTE, HOUR = 60.0, 3600.0
# Restricted in manoeuvring, fishing, under sail, towing, pushing.
_AT_WORK = (3, 7, 8, 11, 12)
_IN_TROUBLE = (2, 6)  # not under command, aground
_SMALL = 40.0  # metres
_WORKING_KNOTS, _FISHING_HOURS = 5.5, 3.0


class StopFixes(NamedTuple):
    """Stops in the order of track and time."""

    first: Ints  # fixes of the legs
    last: Ints
    start: Floats  # exact times, which those thinned fixes only approach
    end: Floats


@dataclass(frozen=True)
class Context:
    """Tracks are numbered as in `tracks`, which holds only the positions in the `area`."""

    fleet: Fleet
    area: Area | None = None

    @cached_property
    def tracks(self) -> Tracks:
        return self.fleet.clip(self.area).tracks

    @cached_property
    def fleet_track(self) -> Ints:
        """Each track's row in `fleet.tracks`."""
        whole = self.fleet.tracks
        if self.area is None:
            return np.arange(len(whole))
        return distinct(whole.track_of_point[self.area.contains(whole.lon, whole.lat)])

    @cached_property
    def legs(self) -> Legs:
        return Legs.of(self.tracks)

    @cached_property
    def types(self) -> Ints:
        """For each track: the declared one, or else fishing if it was found fishing."""
        declared = Labels().numbered(self.fleet.vessels, CLASSES) % (len(CLASSES) + 1)
        types, legs = declared[self.tracks.vessel], self.legs
        # Judging takes time, so it is spared the ships that were never slow for long.
        slow = (legs.knots >= STILL) & (legs.knots < _WORKING_KNOTS)
        hours = np.bincount(legs.track[slow], legs.seconds[slow], len(types)) / HOUR
        asked = self.fleet_track[(types == len(CLASSES)) & (hours >= _FISHING_HOURS)]
        if not len(asked):
            return types
        found = found_fishing(self.fleet.take(np.isin(np.arange(len(self.fleet.tracks)), asked)))
        fishing = self.fleet.ids(self.tracks).is_in(found.implode()).to_numpy()
        return np.where(fishing, CLASSES.index("fishing"), types)

    @cached_property
    def stops(self) -> StopFixes:
        """The fleet's stops that lie in the area."""
        track, start, end, lon, lat = (
            self.fleet.stops[name].to_numpy() for name in ("track", "start", "end", "lon", "lat")
        )
        track = self.renumbered(track)
        kept = track >= 0
        if self.area is not None:
            kept &= self.area.contains(lon, lat)
        track, start, end, time = track[kept], start[kept], end[kept], self.legs.fixes.time
        first, last = self.legs.at(track, start), self.legs.at(track, end)
        return StopFixes(np.minimum(first + (time[first] < start), last), last, start, end)

    @cached_property
    def manoeuvres(self) -> Ints:
        """The fixes at which a ship stopped, or turned back under way."""
        legs, turns = self.legs, self.legs.turning_points
        brisk = self.speed_over(turns, -10 * MINUTE) + self.speed_over(turns, 10 * MINUTE)
        manoeuvres = np.sort(np.concatenate([self.stops.first, turns[brisk >= 2 * UNDER_WAY]]))
        # A ship that has not got under way since is still at the same manoeuvre.
        sailed = np.cumsum(legs.knots >= UNDER_WAY)[manoeuvres]
        return manoeuvres[
            (np.diff(sailed, prepend=-9) >= 2) | (np.diff(legs.track[manoeuvres], prepend=-1) > 0)
        ]

    def renumbered(self, fleet_track: Ints) -> Ints:
        """The track for each row of `fleet.tracks`, or -1 if it never enters the area."""
        return find(self.fleet_track, fleet_track)

    def type_weight(
        self, fixes: Ints, unknown: float, *, excuse_work: bool = True, **weights: float
    ) -> Floats:
        """A weight for the ship at each fix: 1 for cargo ships and tankers, 0 unless named.

        A ship that says it is at work counts as `other`, one in trouble always counts, and a
        small one counts for half.
        """
        weights |= {"cargo": 1.0, "tanker": 1.0}
        table = np.array([*(weights.get(name, 0.0) for name in CLASSES), unknown])
        track = self.legs.track[fixes]
        weight = table[self.types[track]]
        status = self.legs.fixes.nav_status[fixes]
        weight = np.maximum(weight, 0.7 * np.isin(status, _IN_TROUBLE))
        working = np.isin(status, _AT_WORK) & excuse_work
        weight[working] = np.minimum(weight[working], weights.get("other", 0.0))
        length = self.fleet.vessels["length"].to_numpy()[self.tracks.vessel[track]]
        return np.where((length > 0) & (length < _SMALL), weight / 2, weight)

    def steadiness(self, fixes: Ints, manoeuvres: Ints, hours: float = 8) -> Floats:
        """1 for a ship on passage, falling towards 0 for one that keeps stopping and turning."""
        legs = self.legs
        before, after = (legs.shift(fixes, legs.clock, by * HOUR) for by in (-hours, hours))
        count = np.searchsorted(manoeuvres, after, "right") - np.searchsorted(manoeuvres, before)
        return np.asarray(1 / np.maximum(count - 1, 1))

    def steadiness_at_sea(self, fixes: Ints) -> Floats:
        return self.steadiness(fixes, self.manoeuvres[self.at_sea(self.manoeuvres)])

    def inshore_weight(self, fixes: Ints, inshore: Floats | float) -> Floats:
        """1 at sea. Near land `inshore`, and less for a harbour craft that is forever berthing."""
        return np.where(
            self.at_sea(fixes), 1, inshore * self.steadiness(fixes, self.manoeuvres) ** 0.5
        )

    def at_sea(self, fixes: Ints) -> Mask:
        return at_sea(self.legs.fixes.lon[fixes], self.legs.fixes.lat[fixes])

    def apart(self, fixes: Ints, others: Ints) -> Floats:
        lon, lat = self.legs.fixes.lon, self.legs.fixes.lat
        return distances(lon[fixes], lat[fixes], lon[others], lat[others])

    def speed_over(self, fixes: Ints, seconds: float) -> Floats:
        """Knots made good over so many seconds after each fix, or before it if negative."""
        others = self.legs.shift(fixes, self.legs.clock, seconds)
        taken = np.abs(self.legs.fixes.time[others] - self.legs.fixes.time[fixes])
        return np.asarray(self.apart(fixes, others) / KNOT / np.maximum(taken, 1))

    def rows_at(self, fixes: Ints, **more: ArrayLike | pl.Series) -> pl.DataFrame:
        """Who, when and where, with more columns."""
        names = "time", "lon", "lat", "nav_status"
        columns = {name: getattr(self.legs.fixes, name)[fixes] for name in names}
        return pl.DataFrame({"track": self.legs.track[fixes], **columns, **more})

    def findings(
        self,
        reason: str,
        strength: Floats,
        fixes: tuple[Ints, Ints, Ints],
        explain: Callable[[int], str],
    ) -> pl.DataFrame:
        """Those of the candidates that are worth a row. `fixes` are the first, worst and last."""
        kept = np.flatnonzero(strength >= FAINTEST)
        first, worst, last = (some[kept] for some in fixes)
        return self.rows_at(
            worst,
            start=self.legs.fixes.time[first],
            end=self.legs.fixes.time[last],
            reason=pl.Series([reason] * len(kept), dtype=pl.String),
            strength=strength[kept],
            explanation=pl.Series([explain(i) for i in kept.tolist()], dtype=pl.String),
        )

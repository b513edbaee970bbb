"""How far a ship got in the minutes or hours around each fix, against how far it sailed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE
from wakeline.tracks.arrays import Tracks, offsets_of

_POSITION_NOISE_M = 30.0
_LONGEST_LEG_HEARD = 1800.0  # seconds


@dataclass(frozen=True)
class Around:
    """The time around each fix, with straight lines between the fixes."""

    made_good: Floats  # knots, from its beginning to its end
    straightness: Floats  # from 0, back where it began, to 1
    came: Floats  # metres from its beginning to the fix
    went: Floats  # and from there to its end
    seconds: Floats


class Progress:
    """Arrays over the fixes of `tracks`. A leg ends at its fix, so a track's first has none."""

    def __init__(self, tracks: Tracks) -> None:
        self.tracks, self.track = tracks, tracks.track_of_point
        self.seconds = self.change(tracks.time)
        parallel = np.cos(np.radians(tracks.lat))
        self.east = wrapped(self.change(tracks.lon)) * parallel * METRES_PER_DEGREE
        self.north = self.change(tracks.lat) * METRES_PER_DEGREE
        self.metres = np.sqrt(self.east**2 + self.north**2)
        # Metres from each track's first fix.
        self.x, self.y, self.sailed = map(self.running, (self.east, self.north, self.metres))

    def change(self, values: Floats) -> Floats:
        change = np.diff(values, prepend=values[:1])
        change[self.tracks.offsets[:-1]] = 0
        return change

    def running(self, values: Floats) -> Floats:
        """Each track's running total, in thousandths so that other tracks leave no trace."""
        total = np.cumsum(np.rint(values * 1000).astype(np.int64))
        return np.asarray((total - total[self.tracks.offsets[:-1]][self.track]) / 1000)

    @cached_property
    def turn(self) -> Floats:
        """Degrees between the leg that ends at each fix and the next; NaN where either is noise."""
        course = np.degrees(np.arctan2(self.east, self.north))
        course[self.metres < _POSITION_NOISE_M] = np.nan
        return abs(wrapped(np.roll(course, -1) - course))

    def around(self, seconds: float) -> Around:
        """So many seconds, centred on each fix, and cut short at the ends of its track."""
        clock, ends = self._clock, self.tracks.offsets
        since = np.maximum(clock - seconds / 2, clock[ends[:-1]][self.track])
        until = np.minimum(clock + seconds / 2, clock[ends[1:] - 1][self.track])
        if not len(clock):  # which `interp` refuses
            return Around(*[clock] * 5)
        here = self.x + 1j * self.y
        before, after = np.interp(since, clock, here), np.interp(until, clock, here)
        sailed = np.interp(until, clock, self.sailed) - np.interp(since, clock, self.sailed)
        direct = abs(after - before)
        return Around(
            direct / np.maximum(until - since, 1) / KNOT,
            direct / (sailed + _POSITION_NOISE_M),
            *(abs(here - before), abs(after - here), until - since),
        )

    def means(self, seconds: float, *columns: Floats | Mask) -> list[Floats]:
        """Of each column over so many seconds around each fix, by the time that fixes stand for."""
        ends = self.tracks.offsets
        first = np.maximum(
            np.searchsorted(self._clock, self._clock - seconds / 2), ends[:-1][self.track]
        )
        after = np.searchsorted(self._clock, self._clock + seconds / 2, "right")
        after = np.minimum(after, ends[1:][self.track])
        totals = (offsets_of(np.rint(each * self.heard * 1000)) for each in (1, *columns))
        weight, *sums = (total[after] - total[first] for total in totals)
        return [each / weight for each in sums]

    @cached_property
    def heard(self) -> Floats:
        """The seconds that each fix stands for: half of each leg beside it, silences aside."""
        halves = np.minimum(self.seconds, _LONGEST_LEG_HEARD) / 2
        return halves + np.roll(halves, -1) + 1

    @cached_property
    def _clock(self) -> Floats:
        """Whole seconds, rising through all the tracks."""
        return np.cumsum(np.maximum(np.rint(self.seconds), 1))

"""Checking reported speed, course and time against the movement of the positions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from wakeline.ais.schema.evidence import Fixes
from wakeline.ais.schema.units import COURSES, PER_KNOT
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import KNOT, bearings, distances

# Reported over implied speed. Miles an hour are too near knots on a winding track to be guessed.
_RATIOS = {"knots": (0.75, 1.35), "tenths": (8, 13), "m/s": (0.46, 0.58), "km/h": (1.7, 2.05)}
_CLOSE_RATIO = 0.07  # either way, where speed is the only witness
_COURSE_DEGREES = 20
_THINNED_SECONDS = 30  # so that legs are long enough to measure
_LEG_SECONDS = (10, 6 * 3600)
_UNDER_WAY_KNOTS = (2, 60)
_EVEN_SPEED = 1.3  # the most that a leg's two ends may differ by, as a ratio
_MOVED_METRES = 50
_WORST_ERROR = 0.7  # the logarithm of twice or half

FEWEST_LEGS = 3
AMPLE_LEGS = 100
SEVERAL_SHIPS = 3  # under way, for one table to speak for itself
_MOST = 0.6
# Another reading of the coordinates wins if it fits this share, and this many times as many.
_FITTING_SHARE, _BETTER = 0.25, 2.5
_MANY_LEGS = 20  # fewer are measured more closely, and must show more plainly


@dataclass(frozen=True)
class Movement:
    """What a sample of fixes shows. None marks what it leaves open."""

    legs: int = 0  # under way
    ships: int = 0  # that sail them
    speed_unit: str | None = None
    agreement: float = 0.0  # the share of legs that fit that unit
    ratio: float = np.nan  # reported over implied speed, on the middle leg
    # By unit, the legs that fit it, as do the legs before and after.
    steady: Counter[str] = field(default_factory=Counter)
    course_unit: str | None = None
    misreading: str | None = None  # "swapped" or "radians", if the coordinates are
    too_fast: bool = False  # many speeds are beyond any in knots
    uniform: bool = True  # of several files, none shows anything else by itself

    @classmethod
    def of(cls, fixes: Fixes, clock: int, file_sizes: Sequence[int] = ()) -> Self:
        """With `file_sizes`, the fixes are all the rows of those files, in order."""
        legs = _FixPairs.of(fixes, clock)
        knots, bearing = legs.implied(fixes.lon, fixes.lat)
        moving = _under_way(knots)
        ratios = np.where(moving & legs.even, legs.sog / np.where(moving, knots, 1), np.nan)
        measured = ratios[~np.isnan(ratios)]
        fitting = {
            unit: (ratios >= low) & (ratios <= high) for unit, (low, high) in _RATIOS.items()
        }
        unit = max(fitting, key=lambda unit: np.count_nonzero(fitting[unit]))
        agreeing = np.count_nonzero(fitting[unit])
        speeds = fixes.sog[(fixes.sog >= 0.5) & (fixes.sog <= 1022)]
        whole = cls(
            legs=int(np.count_nonzero(moving)),
            ships=len(np.unique(fixes.ship[legs.start[moving]])),
            speed_unit=unit
            if agreeing >= max(FEWEST_LEGS - (unit == "tenths"), _MOST * len(measured))
            else None,
            agreement=agreeing / max(len(measured), 1),
            ratio=float(np.median(measured)) if len(measured) >= AMPLE_LEGS else np.nan,
            steady=Counter({unit: legs.steady(fits) for unit, fits in fitting.items()}),
            course_unit=_course_unit(legs.cog[moving], bearing[moving]),
            misreading=_misreading(fixes, legs, knots, bearing),
            too_fast=bool(np.count_nonzero(speeds > 102.4) > max(2, len(speeds) / 4)),
        )
        if not file_sizes:
            return whole
        if sum(file_sizes) != len(fixes):
            return replace(whole, uniform=False)
        # Only a file with many legs that do not fit needs a look of its own.
        course = COURSES[whole.course_unit or "degrees"](legs.cog)
        fits = (fitting[unit] | ~legs.even) & (_on_course(course, bearing) | np.isnan(course))
        fits &= moving & ~(legs.sog == 0)
        witness, starts = moving | (legs.sog >= _UNDER_WAY_KNOTS[0]), np.cumsum([0, *file_sizes])
        file = np.searchsorted(starts, legs.start[witness], "right") - 1
        doubtful = np.flatnonzero(2 * np.bincount(file, fits[witness]) < np.bincount(file))
        files = (Fixes(fixes.values[:, starts[at] : starts[at + 1]]) for at in doubtful)
        return replace(whole, uniform=all(cls.of(each, clock)._agrees(whole) for each in files))

    def _agrees(self, other: Self) -> bool:
        return (
            self.misreading is None
            and self.speed_unit in (None, other.speed_unit)
            and self.course_unit in (None, other.course_unit)
            and (
                self.ships < SEVERAL_SHIPS
                or bool(self.speed_unit and self.course_unit)
                == bool(other.speed_unit and other.course_unit)
            )
        )


def clock_error(fixes: Fixes, clock: int) -> float:
    """How badly the speeds that a clock implies fit the reported ones, or else one another."""
    order = _by_ship_and_time(fixes, clock)
    same = fixes.ship[order[1:]] == fixes.ship[order[:-1]]
    a, b = order[:-1][same], order[1:][same]
    metres = distances(fixes.lon[a], fixes.lat[a], fixes.lon[b], fixes.lat[b])
    a, b, metres = (values[metres > _MOVED_METRES] for values in (a, b, metres))
    seconds = fixes.times[clock, b] - fixes.times[clock, a]
    implied, sog = (
        np.log(metres / np.maximum(seconds, 1e-3) / KNOT),
        (fixes.sog[a] + fixes.sog[b]) / 2,
    )
    if (reported := sog > 0).any():
        errors = [(np.log(sog[reported] / per) - implied[reported]) for per in PER_KNOT.values()]
    else:
        errors = [np.where(seconds[1:] > 0, np.diff(implied), np.inf)[b[:-1] == a[1:]]]
    return min(float(np.abs(e).clip(max=_WORST_ERROR).mean()) if len(e) else np.nan for e in errors)


@dataclass(frozen=True)
class _FixPairs:
    """Pairs of fixes of one ship, a short time apart."""

    start: Ints
    end: Ints
    seconds: Floats
    sog: Floats  # the mean of both ends
    even: Mask  # both ends report a like speed
    cog: Floats

    @classmethod
    def of(cls, fixes: Fixes, clock: int) -> Self:
        order = _by_ship_and_time(fixes, clock)
        ship, time = fixes.ship, fixes.times[clock]
        first = np.ones(len(order), bool)
        slot = _THINNED_SECONDS if len(order) > AMPLE_LEGS else _LEG_SECONDS[0]
        first[1:] = (np.diff(time[order] // slot) != 0) | (np.diff(ship[order]) != 0)
        a, b = order[first][:-1], order[first][1:]
        seconds = time[b] - time[a]
        short = (ship[a] == ship[b]) & (seconds >= _LEG_SECONDS[0]) & (seconds <= _LEG_SECONDS[1])
        a, b = a[short], b[short]
        low, high = np.minimum(fixes.sog[a], fixes.sog[b]), np.maximum(fixes.sog[a], fixes.sog[b])
        even = (low > 0) & (high <= _EVEN_SPEED * low)
        return cls(a, b, seconds[short], (low + high) / 2, even, fixes.cog[a])

    def implied(self, lon: Floats, lat: Floats) -> tuple[Floats, Floats]:
        """Knots and bearing."""
        ends = lon[self.start], lat[self.start], lon[self.end], lat[self.end]
        return distances(*ends) / self.seconds / KNOT, bearings(*ends)

    def steady(self, fits: Mask) -> int:
        joined = fits[:-1] & fits[1:] & (self.end[:-1] == self.start[1:])
        return int(np.count_nonzero(joined[:-1] & joined[1:] if len(fits) > _MANY_LEGS else joined))


def _by_ship_and_time(fixes: Fixes, clock: int) -> Ints:
    time = fixes.times[clock]
    usable = np.flatnonzero(
        ~np.isnan(time) & (np.abs(fixes.lat) <= 90) & (np.abs(fixes.lon) <= 360)
    )
    # Complex numbers sort by two keys in one pass. The place breaks ties in any row order.
    usable = usable[np.argsort(fixes.lon[usable] + fixes.lat[usable])]
    return usable[np.argsort(fixes.ship[usable] + 1j * time[usable], kind="stable")]


def _under_way(knots: Floats) -> Mask:
    return (knots >= _UNDER_WAY_KNOTS[0]) & (knots <= _UNDER_WAY_KNOTS[1])


def _on_course(course: Floats, bearing: Floats) -> Mask:
    error = angle_between(course, bearing)
    return (error < _COURSE_DEGREES) & (course >= 0) & (course < 360)


def _course_units(cog: Floats) -> list[str]:
    """Those that the values themselves allow."""
    known = cog[np.isfinite(cog)]
    in_tenths = not (known % 1).any() and ((known > 360).any() or len(known) >= _MANY_LEGS)
    barred = {"tenths of a degree": not in_tenths, "degrees from -180 to 180": (known < -180).any()}
    return [unit for unit in COURSES if not barred.get(unit)]


def _course_unit(cog: Floats, bearing: Floats) -> str | None:
    """The first way of reading the course that fits nearly as many legs as any."""
    fitting = {unit: _on_course(COURSES[unit](cog), bearing).sum() for unit in _course_units(cog)}
    best = max(fitting.values())
    if best < max(FEWEST_LEGS, _MOST * np.isfinite(cog).sum()):
        return None
    return next(unit for unit, legs in fitting.items() if legs >= 0.9 * best)


def _misreading(fixes: Fixes, legs: _FixPairs, knots: Floats, bearing: Floats) -> str | None:
    """Another way to read the coordinates, if speed and course fit it far better."""
    has_speed = bool((legs.sog > 0).any())
    has_course = bool(((legs.cog > 0) & (legs.cog != 360)).any())
    witness = np.flatnonzero(legs.sog >= 1 if has_speed else knots > 0)
    if not (has_speed or has_course) or len(witness) < FEWEST_LEGS:
        return None
    sog, cog = legs.sog[witness], legs.cog[witness]
    ranges = _RATIOS.values() if has_course else [_close(PER_KNOT[unit]) for unit in _RATIOS]
    courses = [COURSES[unit](cog) for unit in _course_units(cog)]

    def fitting(knots: Floats, bearing: Floats) -> tuple[int, int]:
        """The legs that fit in knots and degrees, and in whichever units fit best."""
        knots, bearing = knots[witness], bearing[witness]
        speeds = [(sog >= low * knots) & (sog <= high * knots) for low, high in ranges]
        ways = [_on_course(course, bearing) for course in courses] if has_course else [knots > 0]
        fits = [s & way for s in (speeds if has_speed else [_under_way(knots)]) for way in ways]
        return int(fits[0].sum()), max(int(each.sum()) for each in fits)

    plain, best = fitting(knots, bearing)
    witnesses = len(witness) if has_speed else np.count_nonzero(_under_way(knots))
    if _BETTER * plain > len(witness):
        return None

    def fits_better(lon: Floats, lat: Floats, fewest: int) -> bool:
        other_plain, other_best = fitting(*legs.implied(lon, lat))
        needed = max(fewest, _FITTING_SHARE * witnesses)
        # As good a fit wins too, if it needs no odd units.
        return other_best >= max(needed, _BETTER * best) or other_plain >= max(
            needed, _BETTER * plain, _MOST * witnesses, 0.9 * best
        )

    lon, lat = fixes.lon, fixes.lat
    small = np.abs(lon[legs.start]).max() <= 2 * np.pi and np.abs(lat[legs.start]).max() <= np.pi
    if small and fits_better(np.degrees(lon), np.degrees(lat), FEWEST_LEGS):
        return "radians"
    swappable, fewest = np.where(np.abs(lon) <= 90, lon, np.nan), FEWEST_LEGS
    return "swapped" if fits_better(lat, swappable, fewest if has_course else 3 * fewest) else None


def _close(ratio: float) -> tuple[float, float]:
    return ratio * (1 - _CLOSE_RATIO), ratio * (1 + _CLOSE_RATIO)

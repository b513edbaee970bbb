"""A long silence under way, where other ships were being heard.

Each part lists its gaps and notes where and when anybody was heard. Once all parts are in, the
gaps are judged against those notes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wakeline.anomalies.context import HOUR, MINUTE, Context
from wakeline.anomalies.scores import FAINTEST, ramp, tapered
from wakeline.anomalies.words import duration, length
from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.angles import wrapped
from wakeline.geo.cells import Cells, distinct
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE

_CELLS = Cells(8000.0)
_SLOT, _TIME_BITS = 15 * MINUTE, 24
_SHORTEST = 20 * MINUTE
_ALARMING = 40 * MINUTE
_PROBES = 8  # along the straight line across a gap
_GAP_BITS = 20  # minutes


@dataclass(frozen=True)
class Reception:
    """Sorted keys, each a cell with a number in its low bits."""

    heard: Ints  # the quarter-hours in which any ship was heard
    passed: Ints  # 0, once for each ship that was under way there
    lost: Ints  # the minutes of each gap under way that began or ended there

    def __add__(self, other: Self) -> Self:
        return type(self)(
            distinct(np.concatenate([self.heard, other.heard])),
            np.sort(np.concatenate([self.passed, other.passed])),
            np.sort(np.concatenate([self.lost, other.lost])),
        )


def reception_and_gaps(context: Context) -> tuple[Reception, pl.DataFrame]:
    """One part's reception, and those of its gaps that are long for the ship."""
    legs, fixes = context.legs, context.legs.fixes
    cells = _CELLS.of(fixes.lon, fixes.lat)
    heard = _keys(cells, fixes.time // _SLOT)
    moving = np.flatnonzero(legs.knots >= 3)
    visits = cells[moving] << _GAP_BITS | legs.track[moving]
    passed = distinct(visits[np.diff(visits, prepend=-1) != 0]) >> _GAP_BITS << _GAP_BITS

    gap = np.flatnonzero(legs.seconds >= _SHORTEST)
    gap = gap[gap > fixes.offsets[legs.track[gap]]]
    before = legs.metres[gap - 1] / legs.seconds[gap - 1] / KNOT
    under_way = (before >= 3) & ~(fixes.sog[gap] < 2)
    gap, before = gap[under_way], before[under_way]
    seconds, track = legs.seconds[gap], legs.track[gap]
    lost = cells[np.stack([gap, gap + 1])] << _GAP_BITS | _minutes(seconds)
    reception = Reception(
        distinct(heard[np.diff(heard, prepend=-1) != 0]), passed, np.sort(lost, axis=None)
    )

    # A ship that was heard only now and then, just before or after, was at the edge of range.
    earlier, later = legs.shift(gap, legs.clock, -HOUR), legs.shift(gap + 1, legs.clock, HOUR)
    interval = np.maximum(
        (fixes.time[gap] - fixes.time[earlier]) / (gap - earlier),
        (fixes.time[later] - fixes.time[gap + 1]) / np.maximum(later - gap - 1, 1),
    )
    own = pl.DataFrame({"track": track, "seconds": seconds})
    habit = own.select((pl.col("seconds") / 2).rank("max").over("track"), n=pl.len().over("track"))
    others = (habit["n"] - 1).to_numpy()
    strength = tapered(seconds / np.maximum(_ALARMING, 10 * interval)) / np.sqrt(1 + others)
    strength *= context.type_weight(gap, 0.9, passenger=0.6, fishing=0.5, towing=0.3, other=0.3)
    strength *= np.where(context.at_sea(gap), 1, 0.7) * ramp(seconds, 48 * HOUR, 24 * HOUR)
    gaps = context.place(gap).with_columns(
        end=fixes.time[gap + 1],
        end_lon=fixes.lon[gap + 1],
        end_lat=fixes.lat[gap + 1],
        metres=legs.metres[gap],
        knots=before,
        course=legs.course[gap - 1],
        strength=strength,
    )
    return reception, gaps.filter(pl.col("strength") >= FAINTEST)


def silences(reception: Reception, gaps: pl.DataFrame) -> pl.DataFrame:
    start, end, lon, lat, end_lon, end_lat, metres, knots, course, strength = (
        gaps[name].to_numpy()[:, None]
        for name in "time end lon lat end_lon end_lat metres knots course strength".split()  # noqa: SIM905
    )
    seconds = end - start
    share = (np.arange(_PROBES) + 0.5) / _PROBES
    on_lon = lon + share * wrapped(end_lon - lon)
    on_lat, when = lat + share * (end_lat - lat), start + share * seconds
    # The ship's own fixes fall in the quarter-hours at either end, so those are left out.
    first, last = start // _SLOT + 1, end // _SLOT - 1
    around = _CELLS.around(on_lon.ravel(), on_lat.ravel()).reshape(-1, _PROBES, 9)
    early, late = np.maximum(first, when // _SLOT - 2), np.minimum(last, when // _SLOT + 2)
    covered = _heard(reception, around, early[..., None], late[..., None]).any(axis=2).mean(axis=1)

    # A ship that did not carry on may have sailed out of range and back, or into port.
    ahead = np.array([10_000, 20_000]) / METRES_PER_DEGREE
    ahead_lon = lon + ahead * np.sin(np.radians(course)) / np.cos(np.radians(lat))
    ahead_lat = lat + ahead * np.cos(np.radians(course))
    in_range = _heard(reception, _CELLS.of(ahead_lon, ahead_lat.clip(-90, 90)), first, last)
    carried_on = (metres / seconds / KNOT >= 0.6 * knots)[:, 0]

    ends = _CELLS.of(np.hstack([lon, end_lon]), np.hstack([lat, end_lat])) << _GAP_BITS
    beyond = ends + (1 << _GAP_BITS)
    alike = _count(reception.lost, ends | _minutes(seconds / 2), beyond) - 1
    dropouts = (alike / (_count(reception.passed, ends, beyond) + 5)).max(axis=1, initial=0)

    strength = strength[:, 0] * ramp(covered, 0.4, 0.85) * (carried_on | in_range.all(axis=1))
    strength /= 1 + dropouts / 0.03
    found = gaps.with_columns(start="time", strength=strength, covered=covered)
    found = found.filter(pl.col("strength") >= FAINTEST)
    explanations = [
        f"silent for {duration((row['end'] - row['start']) / MINUTE)} after making "
        f"{row['knots']:.1f} kn, and next heard {length(row['metres'])} away; other ships were "
        f"heard along {row['covered']:.0%} of the way"
        for row in found.iter_rows(named=True)
    ]
    return found.with_columns(
        reason=pl.lit("silence"), explanation=pl.Series(explanations, dtype=pl.String)
    )


def _keys(cells: Ints, slots: Floats) -> Ints:
    return cells << _TIME_BITS | slots.astype(np.int64) % (1 << _TIME_BITS)


def _minutes(seconds: Floats) -> Ints:
    return np.minimum(seconds / MINUTE, (1 << _GAP_BITS) - 1).astype(np.int64)


def _count(keys: Ints, low: Ints, beyond: Ints) -> Ints:
    return np.searchsorted(keys, beyond) - np.searchsorted(keys, low)


def _heard(reception: Reception, cells: Ints, first: Floats, last: Floats) -> Mask:
    return _count(reception.heard, _keys(cells, first), _keys(cells, last) + 1) > 0

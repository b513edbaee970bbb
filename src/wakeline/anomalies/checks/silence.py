"""A long silence under way, where other ships were being heard.

Each part lists its gaps and notes where and when anybody was heard. Once all parts are in, the
gaps are judged against those notes.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import HOUR, MINUTE, Context
from wakeline.anomalies.reception import CELLS, SLOT, Reception
from wakeline.anomalies.scores import FAINTEST, ramp, tapered
from wakeline.anomalies.words import duration, length
from wakeline.geo.angles import wrapped
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE

_PROBES = 8  # along the straight line across a gap


@dataclass(frozen=True)
class SilenceSettings:
    min_knots: float = 3.0  # just before the gap
    min_minutes: float = 20.0
    alarming_minutes: float = 40.0
    missed_reports: float = 10.0  # alarming instead, for a ship that reports seldom
    max_hours: float = 48.0
    covered_share: tuple[float, float] = (0.4, 0.85)  # of the way: counts not at all, and in full


DEFAULTS = SilenceSettings()


def reception_and_gaps(
    context: Context, settings: SilenceSettings = DEFAULTS
) -> tuple[Reception, pl.DataFrame]:
    """One part's reception, and those of its gaps that are long for the ship."""
    legs, fixes = context.legs, context.legs.fixes
    gap = np.flatnonzero(legs.seconds >= settings.min_minutes * MINUTE)
    gap = gap[gap > fixes.offsets[legs.track[gap]]]
    before = legs.metres[gap - 1] / legs.seconds[gap - 1] / KNOT
    under_way = (before >= settings.min_knots) & ~(fixes.sog[gap] < 2)
    gap, before = gap[under_way], before[under_way]
    seconds, track = legs.seconds[gap], legs.track[gap]
    reception = Reception.of(legs, np.flatnonzero(legs.knots >= settings.min_knots), gap)

    # A ship that was heard only now and then, just before or after, was at the edge of range.
    earlier, later = legs.shift(gap, legs.clock, -HOUR), legs.shift(gap + 1, legs.clock, HOUR)
    interval = np.maximum(
        (fixes.time[gap] - fixes.time[earlier]) / (gap - earlier),
        (fixes.time[later] - fixes.time[gap + 1]) / np.maximum(later - gap - 1, 1),
    )
    others = np.bincount(track)[track] - 1
    alarming = np.maximum(settings.alarming_minutes * MINUTE, settings.missed_reports * interval)
    strength = tapered(seconds / alarming) / np.sqrt(1 + others)
    strength *= context.type_weight(gap, 0.9, passenger=0.6, fishing=0.5, towing=0.3, other=0.3)
    strength *= np.where(context.at_sea(gap), 1, 0.7)
    strength *= ramp(seconds / HOUR, settings.max_hours, settings.max_hours / 2)
    gaps = context.rows_at(
        gap,
        end=fixes.time[gap + 1],
        end_lon=fixes.lon[gap + 1],
        end_lat=fixes.lat[gap + 1],
        metres=legs.metres[gap],
        knots=before,
        course=legs.course[gap - 1],
        strength=strength,
    )
    return reception, gaps.filter(strength >= FAINTEST)


def silences(
    reception: Reception, gaps: pl.DataFrame, settings: SilenceSettings = DEFAULTS
) -> pl.DataFrame:
    start, end, lon, lat, end_lon, end_lat, metres, knots, course, strength = (
        gaps[name].to_numpy()[:, None]
        for name in "time end lon lat end_lon end_lat metres knots course strength".split()  # noqa: SIM905
    )
    seconds = end - start
    share = (np.arange(_PROBES) + 0.5) / _PROBES
    on_lon = lon + share * wrapped(end_lon - lon)
    on_lat, when = lat + share * (end_lat - lat), start + share * seconds
    # The ship's own fixes fall in the quarter-hours at either end, so those are left out.
    first, last = start // SLOT + 1, end // SLOT - 1
    around = CELLS.around(on_lon.ravel(), on_lat.ravel()).reshape(-1, _PROBES, 9)
    early, late = np.maximum(first, when // SLOT - 2), np.minimum(last, when // SLOT + 2)
    covered = reception.heard_in(around, early[..., None], late[..., None]).any(axis=2).mean(axis=1)

    # A ship that did not carry on may have sailed out of range and back, or into port.
    ahead = np.array([10_000, 20_000]) / METRES_PER_DEGREE
    ahead_lon = lon + ahead * np.sin(np.radians(course)) / np.cos(np.radians(lat))
    ahead_lat = lat + ahead * np.cos(np.radians(course))
    in_range = reception.heard_in(CELLS.of(ahead_lon, ahead_lat.clip(-90, 90)), first, last)
    carried_on = (metres / seconds / KNOT >= 0.6 * knots)[:, 0]

    ends = CELLS.of(np.hstack([lon, end_lon]), np.hstack([lat, end_lat]))
    alike = reception.dropouts(ends, seconds / 2) - 1
    dropouts = (alike / (reception.passes(ends) + 5)).max(axis=1, initial=0)

    strength = strength[:, 0] * ramp(covered, *settings.covered_share)
    strength *= carried_on | in_range.all(axis=1)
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

"""Drifting, seen from the track alone."""

import numpy as np
import polars as pl

from wakeline.anomalies.causes import UNSURE_DRIFT
from wakeline.anomalies.context import HOUR, MINUTE, Context
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import direction, duration, length
from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import bearings
from wakeline.tracks.legs import Spells

_NOT_UNDER_COMMAND = 2


def drifting(context: Context) -> pl.DataFrame:
    """Carried along slowly, sideways to the bow or not under command, beyond an anchor's scope."""
    legs = context.legs
    members = np.flatnonzero((legs.knots >= 0.25) & (legs.knots <= 4))
    leeway = angle_between(legs.course[members], legs.fixes.heading[members])
    adrift = legs.fixes.nav_status[members] == _NOT_UNDER_COMMAND
    kept = (leeway > 25) | adrift
    leeway = leeway[kept]
    weight = np.where(adrift[kept], 1, ramp(leeway, 25, 45))
    spells = Spells.of(legs, members[kept], 10 * MINUTE)
    size = np.minimum(
        spells.minutes(weight) / 12, (context.apart(spells.first, spells.last) - 500) / 400
    )
    sideways = spells.mean(np.nan_to_num(leeway))
    return _drifts(
        context,
        spells,
        tapered(size) * context.type_weight(_middles(spells), 0.7, passenger=0.5),
        [f", {angle:.0f}° off its heading" if angle > 25 else "" for angle in sideways],
    )


def drifting_without_heading(context: Context) -> pl.DataFrame:
    """Without a heading, the only sign is a ship on passage dropping to the speed of a current."""
    legs = context.legs
    blind = np.isnan(legs.fixes.heading)
    members = np.flatnonzero(blind & (legs.knots >= 0.25) & (legs.knots <= 2.2))
    spells = Spells.of(legs, members, 10 * MINUTE)
    first, last = spells.first, spells.last
    size = np.minimum(spells.minutes() / 40, (context.apart(first, last) - 500) / 700)
    earlier, later = (
        legs.shift(first, legs.clock, -HOUR / 4),
        legs.shift(last, legs.clock, HOUR / 4),
    )
    cruised = np.maximum(
        context.speed_over(earlier, -HOUR / 2), context.speed_over(later, HOUR / 2)
    )
    cruised = np.maximum(cruised, context.speed_over(first, -HOUR / 4))
    strength = tapered(size) * ramp(cruised, 5, 9) * context.type_weight(first, 0.7, passenger=0.4)
    signs = [f", on a passage at {knots:.1f} kn" for knots in cruised]
    return _drifts(context, spells, strength, signs).with_columns(reason=pl.lit(UNSURE_DRIFT))


def _middles(spells: Spells) -> Ints:
    return spells.members[spells.bounds[:-1] + spells.sizes // 2]


def _drifts(context: Context, spells: Spells, strength: Floats, signs: list[str]) -> pl.DataFrame:
    legs, first, last = context.legs, spells.first, spells.last
    lon, lat = legs.fixes.lon, legs.fixes.lat
    worst = _middles(spells)
    strength = strength * np.where(context.at_sea(worst), 1, 0.4) * context.steadiness_at_sea(worst)
    carried, minutes = context.apart(first, last), spells.minutes()
    towards = bearings(lon[first], lat[first], lon[last], lat[last])
    knots = spells.mean(legs.knots[spells.members])
    return context.findings(
        "drifting",
        strength * ramp(spells.sizes, 1, 3),
        (first, worst, last),
        lambda i: (
            f"drifted {length(carried[i])} towards {direction(towards[i])} in "
            f"{duration(minutes[i])} at {knots[i]:.1f} kn{signs[i]}"
        ),
    )

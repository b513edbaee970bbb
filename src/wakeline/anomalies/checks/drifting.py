"""Drifting, seen from the track alone."""

from collections.abc import Callable
from dataclasses import dataclass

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


@dataclass(frozen=True)
class DriftingSettings:
    min_knots: float = 0.25
    max_knots: float = 4.0
    leeway_degrees: tuple[float, float] = (
        25,
        45,
    )  # off the heading: counts not at all, and in full
    anchor_scope_m: float = 500.0
    alarming_m: float = 400.0  # beyond that scope
    alarming_minutes: float = 12.0
    no_heading_max_knots: float = 2.2
    no_heading_alarming_m: float = 700.0
    no_heading_alarming_minutes: float = 40.0


DEFAULTS = DriftingSettings()


def drifting(context: Context, settings: DriftingSettings = DEFAULTS) -> pl.DataFrame:
    """Carried along slowly, sideways to the bow or not under command, beyond an anchor's scope."""
    legs = context.legs
    members = np.flatnonzero(
        (legs.knots >= settings.min_knots) & (legs.knots <= settings.max_knots)
    )
    leeway = angle_between(legs.course[members], legs.fixes.heading[members])
    adrift = legs.fixes.nav_status[members] == _NOT_UNDER_COMMAND
    kept = (leeway > settings.leeway_degrees[0]) | adrift
    leeway = leeway[kept]
    weight = np.where(adrift[kept], 1, ramp(leeway, *settings.leeway_degrees))
    spells = Spells.of(legs, members[kept], 10 * MINUTE)
    size = np.minimum(
        spells.minutes(weight) / settings.alarming_minutes,
        (context.apart(spells.first, spells.last) - settings.anchor_scope_m) / settings.alarming_m,
    )
    sideways = spells.mean(np.nan_to_num(leeway))
    return _drifts(
        context,
        "drifting",
        spells,
        tapered(size) * context.type_weight(_middles(spells), 0.7, passenger=0.5),
        lambda i: (
            f", {sideways[i]:.0f}° off its heading" * int(sideways[i] > settings.leeway_degrees[0])
        ),
    )


def drifting_without_heading(
    context: Context, settings: DriftingSettings = DEFAULTS
) -> pl.DataFrame:
    """Without a heading, the only sign is a ship on passage dropping to the speed of a current."""
    legs = context.legs
    blind = np.isnan(legs.fixes.heading)
    members = np.flatnonzero(
        blind & (legs.knots >= settings.min_knots) & (legs.knots <= settings.no_heading_max_knots)
    )
    spells = Spells.of(legs, members, 10 * MINUTE)
    first, last = spells.first, spells.last
    size = np.minimum(
        spells.minutes() / settings.no_heading_alarming_minutes,
        (context.apart(first, last) - settings.anchor_scope_m) / settings.no_heading_alarming_m,
    )
    earlier, later = (
        legs.shift(first, legs.clock, -HOUR / 4),
        legs.shift(last, legs.clock, HOUR / 4),
    )
    cruised = np.maximum(
        context.speed_over(earlier, -HOUR / 2), context.speed_over(later, HOUR / 2)
    )
    cruised = np.maximum(cruised, context.speed_over(first, -HOUR / 4))
    strength = tapered(size) * ramp(cruised, 5, 9) * context.type_weight(first, 0.7, passenger=0.4)
    return _drifts(
        context, UNSURE_DRIFT, spells, strength, lambda i: f", on a passage at {cruised[i]:.1f} kn"
    )


def _middles(spells: Spells) -> Ints:
    return spells.members[spells.bounds[:-1] + spells.sizes // 2]


def _drifts(
    context: Context, reason: str, spells: Spells, strength: Floats, sign: Callable[[int], str]
) -> pl.DataFrame:
    legs, first, last = context.legs, spells.first, spells.last
    lon, lat = legs.fixes.lon, legs.fixes.lat
    worst = _middles(spells)
    strength = strength * np.where(context.at_sea(worst), 1, 0.4) * context.steadiness_at_sea(worst)
    carried, minutes = context.apart(first, last), spells.minutes()
    towards = bearings(lon[first], lat[first], lon[last], lat[last])
    knots = spells.mean(legs.knots[spells.members])
    return context.findings(
        reason,
        strength * ramp(spells.sizes, 1, 3),
        (first, worst, last),
        lambda i: (
            f"drifted {length(carried[i])} towards {direction(towards[i])} in "
            f"{duration(minutes[i])} at {knots[i]:.1f} kn{sign(i)}"
        ),
    )

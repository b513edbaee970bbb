"""Leaving a route's corridor."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.anomalies.context import MINUTE
from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scores import ramp, rarity, tapered
from wakeline.anomalies.words import duration, length
from wakeline.compiled import Floats, Ints
from wakeline.tracks.legs import Spells
from wakeline.tracks.segmentation import UNDER_WAY


@dataclass(frozen=True)
class OffRouteSettings:
    min_knots: float = UNDER_WAY
    max_outside_m: float = 12_000.0  # further from a corridor, a ship is not on that route at all
    min_half_width_m: float = 400.0  # distance outside is measured in half-widths of the corridor
    same_way_share: tuple[float, float] = (0.15, 0.03)  # of traffic: counts not at all, and in full
    alarming_minutes: float = 11.0
    alarming_minutes_in_zone: float = 25.0  # between opposite lanes, with no detour


DEFAULTS = OffRouteSettings()


def off_route(lanes: Lanes, settings: OffRouteSettings = DEFAULTS) -> pl.DataFrame:
    """Leaving a corridor for water that few use, or sailing along between two opposite lanes."""
    context = lanes.context
    beside = (lanes.outside > 0) & (lanes.outside < settings.max_outside_m)
    chosen = np.flatnonzero(beside & lanes.alongside & (lanes.knots >= settings.min_knots))
    depth = lanes.outside[chosen] / np.maximum(lanes.width[chosen], settings.min_half_width_m)
    alike = lanes.baseline.passes_towards(lanes.rows[chosen], lanes.course[chosen])
    weight = rarity(alike - 1, lanes.baseline.busy[lanes.rows[chosen]], *settings.same_way_share)
    weight *= lanes.evidence(chosen) * np.clip(depth / 0.6, 0, 2) ** 2
    spells = lanes.absences(chosen)
    peak = chosen[spells.peak(weight + 1e-3 * depth)]
    worst, time = lanes.near[peak], context.legs.fixes.time
    minutes = (time[spells.last] - time[spells.first]) / MINUTE

    between = lanes.baseline.between[lanes.rows[chosen]]
    pace = ramp(lanes.knots[chosen] / lanes.speeds[0][chosen, 0], 0.6, 0.9)
    in_zone = np.nan_to_num(between * ramp(np.abs(lanes.along[chosen]), 0.99, 0.998) * pace)
    detour = _detour(lanes, spells, chosen, depth)
    strength = np.maximum(
        tapered(spells.minutes(weight) / settings.alarming_minutes) * detour,
        tapered(spells.minutes(weight * in_zone) / settings.alarming_minutes_in_zone),
    )
    # No length of time along the corridor's edge adds up to leaving it.
    strength = np.minimum(strength, (depth[spells.peak(depth)] / 0.65) ** 3)
    strength *= context.type_weight(worst, 1, passenger=0.8) * lanes.steadiness(worst)
    strength *= context.inshore_weight(worst, 0.5) * ramp(spells.sizes, 0, 2)
    zone = lanes.baseline.between[lanes.rows[peak]]
    return context.findings(
        "off_route",
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"outside the corridor of {lanes.route_of(peak[i])} for {duration(minutes[i])}, by "
            f"{length(lanes.outside[peak[i]])} or more"
            + ", in the zone between the lanes"
            * int(zone[i])
        ),
    )


def _detour(lanes: Lanes, spells: Spells, chosen: Ints, depth: Floats) -> Floats:
    """Ships join and leave routes all the time; going out and coming back needs a reason."""
    left, rejoined = lanes.on_passage(spells.first, -1), lanes.on_passage(spells.last, 1)
    returned = lanes.same_route_around(spells.first, spells.last)
    # Where reception ends before the ship is back, it is enough that it was heading back.
    first, last = spells.bounds[:-1], spells.bounds[1:] - 1
    route = lanes.route_map.stations.route[lanes.station[chosen]]
    bulge = depth[spells.peak(depth)] - np.maximum(depth[first], depth[last])
    heading_back = ramp(bulge, 0, 0.4) * (route[first] == route[last])
    either = np.maximum(left, rejoined) * np.maximum(heading_back, 0.17)
    return np.maximum(left * rejoined * returned, either)

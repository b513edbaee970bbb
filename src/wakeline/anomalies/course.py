"""Against a map: going the wrong way, leaving the corridor, turning back."""

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import Lanes
from wakeline.anomalies.scene import MINUTE
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import direction, duration, length
from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import bearings
from wakeline.tracks.legs import UNDER_WAY, Spells

_ELSEWHERE = 12_000.0  # metres outside a corridor; so far off, a ship is not on that route at all
_OTHER_CRAFT = dict.fromkeys(("towing", "other", "sailing", "pleasure", "fishing"), 0.4)


def wrong_way(lanes: Lanes) -> pl.DataFrame:
    """Sailing against a route, in water where next to nobody else does."""
    scene, baseline = lanes.scene, lanes.baseline
    chosen = np.flatnonzero(lanes.inside & (lanes.along < -0.7) & (lanes.knots >= UNDER_WAY))
    rows, course = lanes.rows[chosen], lanes.course[chosen]
    alike, oncoming = (baseline.passes_around(rows, course + turn) for turn in (0, 180))
    # The ship's own votes may be among them, in up to four of the nine cells.
    weight = _rarity(alike - 4, oncoming, 0.05, 0.012) * ramp(oncoming, 10, 40)
    weight *= lanes.trust(chosen) * lanes.order(chosen)
    weight *= ramp(-lanes.along[chosen], 0.88, 0.98)  # less for crossing on a slant
    chosen, weight = chosen[weight > 0], weight[weight > 0]
    spells = lanes.spells(chosen, 10 * MINUTE)
    peak = chosen[spells.peak(weight * -lanes.along[chosen])]
    worst, minutes = lanes.near[peak], spells.minutes()
    strength = tapered(spells.minutes(weight) / 8) * ramp(spells.sizes, 0, 2)
    strength *= scene.by_type(
        worst, 1, excuse_work=True, passenger=1, **_OTHER_CRAFT
    ) * lanes.composure(worst)
    strength *= scene.setting(worst, 0.6)
    runs = lanes.route_map.stations.bearing[lanes.station[peak]]
    return scene.findings(
        "wrong_way",
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"heading {direction(lanes.course[peak[i]])} for {duration(minutes[i])} in a lane "
            f"that runs {direction(runs[i])} ({lanes.route_of(peak[i])})"
        ),
    )


def off_route(lanes: Lanes) -> pl.DataFrame:
    """Leaving a corridor for water that few use, or sailing along between two opposite lanes."""
    scene = lanes.scene
    beside = (lanes.outside > 0) & (lanes.outside < _ELSEWHERE)
    chosen = np.flatnonzero(beside & lanes.alongside & (lanes.knots >= UNDER_WAY))
    depth = lanes.outside[chosen] / np.maximum(lanes.width[chosen], 400)
    alike = lanes.baseline.passes_towards(lanes.rows[chosen], lanes.course[chosen])
    weight = _rarity(alike - 1, lanes.baseline.busy[lanes.rows[chosen]], 0.15, 0.03)
    weight *= lanes.trust(chosen) * np.clip(depth / 0.6, 0, 2) ** 2
    spells = lanes.absences(chosen)
    peak = chosen[spells.peak(weight + 1e-3 * depth)]
    worst, time = lanes.near[peak], scene.legs.fixes.time
    minutes = (time[spells.last] - time[spells.first]) / MINUTE

    between = lanes.baseline.between[lanes.rows[chosen]]
    pace = ramp(lanes.knots[chosen] / lanes.speeds[0][chosen, 0], 0.6, 0.9)
    in_zone = np.nan_to_num(between * ramp(np.abs(lanes.along[chosen]), 0.99, 0.998) * pace)
    detour = _detour(lanes, spells, chosen, depth)
    strength = np.maximum(
        tapered(spells.minutes(weight) / 11) * detour,
        tapered(spells.minutes(weight * in_zone) / 25),
    )
    # No length of time along the corridor's edge adds up to leaving it.
    strength = np.minimum(strength, (depth[spells.peak(depth)] / 0.65) ** 3)
    strength *= scene.by_type(worst, 1, passenger=0.8) * lanes.composure(worst)
    strength *= scene.setting(worst, 0.5) * ramp(spells.sizes, 0, 2)
    zone = lanes.baseline.between[lanes.rows[peak]]
    return scene.findings(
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
    returned = lanes.last_followed(spells.first) == lanes.next_followed(spells.last)
    # Where reception ends before the ship is back, it is enough that it was heading back.
    first, last = spells.bounds[:-1], spells.bounds[1:] - 1
    route = lanes.route_map.stations.route[lanes.station[chosen]]
    bulge = depth[spells.peak(depth)] - np.maximum(depth[first], depth[last])
    heading_back = ramp(bulge, 0, 0.4) * (route[first] == route[last])
    either = np.maximum(left, rejoined) * np.maximum(heading_back, 0.17)
    return np.maximum(left * rejoined * returned, either)


def u_turns(lanes: Lanes) -> pl.DataFrame:
    """Turning back from a route, where other ships do not."""
    scene, legs = lanes.scene, lanes.scene.legs
    lon, lat, turns = legs.fixes.lon, legs.fixes.lat, legs.turning_points
    # The runs in and out end at the neighbouring turns, or 15 km away.
    entry = np.maximum(legs.shift(turns, legs.log, -15_000), np.append(0, turns)[:-1])
    way_out = np.minimum(legs.shift(turns, legs.log, 15_000), np.append(turns, len(lon))[1:])
    run_in, run_out = scene.apart(entry, turns), scene.apart(turns, way_out)
    before = bearings(lon[entry], lat[entry], lon[turns], lat[turns])
    after = bearings(lon[turns], lat[turns], lon[way_out], lat[way_out])
    # A wide turn shows in the courses at the far ends of those runs.
    far = legs.course[entry], legs.course[np.maximum(way_out - 1, turns)]
    wide = (angle_between(*far) > angle_between(before, after)) & (
        np.minimum(run_in, run_out) > 8000
    )
    before, after = np.where(wide, far, (before, after))
    rows = lanes.baseline.rows(lon[turns], lat[turns])

    strength = 1.5 * tapered(np.minimum(run_in, run_out) / 1200)
    strength *= ramp(angle_between(before, after), 125, 155) * (rows >= 0)
    strength *= ramp(np.minimum(legs.seconds[turns], legs.seconds[turns - 1]), 3600, 1800)
    strength *= ramp(scene.speed_over(turns, 30 * MINUTE), 1, 2) * lanes.on_passage(turns, -0.75)
    # A few reports stamped with the wrong time can look like a turn.
    strength *= ramp(way_out - turns, 1, 4)
    strength *= lanes.rarely_halted(rows) * ramp(lanes.baseline.busy[rows], 1, 8)
    strength *= scene.by_type(turns, 1, passenger=0.7) * lanes.composure(turns)
    # Inshore, a ship that stopped as it turned was calling at a berth.
    earlier, later = (legs.shift(turns, legs.clock, by * MINUTE) for by in (-15, 15))
    stops = np.searchsorted(scene.stops.members, [earlier, later])
    strength *= scene.setting(turns, 0.4 * (stops[0] == stops[1]))
    # Going out and back time and again is a ferry's or a pilot boat's job.
    strength *= scene.composure(turns, turns, hours=48)
    return scene.findings(
        "u_turn",
        strength,
        (legs.shift(turns, legs.clock, -5 * MINUTE), turns, way_out),
        lambda i: (
            f"turned from {direction(before[i])} to {direction(after[i])} and went back at least "
            f"{length(run_out[i])}, where traffic carries on"
        ),
    )


def _rarity(others: Ints, traffic: Ints, common: float, rare: float) -> Floats:
    """0 where a `common` share of the traffic does as this ship does, 1 where a `rare` one does."""
    share = (np.maximum(others, 0) + 0.12) / (traffic + 1)
    return ramp(np.log(share), np.log(common), np.log(rare))

"""Against a map: stopping, crawling and speeding."""

import numpy as np
import polars as pl

from wakeline.anomalies.lanes import ALIGNED, Lanes
from wakeline.anomalies.scene import HOUR, MINUTE
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import duration
from wakeline.compiled import Floats
from wakeline.tracks.legs import STILL

_ANCHORED_OR_MOORED = (1, 5)
_PASSAGE_SPEED = 22.0  # knots
_CREEPING = 1.5  # knots; a ship this slow that is not going along the lane has stopped


def stopped(lanes: Lanes) -> pl.DataFrame:
    """Lying still in a corridor where traffic moves and others do not stop."""
    scene = lanes.scene
    usual = lanes.speeds[0][:, 1]
    idle = (lanes.knots < STILL) | ((lanes.knots < _CREEPING) & (lanes.along < 0.5))
    chosen = np.flatnonzero(idle & lanes.about)
    chosen = chosen[usual[chosen] >= 3]
    weight = lanes.trust(chosen) * lanes.order(chosen) * lanes.rarely_halted(lanes.rows[chosen])
    spells = lanes.spells(chosen, 10 * MINUTE)
    peak = chosen[spells.peak(-lanes.knots[chosen])]
    worst, minutes = lanes.near[peak], spells.minutes()
    # Near land, a long stay or one at the corridor's edge is a berth that nobody else used.
    inshore = (
        0.5 * ramp(minutes, 120, 45) * ramp(lanes.outside[peak] / lanes.width[peak], -0.1, -0.5)
    )
    passing = np.maximum(lanes.on_passage(spells.first, -1.5), lanes.on_passage(spells.last, 1.5))
    made_fast = np.where(np.isin(scene.legs.fixes.nav_status[worst], _ANCHORED_OR_MOORED), 0.3, 1)
    strength = tapered(minutes / 4) * spells.mean(weight) * ramp(spells.sizes, 0, 2)
    strength *= scene.setting(worst, inshore * passing * made_fast) * lanes.composure(worst)
    strength *= scene.by_type(worst, 1, passenger=0.7) * np.maximum(
        passing, scene.by_type(worst, 0.2)
    )
    return scene.findings(
        "stopped",
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"stopped for {duration(minutes[i])} on {lanes.route_of(peak[i])}, where traffic "
            f"makes {usual[peak[i]]:.1f} kn"
        ),
    )


def slow(lanes: Lanes) -> pl.DataFrame:
    """Far slower than the place's traffic, or slower than most and well below its own pace."""
    low, usual, _ = lanes.speeds[0].T
    limit = np.maximum(np.minimum(0.6 * low, 0.4 * usual), np.minimum(low, 0.62 * _cruising(lanes)))
    with np.errstate(divide="ignore"):
        excess = limit / lanes.knots
    return _unusual_speed(lanes, "slow", np.where(lanes.knots >= STILL, excess, 0), 0.5)


def fast(lanes: Lanes) -> pl.DataFrame:
    _, usual, high = lanes.speeds[0].T
    limit = np.maximum(1.2 * high, 1.4 * usual)
    # Offshore, an ordinary passage speed is not fast for crossing a route made by trawlers.
    unlike = np.flatnonzero((lanes.knots > limit) & ~lanes.speeds[1])
    limit[unlike] = np.maximum(
        limit[unlike], _PASSAGE_SPEED * lanes.scene.at_sea(lanes.near[unlike])
    )
    return _unusual_speed(lanes, "fast", lanes.knots / limit, 0.25)


def _unusual_speed(lanes: Lanes, reason: str, excess: Floats, marked: float) -> pl.DataFrame:
    """`excess` is over 1 beyond the limit; a leg counts in full when it is `marked` more."""
    scene, (speeds, own_type) = lanes.scene, lanes.speeds
    chosen = np.flatnonzero((excess > 1) & lanes.about & (np.abs(lanes.along) >= ALIGNED))
    weight = np.minimum((excess[chosen] - 1) / marked, 3) * lanes.trust(chosen)
    weight *= lanes.order(chosen)
    if reason == "slow":
        weight *= lanes.rarely_halted(lanes.rows[chosen])
    spells = lanes.spells(chosen, 6 * MINUTE)
    peak = chosen[spells.peak(weight)]
    worst, minutes, knots = lanes.near[peak], spells.minutes(), spells.mean(lanes.knots[chosen])
    strength = tapered(spells.minutes(weight) / 11) * ramp(spells.sizes, 0, 3)
    # Tugs and yachts keep speeds of their own, so only their own kind is a measure for them.
    kind = scene.by_type(worst, 1, passenger=0.6)
    strength *= np.maximum(kind, 0.4 * own_type[peak]) * lanes.composure(worst)
    # Inshore, a crawl that begins or ends at rest is unberthing or berthing.
    around = scene.speed_over(spells.first, -HOUR), scene.speed_over(spells.last, HOUR)
    strength *= scene.setting(worst, 0.45 * (0.3 + 0.7 * ramp(np.minimum(*around), 0.5, 1.5)))
    return scene.findings(
        reason,
        strength,
        (spells.first, worst, spells.last),
        lambda i: (
            f"{knots[i]:.1f} kn for {duration(minutes[i])} on {lanes.route_of(peak[i])}, where "
            f"{'ships of its type' if own_type[peak[i]] else 'most ships'} make "
            f"{speeds[peak[i], 0]:.1f} to {speeds[peak[i], 2]:.1f} kn"
        ),
    )


def _cruising(lanes: Lanes) -> Floats:
    """The speed at which each leg's ship covers its distance in lanes, scaled to the place."""
    legs, usual = lanes.scene.legs, lanes.speeds[0][:, 1]
    track = legs.track[lanes.near]
    metres = legs.metres[lanes.near] * (lanes.following & (usual > 0))
    pace = np.bincount(track, metres * np.nan_to_num(lanes.knots / usual))
    return np.asarray((pace / np.maximum(np.bincount(track, metres), 1))[track] * usual)

"""From the track alone: drifting, and stopping all at once."""

import numpy as np
import polars as pl

from wakeline.anomalies.causes import UNSURE_DRIFT
from wakeline.anomalies.scene import HOUR, MINUTE, Scene
from wakeline.anomalies.scores import ramp, tapered
from wakeline.anomalies.words import direction, duration, length
from wakeline.compiled import Floats, Ints
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import bearings
from wakeline.tracks.legs import Spells

_NOT_UNDER_COMMAND = 2
_CRUISING, _STOPPED = 7.0, 1.0  # knots
_HARD_BRAKING = 4.0 / MINUTE  # knots a second; a crash stop of a large ship makes about a third


def drifting(scene: Scene) -> pl.DataFrame:
    """Carried along slowly, sideways to the bow or not under command, beyond an anchor's scope."""
    legs = scene.legs
    members = np.flatnonzero((legs.knots >= 0.25) & (legs.knots <= 4))
    leeway = angle_between(legs.course[members], legs.fixes.heading[members])
    adrift = legs.fixes.nav_status[members] == _NOT_UNDER_COMMAND
    kept = (leeway > 25) | adrift
    leeway = leeway[kept]
    weight = np.where(adrift[kept], 1, ramp(leeway, 25, 45))
    spells = Spells.of(legs, members[kept], 10 * MINUTE)
    size = np.minimum(
        spells.minutes(weight) / 12, (scene.apart(spells.first, spells.last) - 500) / 400
    )
    sideways = spells.mean(np.nan_to_num(leeway))
    return _drifts(
        scene,
        spells,
        tapered(size) * scene.by_type(_middles(spells), 0.7, passenger=0.5),
        [f", {angle:.0f}° off its heading" if angle > 25 else "" for angle in sideways],
    )


def drifting_without_heading(scene: Scene) -> pl.DataFrame:
    """Without a heading, the only sign is a ship on passage dropping to the speed of a current."""
    legs = scene.legs
    blind = np.isnan(legs.fixes.heading)
    members = np.flatnonzero(blind & (legs.knots >= 0.25) & (legs.knots <= 2.2))
    spells = Spells.of(legs, members, 10 * MINUTE)
    first, last = spells.first, spells.last
    size = np.minimum(spells.minutes() / 40, (scene.apart(first, last) - 500) / 700)
    earlier, later = (
        legs.shift(first, legs.clock, -HOUR / 4),
        legs.shift(last, legs.clock, HOUR / 4),
    )
    cruised = np.maximum(scene.speed_over(earlier, -HOUR / 2), scene.speed_over(later, HOUR / 2))
    cruised = np.maximum(cruised, scene.speed_over(first, -HOUR / 4))
    strength = tapered(size) * ramp(cruised, 5, 9) * scene.by_type(first, 0.7, passenger=0.4)
    signs = [f", on a passage at {knots:.1f} kn" for knots in cruised]
    return _drifts(scene, spells, strength, signs).with_columns(reason=pl.lit(UNSURE_DRIFT))


def _middles(spells: Spells) -> Ints:
    return spells.members[spells.bounds[:-1] + spells.sizes // 2]


def _drifts(scene: Scene, spells: Spells, strength: Floats, signs: list[str]) -> pl.DataFrame:
    legs, first, last = scene.legs, spells.first, spells.last
    lon, lat = legs.fixes.lon, legs.fixes.lat
    worst = _middles(spells)
    strength = strength * np.where(scene.at_sea(worst), 1, 0.4) * scene.composure_at_sea(worst)
    carried, minutes = scene.apart(first, last), spells.minutes()
    towards = bearings(lon[first], lat[first], lon[last], lat[last])
    knots = spells.mean(legs.knots[spells.members])
    return scene.findings(
        "drifting",
        strength * ramp(spells.sizes, 1, 3),
        (first, worst, last),
        lambda i: (
            f"drifted {length(carried[i])} towards {direction(towards[i])} in "
            f"{duration(minutes[i])} at {knots[i]:.1f} kn{signs[i]}"
        ),
    )


def sudden_stops(scene: Scene) -> pl.DataFrame:
    """Losing all speed faster than engines can take it off, by the ship's report or its positions.

    The report is read unthinned, since a grounding is over in seconds.
    """
    tracks, legs = scene.fleet.tracks, scene.legs
    middles = legs.fixes.time + legs.seconds / 2
    found = pl.concat(
        [
            _sudden_stops(scene, tracks.time, tracks.sog, tracks.offsets),
            _sudden_stops(scene, middles, legs.knots, legs.fixes.offsets),
        ]
    )
    return found.sort("strength", "explanation").unique(["track", "end"], keep="last")


def _sudden_stops(scene: Scene, time: Floats, knots: Floats, offsets: Ints) -> pl.DataFrame:
    legs, stops = scene.legs, scene.stops
    halted = 1 + np.flatnonzero((knots[1:] <= _STOPPED) & (knots[:-1] > _STOPPED))
    fast = np.append(-1, np.flatnonzero(knots >= _CRUISING))
    was_fast = fast[np.searchsorted(fast, halted) - 1]
    track = np.searchsorted(offsets, halted, "right") - 1
    seconds = time[halted] - time[was_fast]
    abrupt = (was_fast >= offsets[track]) & (seconds <= 6 * MINUTE) & (len(stops.members) > 0)
    halted, was_fast, track, seconds = (each[abrupt] for each in (halted, was_fast, track, seconds))

    # The positions must show the ship lying still for some minutes afterwards.
    fix = legs.at(track, time[halted])
    stop = np.minimum(np.searchsorted(stops.last, fix, "right"), len(stops.last) - 1)
    first, last = stops.first[stop], stops.last[stop]
    stayed = (legs.fixes.time[last] - time[halted]) / MINUTE
    stayed *= (legs.track[last] == track) & (legs.fixes.time[first] <= time[halted] + 4 * MINUTE)

    worst = np.maximum(fix, first)
    braking = (knots[was_fast] - knots[halted]) / np.maximum(seconds, 5)
    approach = scene.speed_over(worst, -20 * MINUTE)
    inshore = 0.5 * ramp(approach / knots[was_fast], 0.8, 0.9) * ramp(stayed, 180, 120)
    strength = tapered(braking / _HARD_BRAKING) * ramp(stayed, 2, 4)
    strength *= np.where(scene.at_sea(worst), 1, inshore) * scene.composure_at_sea(worst)
    strength *= np.maximum(*(scene.by_type(at, 0.8, passenger=0.5) for at in (worst, last)))
    made_way = scene.speed_over(worst, -4 * MINUTE) > _STOPPED
    return scene.findings(
        "sudden_stop",
        strength,
        (np.maximum(worst - 1, legs.fixes.offsets[track]), worst, last),
        lambda i: (
            f"speed fell from {knots[was_fast[i]]:.1f} to {knots[halted[i]]:.1f} kn in "
            f"{duration(seconds[i] / MINUTE)}, "
            + (
                f"and it lay still for {duration(stayed[i])}"
                if made_way[i]
                else "but its positions show no movement before: suspect the speed sensor"
            )
        ),
    )

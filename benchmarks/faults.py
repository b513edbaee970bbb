"""Synthetic faults of random size and length, put into real passages of the Ushant lanes."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator

from benchmarks.ushant_gates import HALF_WIDTH, LANES
from wakeline.compiled import Floats
from wakeline.geo.projection import LocalProjection
from wakeline.geo.sphere import KNOT

# A passage has a row for each fix: seconds, metres east and north, SOG and COG.
TIME, XY, SOG, COG = 0, slice(1, 3), 3, 4
Fault = Callable[[Floats, int, Generator], Floats]  # of a passage, about one of its fixes
FLAT = LocalProjection(-5.5, 49.0)

_NORTH_EAST, _SOUTH_WEST = (
    np.column_stack(FLAT.to_metres(*np.transpose(corners))) for corners in LANES.values()
)
_ZONE_CORNERS = (_NORTH_EAST + _SOUTH_WEST[::-1]) / 2
_ZONE_AXIS = np.concatenate([np.linspace(*_ZONE_CORNERS[i : i + 2], 300) for i in range(2)])
_EVERY = 90.0  # seconds between synthetic fixes


def no_fault(passage: Floats, at: int, random: Generator) -> Floats:
    return passage


def wrong_way(passage: Floats, at: int, random: Generator) -> Floats:
    """From a quarter of an hour to the whole of the passage, sailed backwards."""
    seconds = 900 * 30 ** random.random()
    part = passage[np.abs(passage[:, TIME] - passage[at, TIME]) <= seconds / 2][::-1].copy()
    part[:, TIME] = part[0, TIME] + part[-1, TIME] - part[:, TIME]
    return part


def swerve(passage: Floats, at: int, random: Generator) -> Floats:
    """Out and back in 30 to 90 minutes, to between 2 km into the zone and its middle."""
    towards = _ZONE_AXIS - passage[at, XY]
    towards = towards[np.linalg.norm(towards, axis=1).argmin()]
    push = towards * (1 - random.uniform(0, HALF_WIDTH - 2000) / np.linalg.norm(towards))
    phase = (passage[:, TIME] - passage[at, TIME]) / (60 * random.uniform(30, 90))
    swerved = passage.copy()
    swerved[:, XY] += np.cos(np.pi * phase.clip(-0.5, 0.5))[:, None] ** 2 * push
    return swerved


def crawl(passage: Floats, at: int, random: Generator) -> Floats:
    """1.5 to 5 knots for 20 to 90 minutes."""
    return _held_up(passage, at, random.uniform(1.5, 5), random.uniform(20, 90), random)


def stop(passage: Floats, at: int, random: Generator) -> Floats:
    """Up to 0.4 knots for 10 to 90 minutes."""
    return _held_up(passage, at, random.uniform(0, 0.4), random.uniform(10, 90), random)


def u_turn(passage: Floats, at: int, random: Generator) -> Floats:
    """Back the way it came for 15 to 120 minutes, up to 2 km to one side."""
    since = passage[at, TIME] - passage[:at, TIME]
    back = passage[:at][since <= 60 * random.uniform(15, 120)][::-1].copy()
    back[:, TIME] = 2 * passage[at, TIME] - back[:, TIME]
    east, north = passage[at, XY] - passage[at - 3, XY]
    aside = np.array([north, -east]) / np.hypot(east, north) * random.uniform(-2000, 2000)
    back[:, XY] += np.minimum((back[:, TIME] - passage[at, TIME]) / 480, 1)[:, None] * aside
    return np.concatenate([passage[: at + 1], back])


# By the reason that each should be given.
FAULTS: dict[str, Fault] = {
    "wrong_way": wrong_way,
    "off_route": swerve,
    "slow": crawl,
    "u_turn": u_turn,
    "stopped": stop,
}


def _held_up(passage: Floats, at: int, knots: float, minutes: float, random: Generator) -> Floats:
    rest = passage[at:]
    sailed = np.append(0, np.cumsum(np.linalg.norm(np.diff(rest[:, XY], axis=0), axis=1)))
    seconds = np.arange(_EVERY, 60 * minutes + _EVERY, _EVERY)
    made = knots * KNOT * seconds
    slow = np.column_stack([np.interp(made, sailed, column) for column in rest.T])
    later = rest[sailed > made[-1]].copy()
    later[:, TIME] += passage[at, TIME] + seconds[-1] - slow[-1, TIME]
    slow[:, TIME] = passage[at, TIME] + seconds
    slow[:, XY] += random.normal(0, 5, (len(slow), 2))
    return np.concatenate([passage[: at + 1], slow, later])


def with_reports_to_match(passage: Floats) -> Floats:
    """SOG and COG as the altered positions imply. Without this they go on as if nothing was."""
    east, north = np.gradient(passage[:, XY], axis=0).T / np.gradient(passage[:, TIME])
    speed, course = np.hypot(east, north) / KNOT, np.degrees(np.arctan2(east, north)) % 360
    return np.column_stack([passage[:, :3], speed.round(1), course.round(1) % 360])


def well_heard(passage: Floats) -> Floats:
    """The fixes that have half an hour of reception on either side: a fault there can be seen."""
    time = passage[:, TIME]
    breaks = np.concatenate(
        [time[:1], time[1:][np.diff(time) > 600], time[:-1][np.diff(time) > 600], time[-1:]]
    )
    return np.flatnonzero(np.abs(time[:, None] - breaks).min(axis=1) >= 1800)


def as_frame(passages: dict[int, Floats]) -> pl.DataFrame:
    rows = np.concatenate(list(passages.values()))
    lon, lat = FLAT.to_degrees(*rows[:, XY].T)
    return pl.DataFrame(
        {
            "mmsi": np.repeat(list(passages), [len(each) for each in passages.values()]),
            "time": pl.from_epoch(pl.Series(rows[:, TIME].round()).cast(pl.Int64)),
            "lon": lon,
            "lat": lat,
            "sog": rows[:, SOG],
            "cog": rows[:, COG],
        }
    )

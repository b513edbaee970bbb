"""How a ship lay during each of its stops."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Floats
from wakeline.geo.angles import angle_between, wrapped
from wakeline.geo.sphere import METRES_PER_DEGREE
from wakeline.tracks.fleet import Fleet

# The same few fixes of every stop, whatever the reporting rate. Its ends hold the manoeuvres.
_SHARES = np.linspace(0.08, 0.92, 13)
_LAG = 3  # of those fixes; a change is measured over a fifth of the stop
_FASTEST_SWING = 1.2  # knots
_GYRO_M = 70.0  # of length
_AT_ANCHOR, _MOORED = 1, 5  # navigational statuses


def measure_swing(fleet: Fleet) -> pl.DataFrame:
    """A row for each stop. What the ship did not report is NaN.

    - `moved_m`, `yaw`: the usual change of position and heading. A shift of berth hardly counts.
    - `drift`: its usual speed, in metres an hour.
    - `span_m`: from where it began to where it ended.
    - `rides`: from -1 to 1, how well its bow kept pointing at one spot, as at an anchor.
    - `manoeuvring`: the share of its fixes at a speed that no swing reaches.
    - `gyro`: whether the ship is of a kind that must carry a gyrocompass.
    - `at_anchor`, `moored`: the share of its reports with that status.
    """
    tracks, stops = fleet.tracks, fleet.stops
    first, last = (stops[end].to_numpy() for end in ("first", "last"))
    fixes = first + np.rint(np.outer(_SHARES, last - first)).astype(np.int64)
    narrowing = np.cos(np.radians(tracks.lat[first]))
    east = wrapped(tracks.lon[fixes] - tracks.lon[first]) * narrowing
    place = (east + 1j * (tracks.lat[fixes] - tracks.lat[first])) * METRES_PER_DEGREE
    heading, status = tracks.heading[fixes], tracks.nav_status[fixes]

    hours = _change(tracks.time[fixes]) / 3600
    repeated = np.where(hours > 0, 0, np.nan)  # a stop of few fixes has some of them twice
    moved = np.abs(_change(place)) + repeated
    merchant = pl.col("declared_type").cast(pl.String).is_in(["cargo", "tanker"])
    gyro = fleet.vessels.select(
        pl.coalesce(pl.col("length") >= _GYRO_M, merchant, False)
    ).to_series()
    return pl.DataFrame(
        {
            "moved_m": _quantile(moved, 0.35),
            "yaw": _quantile(angle_between(heading[_LAG:], heading[:-_LAG]) + repeated, 0.5),
            "drift": _quantile(moved / (hours + repeated), 0.35),
            "span_m": np.abs(place[-1] - place[0]),
            "rides": _riding(place, heading),
            "manoeuvring": (tracks.sog[fixes] >= _FASTEST_SWING).mean(axis=0),
            "gyro": gyro.gather(tracks.vessel[stops["track"].to_numpy()]),
            "at_anchor": (status == _AT_ANCHOR).mean(axis=0),
            "moored": (status == _MOORED).mean(axis=0),
        }
    )


def _change(values: NDArray[Any]) -> NDArray[Any]:
    return values[_LAG:] - values[:-_LAG]


def _quantile(values: Floats, share: float) -> Floats:
    """Of each column's known values."""
    known = (values == values).sum(axis=0)
    return np.sort(values, axis=0)[(share * known).astype(np.int64), np.arange(values.shape[1])]


def _riding(place: NDArray[np.complex128], heading: Floats) -> Floats:
    """As the bow turns one way, an anchored hull moves the other: the correlation of the two."""
    angle = np.radians(heading, dtype=np.float32)
    turned, moved = np.nan_to_num(_change(np.sin(angle) + 1j * np.cos(angle))), _change(place)
    scale = np.sqrt((np.abs(turned) ** 2).sum(axis=0) * (np.abs(moved) ** 2).sum(axis=0))
    return -(turned.conj() * moved).real.sum(axis=0) / np.where(scale > 0, scale, np.nan)

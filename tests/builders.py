"""Small synthetic tracks with known answers."""

import math
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from wakeline.tracks.traffic import read

NOON = datetime(2024, 5, 17, 12, tzinfo=UTC)
MILES_PER_DEGREE = 6_371_000 * math.pi / 180 / 1852


def sail(
    mmsi=219000001, start=(10.0, 55.0), legs=((90.0, 10.0, 30),), at=NOON, every=60, **columns
):
    """A ship that sails legs of (course, knots, fixes), reporting `every` so many seconds."""
    lon, lat = start
    rows = []
    for course, knots, fixes in legs:
        for _ in range(fixes):
            time = at + timedelta(seconds=every * len(rows))
            rows.append((mmsi, time, round(lon, 6), round(lat, 6), float(knots), float(course)))
            step = knots * every / 3600 / MILES_PER_DEGREE
            lon += step * math.sin(math.radians(course)) / math.cos(math.radians(lat))
            lon = (lon + 180) % 360 - 180
            lat += step * math.cos(math.radians(course))
    frame = pl.DataFrame(rows, ["mmsi", "time", "lon", "lat", "sog", "cog"], orient="row")
    return frame.with_columns(**{name: pl.lit(value) for name, value in columns.items()})


def fleet_of(*frames):
    """The cleaned fleet of these rows."""
    (fleet,) = read(pl.concat(frames, how="diagonal")).map(lambda fleet: fleet)
    return fleet


def two_kinds(first, count=10):
    """Synthetic: slow boats that zigzag and declare fishing, fast ones that declare cargo."""
    random, ships = np.random.default_rng(first), []
    for number in range(first, first + count):
        zigzag = [(random.uniform(0, 360), random.uniform(2, 4), 5) for _ in range(24)]
        straight = [(random.uniform(0, 360), random.uniform(14, 20), 120)]
        for offset, legs, code in ((0, zigzag, 30), (500, straight, 70)):
            start = random.uniform(-31, -30), random.uniform(40, 41)
            ships.append(sail(219000000 + number + offset, start, legs, ship_type=code))
    return pl.concat(ships)


def two_lanes(ships=40):
    """Odd ids sail east and even ids west, two miles further north."""
    lanes = [((10.29, 55.04), 270), ((10.0, 55.0), 90)]
    return pl.concat(
        sail(219000000 + n, (lon, lat + n * 1e-4), [(course, 15, 40)])
        for n in range(ships)
        for (lon, lat), course in [lanes[n % 2]]
    )

"""The joins by key and time, against comparing every row with every other."""

import numpy as np
import polars as pl
import pytest

from wakeline.anomalies.encounters import encounters
from wakeline.anomalies.intervals import overlaps


def intervals(random, count):
    """Whole seconds in a short range, so that many begin or end together."""
    start = 1.7e9 + random.integers(0, 30, count)
    return 2**40 + random.integers(0, 3, count), start, start + random.integers(0, 8, count)


@pytest.mark.parametrize("sizes", [(60, 80), (0, 5), (5, 0)])
def test_each_overlap_is_found_once(sizes):
    random = np.random.default_rng(0)
    ours, theirs = (intervals(random, size) for size in sizes)
    expected = [
        (i, j)
        for i, (key, start, end) in enumerate(zip(*ours, strict=True))
        for j, (other, begins, ends) in enumerate(zip(*theirs, strict=True))
        if key == other and start <= ends and begins <= end
    ]
    assert sorted(zip(*overlaps(ours, theirs), strict=True)) == expected


def test_two_ships_at_one_spot_every_day_meet_once_a_day():
    days = 20_000  # pairing by place first would make 1.6 billion rows
    time = np.arange(days).repeat(2) * 86400.0
    spots = pl.DataFrame({"track": [0, 1] * days, "time": time, "end": time + 3600})
    met = encounters(spots.with_columns(lon=-30.0, lat=40.0), pl.Series([1, 2]), 500.0)
    assert len(met) == 2 * days
    assert (met["time"] == met["their_time"]).all()

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from wakeline.learning.sampling import Labelled, sample
from wakeline.tracks.arrays import Tracks

LABELS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, -1], [70, 20, 4, 6]))


def part(rows):
    """One-point tracks whose time is their row, two to a vessel."""
    time = rows.astype(float)
    tracks = Tracks(*[time] * 6, rows.astype(np.int8), np.arange(len(rows) + 1), rows * 0)
    return Labelled.of(tracks, pl.Series(rows // 2), LABELS[rows])


def test_classes_share_the_sample_and_rare_ones_stay_whole():
    kept, totals = sample([part(np.arange(100))], most=30, classes=3)
    assert totals.tolist() == [70, 20, 4]
    assert np.bincount(kept.labels).tolist() == [13, 13, 4]
    assert (LABELS[kept.tracks.time.astype(int)] == kept.labels).all()
    assert len(set(kept.tracks.vessel)) == len(set(kept.tracks.time // 2))


@given(st.lists(st.integers(0, 100), max_size=12), st.integers(1, 100))
def test_the_division_into_parts_changes_nothing(cuts, most):
    whole, _ = sample([part(np.arange(100))], most, 3)
    divided, _ = sample(map(part, np.split(np.arange(100), sorted(cuts))), most, 3)
    assert divided.tracks.time.tolist() == whole.tracks.time.tolist()
    assert divided.tracks.vessel.tolist() == whole.tracks.vessel.tolist()

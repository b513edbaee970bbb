import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.geo.sphere import distances
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.resample import resample_by_heading, resample_uniform, to_lon_lat, to_space


def tracks_of(*paths):
    lon, lat = np.concatenate(paths).astype(float).T
    unknown = np.full(len(lon), np.nan)
    return Tracks(
        *(np.arange(len(lon)) * 60.0, lon.copy(), lat.copy(), unknown, unknown, unknown),
        nav_status=np.full(len(lon), -1, np.int8),
        offsets=offsets_of([len(path) for path in paths]),
        vessel=np.arange(len(paths)),
    )


def degrees(line):
    return np.column_stack(to_lon_lat(line))


def test_uniform_points_equal_dipys():
    streamline = pytest.importorskip("dipy.tracking.streamline")
    rng = np.random.default_rng(0)
    paths = [rng.normal(0, 0.01, (n, 2)).cumsum(axis=0) + np.array([10, 70]) for n in (2, 7, 90)]
    expected = streamline.set_number_of_points([to_space(*path.T) for path in paths], nb_points=12)
    np.testing.assert_allclose(resample_uniform(tracks_of(*paths), 12), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("resample", [resample_uniform, resample_by_heading])
def test_a_track_across_the_antimeridian_stays_short(resample):
    lon, lat = to_lon_lat(resample(tracks_of([(-179.99, 0), (179.99, 0)]), 5)[0])
    np.testing.assert_allclose(distances(lon[:-1], lat[:-1], lon[1:], lat[1:]), 556, atol=1)


@pytest.mark.parametrize("resample", [resample_uniform, resample_by_heading])
@pytest.mark.parametrize("fixes", [1, 5])
def test_a_ship_that_never_moved_is_one_spot(resample, fixes):
    np.testing.assert_allclose(degrees(resample(tracks_of([(3, 4)] * fixes), 4)[0]), [(3, 4)] * 4)


def test_heading_sampling_keeps_the_corner_and_shares_points_by_leg_length():
    east = [(x, 0) for x in np.linspace(0, 0.03, 9)]
    north = [(0.03, y) for y in np.linspace(0.002, 0.01, 5)]
    # Four points to insert: three on the leg of 0.03, one on the leg of 0.01.
    expected = [
        (0, 0),
        (0.0075, 0),
        (0.015, 0),
        (0.0225, 0),
        (0.03, 0),
        (0.03, 0.005),
        (0.03, 0.01),
    ]
    line = resample_by_heading(tracks_of(east + north), 7)[0]
    np.testing.assert_allclose(degrees(line), expected, atol=1e-7)


def test_with_more_turns_than_points_the_sharpest_and_both_ends_stay():
    path = [(0, 0), (0.01, 0), (0.02, 0.004), (0.03, 0.004), (0.03, 0.02)]
    line = resample_by_heading(tracks_of(path), 3)[0]
    np.testing.assert_allclose(degrees(line), [path[0], path[3], path[4]], atol=1e-9)


def test_one_point_is_refused():
    with pytest.raises(WakelineError, match="at least 2"):
        resample_uniform(tracks_of([(0, 0), (1, 1)]), 1)

import numpy as np
import pytest

from wakeline.errors import WakelineError
from wakeline.geo.sphere import distances
from wakeline.routes import cluster_scores
from wakeline.routes.distances import pairwise
from wakeline.routes.quickbundles import QuickBundles
from wakeline.tracks.resample import to_space


def flat(*points):
    return np.array([[(x, y, 0.0) for x, y in points]])


def lanes(offsets, per_lane=30, spread=100.0):
    """Synthetic eastbound lines, 10 km long, around each northing."""
    rng = np.random.default_rng(0)
    north = np.repeat(offsets, per_lane) + rng.normal(0, spread, len(offsets) * per_lane)
    return np.concatenate([flat(*[(x, y) for x in np.linspace(0, 1e4, 8)]) for y in north])


def test_hand_worked_distances():
    line, back = flat((0, 0), (4, 0), (8, 0)), flat((8, 3), (4, 3), (0, 3))
    assert pairwise(line, back).item() == pytest.approx((2 * np.hypot(8, 3) + 3) / 3)
    assert pairwise(line, back, "mdf").item() == pytest.approx(3)
    early, late = flat((0, 0), (5, 0), (5, 0), (9, 1)), flat((0, 0), (0, 0), (5, 0), (9, 0))
    assert pairwise(early, late).item() == pytest.approx(6 / 4)
    assert pairwise(early, late, "dtw").item() == pytest.approx(1 / 4)


def test_hausdorff_equals_scipys():
    from scipy.spatial.distance import directed_hausdorff

    lines = np.random.default_rng(1).normal(size=(5, 9, 3))
    one_way = np.array([[directed_hausdorff(a, b)[0] for b in lines] for a in lines])
    np.testing.assert_allclose(pairwise(lines, metric="hausdorff"), np.maximum(one_way, one_way.T))


@pytest.mark.parametrize("metric", ["directed", "mdf", "dtw", "hausdorff"])
@pytest.mark.parametrize(("lon", "lat"), [(0, 0), (179.99, -40), (20, 85)])
def test_distances_are_metres_anywhere(metric, lon, lat):
    lons, lats = np.array([[lon] * 2, [(lon + 180.02) % 360 - 180] * 2]), np.full((2, 2), lat)
    apart = pairwise(to_space(lons, lats), metric=metric)[0, 1]
    assert apart == pytest.approx(distances(lon, lat, lon + 0.02, lat), abs=0.01)


@pytest.mark.parametrize("threshold", [600, 2000, 8000])
def test_mdf_clusters_equal_dipys(threshold):
    clustering = pytest.importorskip("dipy.segment.clustering")
    from dipy.segment.metric import AveragePointwiseEuclideanMetric

    rng = np.random.default_rng(threshold)
    shapes = rng.uniform(0, 3e4, (40, 1, 3)) + rng.normal(0, 900, (40, 12, 3)).cumsum(axis=1)
    lines = shapes[rng.integers(40, size=1200)] + rng.normal(0, 400, (1200, 1, 3))
    lines[::3] = lines[::3, ::-1]
    theirs = clustering.QuickBundles(threshold, metric=AveragePointwiseEuclideanMetric())
    expected = theirs.cluster(list(lines.astype(np.float32)))

    ours = QuickBundles(threshold, "mdf").fit(lines)

    members = [np.flatnonzero(ours.labels_ == n).tolist() for n in range(len(ours.sizes_))]
    assert members == [list(cluster.indices) for cluster in expected]
    assert pairwise(ours.centroids_, np.array(expected.centroids, float), "mdf").trace() < 10


def test_only_the_directed_distance_keeps_opposite_lanes_apart():
    lines = lanes([0, 500])
    lines[30:] = lines[30:, ::-1]
    directed = QuickBundles(2000).fit(lines)
    assert directed.labels_.tolist() == directed.predict(lines).tolist() == [0] * 30 + [1] * 30
    assert QuickBundles(2000, "mdf").fit(lines).sizes_.tolist() == [60]


def test_hand_worked_scores():
    lines = np.concatenate([flat((x, 0)) for x in (0, 2, 10, 12, 500)])
    scores = cluster_scores.score_clusters(lines, np.array([0, 0, 1, 1, cluster_scores.NOISE]))
    assert (scores.clusters, scores.clustered) == (2, 0.8)
    assert scores.silhouette == pytest.approx((9 / 11 + 7 / 9) / 2)
    assert scores.calinski_harabasz == pytest.approx(100 / (4 / 2))
    assert scores.davies_bouldin == pytest.approx(2 / 10)


def test_reversing_lines_changes_no_mdf_score():
    lines, labels = lanes([0, 3000]), np.repeat([0, 1], 30)
    mixed = lines.copy()
    mixed[1::2] = lines[1::2, ::-1]
    assert cluster_scores.score_clusters(mixed, labels, "mdf") == cluster_scores.score_clusters(
        lines, labels, "mdf"
    )


@pytest.mark.parametrize("method", ["quickbundles", "dbscan"])
def test_the_threshold_search_finds_three_lanes(method):
    lines = lanes([0, 3000, 6000])
    given = pairwise(lines) if method == "dbscan" else lines

    def cluster(threshold):
        return getattr(cluster_scores, method)(given, threshold)

    best, table = cluster_scores.search_threshold(lines, cluster)
    assert cluster(best).tolist() == np.repeat([0, 1, 2], 30).tolist()
    assert len(table) == 12


def test_bad_settings_are_refused():
    with pytest.raises(WakelineError, match="above 0"):
        QuickBundles(0).fit(lanes([0]))
    with pytest.raises(WakelineError, match="choose from"):
        pairwise(lanes([0]), metric="frechet")

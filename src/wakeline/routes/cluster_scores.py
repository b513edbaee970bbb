"""How good a clustering of lines is, and the threshold that makes it best."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from wakeline.compiled import Floats, Ints
from wakeline.errors import WakelineError
from wakeline.routes.distances import Metric, pairwise
from wakeline.routes.quickbundles import QuickBundles
from wakeline.tracks.resample import Polylines

ClusterLabels = Ints
NOISE = -1


@dataclass(frozen=True)
class ClusterScores:
    """Scores of the lines that are not noise; NaN with fewer than two clusters."""

    clusters: int
    clustered: float  # the share of lines that are not noise
    silhouette: float  # -1 to 1, higher is better
    calinski_harabasz: float  # higher is better
    davies_bouldin: float  # lower is better


def quickbundles(
    lines: Polylines,
    threshold: float,
    metric: Literal["directed", "mdf"] = "directed",
    min_size: int = 1,
) -> ClusterLabels:
    """QuickBundles labels, with bundles of fewer than `min_size` lines as `NOISE`."""
    bundles = QuickBundles(threshold, metric).fit(lines)
    return np.where(bundles.sizes_[bundles.labels_] >= min_size, bundles.labels_, NOISE)


def dbscan(distances: Floats, threshold: float, min_size: int = 5) -> ClusterLabels:
    """DBSCAN labels from a `pairwise` matrix. Time and memory grow with its square."""
    from sklearn.cluster import DBSCAN

    model = DBSCAN(eps=threshold, min_samples=min_size, metric="precomputed")
    return np.asarray(model.fit_predict(distances), dtype=np.int64)


def silhouettes(distances: Floats, labels: ClusterLabels) -> Floats:
    """Each line's silhouette from a `pairwise` matrix; NaN for noise and where it is undefined."""
    from sklearn.metrics import silhouette_samples

    kept = labels != NOISE
    values = np.full(len(labels), math.nan)
    if _can_score(labels[kept]):
        among = distances if kept.all() else distances[np.ix_(kept, kept)]
        values[kept] = silhouette_samples(among, labels[kept], metric="precomputed")
    return values


def score_clusters(
    lines: Polylines,
    labels: ClusterLabels,
    metric: Metric = "directed",
    distances: Floats | None = None,
) -> ClusterScores:
    """The three scores. Pass `distances`, the lines' `pairwise` matrix, to save computing it.

    The silhouette uses `metric`. The other two are defined on means, so they take each line as one
    vector of coordinates; under `mdf`, turned to run the way of its cluster's first line.
    """
    from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

    kept = labels != NOISE
    clusters, clustered = len(np.unique(labels[kept])), float(kept.mean())
    if not _can_score(labels[kept]):
        return ClusterScores(clusters, clustered, math.nan, math.nan, math.nan)
    distances = pairwise(lines, metric=metric) if distances is None else distances
    vectors = (_aligned(lines, labels) if metric == "mdf" else lines)[kept].reshape(kept.sum(), -1)
    vectors = vectors - vectors.mean(axis=0)
    return ClusterScores(
        clusters,
        clustered,
        float(np.nanmean(silhouettes(distances, labels))),
        float(calinski_harabasz_score(vectors, labels[kept])),
        float(davies_bouldin_score(vectors, labels[kept])),
    )


def search_threshold(
    lines: Polylines,
    cluster: Callable[[float], ClusterLabels],
    thresholds: Iterable[float] | None = None,
    metric: Metric = "directed",
    distances: Floats | None = None,
) -> tuple[float, pl.DataFrame]:
    """The best threshold for `cluster(threshold)`, and a row of scores for each one tried.

    The best has the lowest sum of ranks over the three scores, among those that cluster at least
    half of the lines: calling nearly everything noise flatters every score. By default, twelve
    thresholds are tried, from a twentieth of the mean distance between lines up to that mean.
    """
    distances = pairwise(lines, metric=metric) if distances is None else distances
    if thresholds is None:
        thresholds = np.geomspace(0.05, 1, 12) * max(float(distances.mean()), 1.0)
    table = pl.DataFrame(
        [
            {
                "threshold": float(each),
                **vars(score_clusters(lines, cluster(each), metric, distances)),
            }
            for each in thresholds
        ]
    )
    usable = table.filter(pl.col("silhouette").is_not_nan(), pl.col("clustered") >= 0.5)
    if usable.is_empty():
        raise WakelineError(
            "No threshold gives two or more clusters: use more trips or a wider area."
        )
    rank = (
        pl.col("silhouette").rank(descending=True)
        + pl.col("calinski_harabasz").rank(descending=True)
        + pl.col("davies_bouldin").rank()
    )
    return float(usable.sort(rank, -pl.col("silhouette"), "threshold")["threshold"][0]), table


def _can_score(labels: ClusterLabels) -> bool:
    return 1 < len(np.unique(labels)) < len(labels)


def _aligned(lines: Polylines, labels: ClusterLabels) -> Polylines:
    _, first, cluster = np.unique(labels, return_index=True, return_inverse=True)
    leader, reverse = lines[first[cluster]], lines[:, ::-1]
    direct, flipped = (np.linalg.norm(way - leader, axis=2).sum(axis=1) for way in (lines, reverse))
    return np.where((flipped < direct)[:, None, None], reverse, lines)

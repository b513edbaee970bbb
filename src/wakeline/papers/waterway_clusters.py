"""The waterways paper's comparison of improved QuickBundles, plain QuickBundles and DBSCAN."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from wakeline.compiled import Ints
from wakeline.papers import charts, published
from wakeline.papers.write_up import WriteUp, percent
from wakeline.routes.cluster_scores import (
    NOISE,
    dbscan,
    quickbundles,
    score_clusters,
    search_threshold,
    silhouettes,
)
from wakeline.routes.distances import Metric, pairwise
from wakeline.routes.waterways.inputs import Frame
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.resample import Polylines, resample_by_heading, resample_uniform

_POINTS = 20
_SCORED_POINTS = 50
_ANGLES = (2.0, 5.0, 10.0, 20.0)
_METRICS: tuple[Metric, ...] = ("mdf", "dtw", "hausdorff")
_TRIPS_FOR_METRICS = 500  # the last two cost the square of the points for every pair


@dataclass(frozen=True)
class Method:
    """A way to cluster trips by MDF. With an ``angle``, they are sampled by heading."""

    name: str
    angle: float | None = None

    def lines(self, trips: Tracks) -> Polylines:
        if self.angle is None:
            return resample_uniform(trips, _POINTS)
        return resample_by_heading(trips, _POINTS, self.angle)

    def clusterer(self, trips: Tracks) -> Callable[[float], Ints]:
        """From a threshold in metres to each trip's cluster."""
        lines = self.lines(trips)
        if self.name == "DBSCAN":
            return partial(dbscan, pairwise(lines, metric="mdf"))
        return partial(quickbundles, lines, metric="mdf")


class _Search(NamedTuple):
    method: Method
    best: float
    tried: pl.DataFrame


def compare_clusterings(
    trips: Tracks, frame: Frame, write_up: WriteUp, angle: float | None, threshold: float | None
) -> tuple[Method, float]:
    """Write the scores and charts. Returns improved QuickBundles and its threshold.

    ``angle`` and ``threshold`` fix its two settings; otherwise the scores choose them. Every
    method is scored on the same finely sampled trips, so none gains by smoothing them.
    """
    lines = resample_uniform(trips, _SCORED_POINTS)
    apart = pairwise(lines, metric="mdf")

    # DBSCAN chains neighbours together, so its range has to reach far below QuickBundles'.
    scale = np.geomspace(0.02, 1, 16) * max(float(apart.mean()), 1.0)

    def search(method: Method, given: float | None = None) -> _Search:
        cluster = method.clusterer(trips)
        thresholds = [given] if given is not None else [t for t in scale if _bundled(cluster(t))]
        return _Search(method, *search_threshold(lines, cluster, thresholds or scale, "mdf", apart))

    by_angle = [
        search(Method("improved QuickBundles", each), threshold)
        for each in (_ANGLES if angle is None else [angle])
    ]
    improved = max(by_angle, key=lambda s: s.tried.filter(threshold=s.best)["silhouette"].item())
    others = [search(Method(name)) for name in ("QuickBundles", "DBSCAN")]
    _write_searches([*by_angle, *others], write_up)
    rows, labellings = [], {}
    for method, best, _ in (improved, *others):
        started = time.process_time()
        labellings[method.name] = labels = method.clusterer(trips)(best)
        seconds = time.process_time() - started
        scores = score_clusters(lines, labels, "mdf", apart)
        rows.append(
            {
                "method": method.name,
                "angle": method.angle,
                "threshold_m": round(best),
                "clusters": scores.clusters,
                "clustered": percent(scores.clustered),
                "published_silhouette": published.SILHOUETTE[method.name],
                "silhouette": round(scores.silhouette, 3),
                "published_calinski_harabasz": published.CALINSKI_HARABASZ.get(method.name),
                "calinski_harabasz": round(scores.calinski_harabasz, 1),
                "davies_bouldin": round(scores.davies_bouldin, 3),
                "cpu_seconds": round(seconds, 3),
            }
        )
    _write_scores(pl.DataFrame(rows), len(trips), write_up)
    spreads = {name: silhouettes(apart, labels) for name, labels in labellings.items()}
    write_up.chart("silhouettes", "Silhouettes of the trips", charts.silhouette_boxes(spreads))
    write_up.chart("clusters", "The clusters", charts.clusters(trips, frame, labellings))
    _compare_metrics(trips, labellings[improved.method.name], write_up)
    return improved.method, improved.best


def _bundled(labels: Ints) -> bool:
    """Whether nearly all clustered trips have company. Two of the scores reward lone trips."""
    sizes = np.bincount(labels[labels != NOISE])
    return bool(sizes[sizes < 5].sum() <= 0.05 * sizes.sum())


def _write_searches(searches: list[_Search], write_up: WriteUp) -> None:
    columns = [
        tried.select(
            pl.col("threshold").round().cast(pl.Int64).alias("threshold_m"),
            pl.col("silhouette").round(3).alias(f"angle {m.angle:g}" if m.angle else m.name),
        )
        for m, _, tried in searches
    ]
    note = (
        "Silhouette at each threshold that leaves at most 5% of the trips in clusters of under "
        "five. The `angle` columns are improved QuickBundles."
    )
    write_up.table("thresholds", "The threshold search", pl.concat(columns, how="align"), note)


def _write_scores(table: pl.DataFrame, trips: int, write_up: WriteUp) -> None:
    note = (
        f"{trips:,} trips. `clustered` is the percentage that are not noise, "
        "which alone are scored. Lower is better for Davies-Bouldin. Times include sampling "
        "and distances. The paper prints no other scores; its DBSCAN took about 20.9 s, and its "
        "improved QuickBundles 0.305 s more than the plain one."
    )
    write_up.table("clustering", "The three clusterings", table, note)
    titles = {
        "silhouette": "Silhouette",
        "calinski_harabasz": "Calinski-Harabasz",
        "davies_bouldin": "Davies-Bouldin",
        "cpu_seconds": "CPU seconds",
    }
    measures = {title: {"measured": table[column].to_list()} for column, title in titles.items()}
    figure = charts.bars(table["method"].to_list(), measures, width=3.6)
    write_up.chart("cluster-scores", "Scores and run time", figure)


def _compare_metrics(trips: Tracks, labels: Ints, write_up: WriteUp) -> None:
    some = np.arange(0, len(trips), -(-len(trips) // _TRIPS_FOR_METRICS))
    lines = resample_uniform(trips.take(some), _POINTS)
    rows = []
    for metric in _METRICS:
        pairwise(lines[:1], metric=metric)  # compiled before the clock starts
        started = time.process_time()
        apart = pairwise(lines, metric=metric)
        microseconds = 1e6 * (time.process_time() - started) / apart.size
        silhouette = score_clusters(lines, labels[some], metric, apart).silhouette
        rows.append((metric, round(microseconds, 3), round(silhouette, 3)))
    table = pl.DataFrame(rows, ["distance", "cpu_microseconds_a_pair", "silhouette"], orient="row")
    note = f"The improved QuickBundles clusters of {len(some):,} trips, under each distance."
    write_up.table("distances", "The three distances", table, note)

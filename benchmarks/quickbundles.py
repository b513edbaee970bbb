"""QuickBundles against DIPY's, and against its approximate QuickBundlesX."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from dipy.segment.clustering import QuickBundles as DipyQuickBundles
from dipy.segment.clustering import QuickBundlesX
from dipy.segment.metric import AveragePointwiseEuclideanMetric

from benchmarks.harness import Comparison, reference, timed
from benchmarks.ushant_gates import BBOX
from wakeline.routes.quickbundles import QuickBundles
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import PAPER_TRIPS, WINDOWS, Cutting
from wakeline.tracks.resample import Polylines, resample_uniform
from wakeline.tracks.traffic import opened

US_TRACKS = 30_000


def run() -> Iterator[Comparison]:
    us = _lines("us-2020-01-01.parquet", replace(WINDOWS, min_points=5))
    spread = np.linspace(0, len(us) - 1, min(US_TRACKS, len(us))).astype(int)
    yield from _compare("US tracks", us[spread], 5, levels=(64, 16, 4, 1))
    ushant = _lines("ushant.parquet", PAPER_TRIPS, bbox=BBOX)
    for kilometres in (5, 10, 20):
        yield from _compare("Ushant trips", ushant, kilometres, levels=(4, 2, 1))


def _lines(name: str, cutting: Cutting, **reading) -> Polylines:
    with opened(reference(name), **reading) as traffic:
        tracks = Tracks.concat(list(traffic.map(lambda fleet: fleet.cut(cutting))))
    lines = resample_uniform(tracks, 12)
    # DIPY works in single precision, so both get coordinates that it can hold.
    return (lines - lines.mean(axis=(0, 1))).astype(np.float32).astype(np.float64)


def _compare(
    name: str, lines: Polylines, kilometres: int, levels: tuple[int, ...]
) -> Iterator[Comparison]:
    threshold, streamlines = 1000.0 * kilometres, list(lines.astype(np.float32))
    metric = AveragePointwiseEuclideanMetric()
    ours, exact = QuickBundles(threshold, "mdf"), DipyQuickBundles(threshold, metric=metric)
    tree = QuickBundlesX([threshold * level for level in levels], metric=metric)
    clusters = []
    our_time, exact_time, tree_time = timed(
        lambda: ours.fit(lines),
        lambda: clusters.append(exact.cluster(streamlines)),
        lambda: tree.cluster(streamlines),
        runs=3,
    )
    same = sum(np.sum(ours.labels_[each.indices] == n) for n, each in enumerate(clusters[0]))
    work = f"QuickBundles, {len(lines):,} {name}, {kilometres} km"
    note = f"{len(ours.sizes_):,} clusters; {same / len(lines):.2%} of labels equal"
    yield Comparison(work, our_time, "DIPY QuickBundles", exact_time, note)
    yield Comparison(work, our_time, "DIPY QuickBundlesX", tree_time, "approximate")

"""Scoring beside assigning. `python -m benchmarks.anomalies` prints the injected-fault figures."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks import faults
from benchmarks.harness import Comparison, compare, reference, scratch, wakeline
from benchmarks.ushant_gates import BBOX, gate_truth, halves
from wakeline import RouteMap, assign_routes, find_anomalies, learn_routes, read
from wakeline.compiled import Floats
from wakeline.routes.distances import pairwise
from wakeline.routes.quickbundles import QuickBundles
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.resample import Polylines, resample_uniform

BASELINE_THRESHOLDS = (2_000, 5_000, 10_000, 20_000)  # metres
BASELINE_FALSE_ALARMS = 0.02
SMALLEST_BUNDLE = 5


def run() -> Iterator[Comparison]:
    ushant, path = reference("ushant.parquet"), scratch("ushant-anomalies.routes")
    learn_routes(ushant, bbox=BBOX).save(path)
    yield compare(
        "Score Ushant's voyages (API)",
        lambda: find_anomalies(ushant, path),
        "Assigning its routes",
        lambda: assign_routes(ushant, path),
    )
    options = (ushant, "--routes", path, "-o", scratch("ushant-anomalies.parquet"))
    yield compare(
        "Score Ushant's voyages (command)",
        wakeline("anomalies", *options),
        "Assigning its routes",
        wakeline("routes", "assign", *options),
        runs=3,
    )


def lane_passages(frame: pl.DataFrame) -> dict[int, Floats]:
    """The part inside the box of each passage that the gates put in a lane."""

    def of(fleet: Fleet) -> dict[int, Floats]:
        tracks = fleet.tracks.take(~np.isin(gate_truth(fleet.tracks), ("none", "unclear")))
        x, y = faults.FLAT.to_metres(tracks.lon, tracks.lat)
        rows = np.column_stack([tracks.time, x, y, tracks.sog, tracks.cog])
        return dict(zip(fleet.ids(tracks), np.split(rows, tracks.offsets[1:-1]), strict=False))

    return {mmsi: rows for part in read(frame, bbox=BBOX).map(of) for mmsi, rows in part.items()}


def injected(passages: dict[int, Floats], fault: faults.Fault, seed: int = 0) -> pl.DataFrame:
    """One fault in each passage heard well enough. Every second one has SOG and COG to match."""
    random = np.random.default_rng(seed)
    altered = {}
    for mmsi, passage in passages.items():
        if len(places := faults.well_heard(passage)):
            faulty = fault(passage, int(random.choice(places)), random)
            matching = len(altered) % 2 and len(faulty) > 1
            altered[mmsi] = faults.with_reports_to_match(faulty) if matching else faulty
    return faults.as_frame(altered)


def verdicts(frame: pl.DataFrame, route_map: RouteMap) -> pl.DataFrame:
    """Each ship's worst voyage."""
    return find_anomalies(frame, route_map).unique("mmsi", keep="first", maintain_order=True)


def lines(frame: pl.DataFrame) -> Polylines:
    return np.concatenate(list(read(frame).map(lambda fleet: resample_uniform(fleet.tracks, 20))))


def baseline_recall(learned: Polylines, untouched: Polylines, faulty: Polylines) -> float:
    """Distance to the nearest QuickBundles centroid, at the bundle size that suits this fault."""
    recalls = []
    for threshold in BASELINE_THRESHOLDS:
        bundles = QuickBundles(threshold).fit(learned)
        centroids = bundles.centroids_[bundles.sizes_ >= SMALLEST_BUNDLE]
        limit = np.quantile(pairwise(untouched, centroids).min(axis=1), 1 - BASELINE_FALSE_ALARMS)
        recalls.append(float(np.mean(pairwise(faulty, centroids).min(axis=1) > limit)))
    return max(recalls)


def main() -> None:
    learning, measuring = halves(pl.read_parquet(reference("ushant.parquet")))
    route_map = learn_routes(learning, bbox=BBOX)
    passages = lane_passages(measuring)
    learned = lines(faults.as_frame(lane_passages(learning)))
    untouched = lines(faults.as_frame(passages))

    print("| Passages | Ships | Flagged | With the right reason | Nearest centroid |")
    print("|---|---|---|---|---|")
    ships = verdicts(measuring.filter(pl.col("MMSI").is_in(passages)), route_map)
    flagged = ships["flagged"].sum() / len(passages)
    print(f"| untouched | {len(passages):,} | {flagged:.1%} | | {BASELINE_FALSE_ALARMS:.1%} |")
    # The control shows how much of each figure comes from rewriting a passage, and not the fault.
    for reason, fault in {"control": faults.no_fault, **faults.FAULTS}.items():
        frame = injected(passages, fault)
        count = frame["mmsi"].n_unique()
        found = verdicts(frame, route_map).filter("flagged")
        right = len(found.filter(reason=reason)) / count
        baseline = baseline_recall(learned, untouched, lines(frame))
        print(f"| {reason} | {count:,} | {len(found) / count:.1%} | {right:.1%} | {baseline:.1%} |")


if __name__ == "__main__":
    main()

"""The default assignment and the paper's classifiers against the gates at Ushant.

`python -m benchmarks.waterway_accuracy [--epochs N] [--max-trips N]` learns from one half of the
passages and scores the other half's lane trips. ResNet50 takes minutes.
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.harness import reference
from benchmarks.ushant_gates import BBOX, LANES, gate_truth, halves
from wakeline import RouteMap, WaterwayClassifier, learn_routes, read
from wakeline.routes.waterways.model import NETWORKS
from wakeline.tracks.arrays import Tracks


def ushant() -> tuple[pl.DataFrame, RouteMap, Tracks]:
    """One half's positions, the routes learned from them, and the other half's trips."""
    learned_from, unseen = halves(pl.read_parquet(reference("ushant.parquet")))
    route_map = learn_routes(learned_from, bbox=BBOX)
    return learned_from, route_map, Tracks.concat(list(read(unseen).map(route_map.trips)))


def print_row(method: str, routes: np.ndarray, truth: np.ndarray) -> None:
    """A lane's route is the one that most of its trips are given."""
    right = sum(np.unique(routes[truth == lane], return_counts=True)[1].max() for lane in LANES)
    print(f"| {method} | {right:,} of {len(truth):,} | {right / len(truth):.2%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--max-trips", type=int)
    budget = vars(parser.parse_args())
    learned_from, route_map, trips = ushant()
    truth = gate_truth(trips)
    in_lane = np.isin(truth, list(LANES))
    trips, truth = trips.take(in_lane), truth[in_lane]
    print("| Method | Lane trips on the right route | Share |\n|---|---|---|")
    matched = route_map.match(trips).route
    print_row("default", matched, truth)
    for network in reversed(NETWORKS):
        classifier = WaterwayClassifier(network, **budget).fit(learned_from, route_map)
        routes = np.array(classifier.predict_trips(trips))
        print_row(f"{network} alone", routes, truth)
        print_row(f"{network} in `assign --model`", np.where(matched < 0, "", routes), truth)


if __name__ == "__main__":
    main()

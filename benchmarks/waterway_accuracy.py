"""The default assignment and the paper's classifiers against the gates at Ushant.

`python -m benchmarks.waterway_accuracy [NETWORK ...] [--epochs N] [--max-trips N]` learns from one
half of the passages and scores the other half's lane trips. ResNet50 takes minutes.
"""

import argparse

import numpy as np
import polars as pl

from benchmarks.harness import reference
from benchmarks.ushant_gates import BBOX, LANES, gate_truth, halves
from wakeline import RouteMap, WaterwayClassifier, learn_routes, read
from wakeline.routes.waterways.model import NETWORKS
from wakeline.tracks.arrays import Tracks

NO_ROUTE = ""


def ushant() -> tuple[pl.DataFrame, RouteMap, Tracks]:
    """One half's positions, the routes learned from them, and the other half's trips."""
    learned_from, unseen = halves(pl.read_parquet(reference("ushant.parquet")))
    route_map = learn_routes(learned_from, bbox=BBOX)
    return learned_from, route_map, trips_of(unseen, route_map)


def trips_of(positions: pl.DataFrame, route_map: RouteMap) -> Tracks:
    parts = read(positions).map(lambda fleet: fleet.trips_in(route_map.area)[0])
    return Tracks.concat(list(parts))


def matched_ids(route_map: RouteMap, trips: Tracks) -> np.ndarray:
    return np.array([*route_map.ids, NO_ROUTE])[route_map.match(trips).route]


def lane_routes(routes: np.ndarray, truth: np.ndarray) -> dict[str, str]:
    """The route that most of each lane's trips have, unless none does or both lanes share it."""
    commonest = {}
    for lane in LANES:
        ids, counts = np.unique(routes[(truth == lane) & (routes != NO_ROUTE)], return_counts=True)
        if len(ids):
            commonest[lane] = str(ids[counts.argmax()])
    return commonest if len(set(commonest.values())) == len(commonest) else {}


def count_right(routes: np.ndarray, truth: np.ndarray, expected: dict[str, str]) -> int:
    return sum(np.sum((truth == lane) & (routes == route)) for lane, route in expected.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("networks", nargs="*", default=NETWORKS[::-1])
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--max-trips", type=int)
    budget = vars(parser.parse_args())
    networks = budget.pop("networks")
    learned_from, route_map, trips = ushant()
    # Settled on the half that is learned from, so that no method's answers define what is right.
    known = trips_of(learned_from, route_map)
    expected = lane_routes(matched_ids(route_map, known), gate_truth(known))
    truth = gate_truth(trips)
    in_lane = np.isin(truth, list(LANES))
    trips, truth = trips.take(in_lane), truth[in_lane]

    def print_row(method: str, routes: np.ndarray) -> None:
        right = count_right(routes, truth, expected)
        print(f"| {method} | {right:,} of {len(truth):,} | {right / len(truth):.2%} |", flush=True)

    print("| Method | Lane trips on the right route | Share |\n|---|---|---|")
    matched = matched_ids(route_map, trips)
    print_row("default", matched)
    for network in networks:
        classifier = WaterwayClassifier(network, **budget).fit(learned_from, route_map)
        routes = np.array(classifier.predict_trips(trips))
        print_row(f"{network} alone", routes)
        print_row(f"{network} in `assign --model`", np.where(matched == NO_ROUTE, NO_ROUTE, routes))


if __name__ == "__main__":
    main()

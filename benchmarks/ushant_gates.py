"""Which lane of the Ushant separation scheme a trip sailed, judged by gates across the lanes.

`python -m benchmarks.ushant_gates` prints how the learned routes agree with them.

The truth depends on no route map. Each lane is two straight legs, read from a plot of the
raw positions, and has the scheme's width of five nautical miles.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from benchmarks.harness import reference
from wakeline import learn_routes
from wakeline.geo.projection import LocalProjection
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.traffic import opened

BBOX = (-6.3, 48.65, -4.7, 49.3)
LANES = {
    "north-east": [(-5.754, 48.600), (-5.616, 48.773), (-4.600, 49.160)],
    "south-west": [(-4.600, 49.355), (-5.795, 48.899), (-6.036, 48.600)],
}
HALF_WIDTH = 2.5 * 1852
GATE_SPACING = 2 * 1852

_FLAT = LocalProjection(-5.5, 49.0)


def halves(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Alternate passages of the Ushant file: one half to learn from, one to measure on."""
    odd = pl.col("MMSI").rank("dense") % 2 == 1
    return frame.filter(odd), frame.filter(~odd)


def gate_truth(trips: Tracks, fewest_gates: int = 2) -> np.ndarray:
    """For each trip: a lane's name, "none" if no fix lies in a lane, or else "unclear".

    A lane trip passes `fewest_gates` of the lane's gates in its direction, and none against it.
    The unclear ones cross a lane, fish in it or are too short to tell.
    """
    points, trip = np.column_stack(_FLAT.to_metres(trips.lon, trips.lat)), trips.track_of_point
    truth = np.full(len(trips), "none", dtype=object)
    passed = {}
    for lane, corners in LANES.items():
        gates = np.zeros((2, len(trips)))
        for start, end in pairwise(np.column_stack(_FLAT.to_metres(*np.transpose(corners)))):
            length = np.linalg.norm(end - start)
            east, north = (end - start) / length
            along, across = ((points - start) @ [[east, north], [north, -east]]).T
            off_axis = np.hypot(across, along - along.clip(0, length))
            truth[trip[off_axis <= HALF_WIDTH]] = "unclear"
            for gate in np.arange(GATE_SPACING / 2, length, GATE_SPACING):
                leg = np.flatnonzero((np.diff(along > gate)) & (np.diff(trip) == 0))
                share = (gate - along[leg]) / (along[leg + 1] - along[leg])
                leg = leg[abs(across[leg] + share * (across[leg + 1] - across[leg])) <= HALF_WIDTH]
                np.add.at(gates, ((along[leg] > gate).astype(int), trip[leg]), 1)
        passed[lane] = (gates[0] >= fewest_gates) & (gates[1] == 0)
    for lane, sailed in passed.items():
        truth[sailed] = lane
    return truth.astype(str)


@dataclass(frozen=True)
class Agreement:
    trips: dict[str, int]  # by their truth
    routes_in_lane: dict[str, int]  # routes that mostly hold that lane's trips
    on_own_route: dict[str, float]  # the share of a lane's trips on its main route
    outsiders_on_a_lane: float


def learn_and_match(frame: pl.DataFrame, swap: bool = False) -> tuple[Tracks, np.ndarray]:
    """Learn from one half of the Ushant file with nothing set but the box; match the other."""
    learning, unseen = halves(frame)[:: -1 if swap else 1]
    route_map = learn_routes(learning, bbox=BBOX)
    with opened(unseen) as traffic:
        trips = Tracks.concat(list(traffic.map(lambda fleet: fleet.trips_in(route_map.area)[0])))
    return trips, route_map.match(trips).route


def agreement(truth: np.ndarray, route: np.ndarray) -> Agreement:
    """A lane trip without a route counts as wrong."""
    size = max(route.max() + 1, 1)
    held = {lane: np.bincount(route[(truth == lane) & (route >= 0)], None, size) for lane in LANES}
    total = np.bincount(route[route >= 0], minlength=size)
    return Agreement(
        {str(name): int(np.sum(truth == name)) for name in np.unique(truth)},
        {lane: int(np.sum(2 * held[lane] > total)) for lane in LANES},
        {lane: float(held[lane].max() / np.sum(truth == lane)) for lane in LANES},
        float(np.isin(route[truth == "none"], [each.argmax() for each in held.values()]).mean()),
    )


if __name__ == "__main__":
    ushant = pl.read_parquet(reference("ushant.parquet"))
    for swap in (False, True):
        trips, route = learn_and_match(ushant, swap)
        for gates in (5, 2, 1):
            result = agreement(gate_truth(trips, gates), route)
            print(f"halves swapped: {swap}; gates to pass: {gates};", result)

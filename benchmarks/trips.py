"""`python -m benchmarks.trips` prints how many trips one passage of Ushant is cut into.

Each id in the file is one passage. The file also holds ferries and fishing boats inshore, which
really stop, so the figure is given for the passages of the lanes too.
"""

import numpy as np
import polars as pl

from benchmarks.harness import reference
from benchmarks.ushant_gates import BBOX, LANES, gate_truth
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import opened


def _passages(fleet: Fleet) -> pl.DataFrame:
    """Lanes are judged on whole tracks, so that the trips have no say in it."""
    vessels, tracks = len(fleet.vessels), fleet.tracks
    in_lane = np.isin(gate_truth(tracks), list(LANES))
    return pl.DataFrame(
        {
            "trips": np.bincount(fleet.trips.vessel, minlength=vessels),
            "lane": np.bincount(tracks.vessel[in_lane], minlength=vessels) > 0,
        }
    )


def main() -> None:
    print("| Read | Passages | Number | Without a trip | Trips for each of the others |")
    print("|---|---|---|---|---|")
    for name, bbox in (("The whole file", None), ("The lanes' box", BBOX)):
        with opened(reference("ushant.parquet"), bbox=bbox) as traffic:
            passages = pl.concat(traffic.map(_passages))
        for which, chosen in (("Along a lane", passages.filter("lane")), ("All", passages)):
            trips = chosen["trips"]
            print(
                f"| {name} | {which} | {len(trips):,} | {(trips == 0).sum():,} "
                f"| {trips.filter(trips > 0).mean():.2f} |"
            )


if __name__ == "__main__":
    main()

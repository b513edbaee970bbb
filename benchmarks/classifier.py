"""Classifying: the whole command, starting up, and the model beside the paper's network."""

from collections.abc import Iterator
from functools import partial

from benchmarks import duckdb_windows
from benchmarks.harness import Comparison, compare, python, scratch, timed, wakeline
from benchmarks.inputs import day_csv, one_ship_csv, part_csv
from wakeline import classify, read


def run() -> Iterator[Comparison]:
    output, windows = scratch("types.parquet"), scratch("peer-windows.parquet")
    for name, path in (("US day", day_csv()), ("500,000 rows", part_csv(500_000))):
        yield compare(
            f"CSV to a type for every vessel, {name} (command)",
            wakeline("classify", path, "-o", output),
            "DuckDB, windows only",
            python(duckdb_windows.__file__, path, windows),
        )
        yield compare(
            f"CSV to a type for every vessel, {name} (API)",
            partial(classify, path),
            "DuckDB, windows only",
            partial(duckdb_windows.write_windows, path, windows),
        )
    helping, one_ship = timed(wakeline("--help"), wakeline("classify", one_ship_csv()))
    yield Comparison("`wakeline --help`", helping)
    yield Comparison("Classify a one-ship file (command)", one_ship)
    yield against_the_plain_network()


def against_the_plain_network() -> Comparison:
    """Ours cuts the windows and computes their features; the network is handed its inputs."""
    from benchmarks.plain_network import PlainNetwork
    from wakeline.tracks.arrays import Tracks
    from wakeline.tracks.cut import WINDOWS
    from wakeline.vessels.networks import PAPER_NETWORK, build_network
    from wakeline.vessels.networks.inputs import Scaling

    traffic = read(day_csv())
    windows = Tracks.concat(list(traffic.map(lambda fleet: fleet.cut(WINDOWS))))
    network = PlainNetwork(build_network(PAPER_NETWORK, 8))
    return compare(
        f"Classify {len(windows):,} windows, features included",
        partial(classify, traffic, per="window", min_points=15),
        "The paper's network in plain PyTorch",
        partial(network.predict, *Scaling.of(windows).inputs(windows)),
        runs=1,
    )

"""Learning and assigning routes, from Parquet files."""

from collections.abc import Iterator

from benchmarks.harness import Comparison, reference, timed
from benchmarks.ushant_gates import BBOX
from wakeline import assign_routes, learn_routes

INPUTS = {
    "New York week": ("new-york-2020-12-week.parquet", {}),
    "Ushant lanes": ("ushant.parquet", {"bbox": BBOX}),
    "all Ushant": ("ushant.parquet", {}),
    "US day": ("us-2020-01-01.parquet", {}),
}


def run() -> Iterator[Comparison]:
    for title, (name, reading) in INPUTS.items():
        yield from _learn_and_assign(title, reference(name), reading)


def _learn_and_assign(title, path, reading) -> Iterator[Comparison]:
    maps, tables = [], []
    learning, assigning = timed(
        lambda: maps.append(learn_routes(path, **reading)),
        lambda: tables.append(assign_routes(path, maps[-1])),
        runs=2,
    )
    yield Comparison(f"Learn routes, {title}", learning, note=f"{len(maps[0].routes):,} routes")
    note = f"{tables[0]['route'].count():,} of {len(tables[0]):,} trips on a route"
    yield Comparison(f"Assign routes, {title}", assigning, note=note)

"""Files as users download them: packed, at full rate, or one for every few ships."""

import resource
from collections.abc import Iterator
from statistics import median

from benchmarks.harness import Comparison, Work, compare, scratch, wakeline
from benchmarks.inputs import danish_csv, day_csv, small_files, zipped, zstandard
from benchmarks.windows import OURS, commands


def run() -> Iterator[Comparison]:
    day, danish = day_csv(), danish_csv()
    yield commands("The day as zstd to windows", zstandard(day), zstandard(day))
    yield commands("Danish layout at full rate to windows", danish, danish, "danish")
    for name, path in (("The day", day), ("Danish layout", danish)):
        packed, plain = (wakeline("tracks", each, "-o", OURS) for each in (zipped(path), path))
        yield compare(f"{name} as zip to windows", packed, "Wakeline, unpacked", plain, runs=3)
    works = [wakeline("clean", x, "-o", scratch("table.parquet")) for x in (small_files(5000), day)]
    many, one = map(median, zip(*(map(cpu_seconds, works) for _ in range(3)), strict=True))
    yield Comparison("`clean` of the day in 5,000 files, CPU time", many, "One file", one)


def cpu_seconds(process: Work) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

"""Every command on 17 days, 86 million rows, beside one day. Needs 16 GB of disk."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Comparison, scratch
from benchmarks.inputs import shifted_days

DAYS = 17
MAP = scratch("scale.routes")
COMMANDS = {
    "clean": ("-o", scratch("scale.parquet")),
    "tracks": ("-o", scratch("scale.parquet")),
    "classify": ("-o", scratch("scale.parquet")),
    "stops": ("-o", scratch("scale.parquet")),
    "count": ("--grid", "1000", "-o", scratch("scale.parquet")),
    "routes learn": ("-o", MAP),
    "anomalies": ("--routes", scratch("one-day.routes"), "-o", scratch("scale.parquet")),
    "report": ("-o", scratch("scale.html")),
    "train": ("-o", scratch("scale.model")),
}
# A small parent, because a child's peak memory starts from that of the process that forked it.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024e-9)
"""


def measured(*words: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of one command, on Linux."""
    command = [sys.executable, "-c", WATCHER, Path(sys.executable).with_name("wakeline"), *words]
    seconds, gigabytes = map(float, subprocess.check_output(command).split())
    return seconds, gigabytes


def run() -> Iterator[Comparison]:
    days = shifted_days(DAYS)
    measured("routes", "learn", days / "00.csv", "-o", scratch("one-day.routes"))
    for name, options in COMMANDS.items():
        words = *name.split(), *options, "--work-dir", scratch("parts")
        (one, small), (many, large) = (measured(*words, path) for path in (days / "00.csv", days))
        note = f"{large:.1f} GB; one day {one:.3g} s and {small:.1f} GB"
        yield Comparison(f"`{name}`, 86 million rows", many, f"{DAYS} x one day", DAYS * one, note)

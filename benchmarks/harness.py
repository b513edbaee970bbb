"""Timing two pieces of work side by side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

Work = Callable[[], object]


@dataclass(frozen=True)
class Comparison:
    """One row of the benchmark table, in seconds."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""

    def row(self) -> str:
        theirs = ratio = ""
        if self.theirs is not None:
            theirs, ratio = f"{self.theirs:.3g} s", f"{self.theirs / self.ours:,.2f}"
        return (
            f"| {self.work} | {self.ours:.3g} s | {self.peer} | {theirs} | {ratio} | {self.note} |"
        )


HEADER = "| Work | Wakeline | Peer | Its time | Times as fast | Note |\n|---|---|---|---|---|---|"


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timed(*works: Work, runs: int = 5) -> list[float]:
    """The median time of each, after a warm-up. They take turns, so that noise hits all alike."""
    rounds = [[seconds(work) for work in works] for _ in range(runs + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def compare(work: str, ours: Work, peer: str, theirs: Work, runs: int = 5) -> Comparison:
    our_time, their_time = timed(ours, theirs, runs=runs)
    return Comparison(work, our_time, peer, their_time)


def python(*arguments: object) -> Work:
    """Work that is a whole Python process."""
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True)


def wakeline(*arguments: object) -> Work:
    """Work that is a whole `wakeline` command."""
    return python(Path(sys.executable).with_name("wakeline"), *arguments)


def reference(name: str) -> Path:
    """A file in the `data` folder of the reference data."""
    if "WAKELINE_REFERENCE_DATA" not in os.environ:
        sys.exit(f"Set WAKELINE_REFERENCE_DATA to the folder that holds data/{name}.")
    return Path(os.environ["WAKELINE_REFERENCE_DATA"], "data", name)


def scratch(name: str) -> Path:
    """A path for generated inputs and outputs, kept between runs."""
    folder = Path(os.environ.get("WAKELINE_BENCHMARK_DIR", "build/benchmarks"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name

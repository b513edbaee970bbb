"""Reading the input into runs: here, or file by file on a cluster's workers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wakeline.ais.inputs import Entry, Inputs
from wakeline.ais.options import Selection
from wakeline.ais.reader import Reader
from wakeline.ais.tally import Tally
from wakeline.errors import WakelineError
from wakeline.store.cluster import Cluster
from wakeline.store.runs import Run, RunWriter
from wakeline.store.scratch import Scratch

_MOST_PASSES = 6  # the draft; then the bundles, the clock, the order of dates and the units
SHARE_BYTES = 64 * 2**20  # of files for one worker to read at a time


def read_runs(
    inputs: Inputs, selection: Selection, tally: Tally, scratch: Scratch, cluster: Cluster | None
) -> tuple[Reader, list[Run]]:
    """Again, should the whole input give another layout than its first rows did."""
    for _ in range(_MOST_PASSES):
        if cluster is None:
            reader = Reader(inputs.entries, selection)
            runs = _runs(reader, RunWriter(partial(_run_path, scratch), reader.register.order))
        else:
            reader, runs = _on_cluster(inputs.entries, selection, tally, scratch, cluster)
        if reader.finish(inputs, tally):
            return reader, runs
    raise WakelineError(f"{inputs.name} fits no one layout; name its columns with --column.")


def _runs(reader: Reader, writer: RunWriter) -> list[Run]:
    for positions in reader.positions():
        writer.add(positions)
    return writer.finish()


def _run_path(scratch: Scratch, number: int) -> Path:
    return scratch.path(f"run-{number}")


def _on_cluster(
    entries: Sequence[Entry], selection: Selection, tally: Tally, scratch: Scratch, cluster: Cluster
) -> tuple[Reader, list[Run]]:
    shares = [(scratch.path(f"run-{n}"), share) for n, share in enumerate(_shares(entries))]
    visible = cluster.map(partial(_read_if_visible, selection), (_seen(*each) for each in shares))
    whole, runs = Reader([], selection), []
    for (stem, share), result in zip(shares, visible, strict=True):
        if result is None and share[0].paths:
            tally.note("The workers cannot see all the input files, so some are read here.")
        reader, own = result or _read_share(selection, stem, share)
        numbers = whole.absorb(reader, share)
        runs += [replace(run, vessels=numbers[run.vessels]) for run in own]
    return whole, runs


def _shares(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    """Cleaned files among raw ones must be read with them, to see whether they add anything."""
    if len({entry.steps_from_source for entry in entries}) > 1:
        yield entries
        return
    share, size = list[Entry](), 0
    for entry in entries:
        share.append(entry)
        size += sum(path.stat().st_size for path in entry.paths if path.is_file())
        if size >= SHARE_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _seen(stem: Path, share: Sequence[Entry]) -> tuple[Path, Sequence[Entry], dict[Path, int]]:
    """With the files as this machine sees them. Frames are not sent."""
    if not all(entry.paths for entry in share):
        return stem, [], {}
    paths = {path.absolute() for entry in share for path in entry.paths if path.is_file()}
    return stem, share, {path: path.stat().st_size for path in paths}


def _read_if_visible(
    selection: Selection, task: tuple[Path, Sequence[Entry], dict[Path, int]]
) -> tuple[Reader, list[Run]] | None:
    stem, share, sizes = task
    visible = all(path.is_file() and path.stat().st_size == size for path, size in sizes.items())
    return _read_share(selection, stem, share) if share and visible else None


def _read_share(
    selection: Selection, stem: Path, share: Sequence[Entry]
) -> tuple[Reader, list[Run]]:
    reader = Reader(share, selection)
    writer = RunWriter(lambda number: Path(f"{stem}-{number}"), reader.register.order, spill=True)
    return reader, _runs(reader, writer)

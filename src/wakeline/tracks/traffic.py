"""Positions of any size, read once and then worked on part by part."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

from wakeline.ais.formats.cleaned import Cleaned
from wakeline.ais.inputs import Input, Inputs
from wakeline.ais.options import Hints, Options, Selection
from wakeline.ais.paths import find_paths
from wakeline.ais.tally import Step, Tally
from wakeline.atomic import check_not_among
from wakeline.errors import WakelineError
from wakeline.store.cluster import Cluster
from wakeline.store.parts import Part, partition
from wakeline.store.scratch import Scratch
from wakeline.threads import map_on_threads
from wakeline.tracks.clean import MAX_SPEED, clean_rows
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.stored import CleanedPart, KeptFleet

type AnyPart = Part | CleanedPart | KeptFleet | Fleet
type Source = Input | Traffic

progress = logging.getLogger("wakeline.progress")

KEPT_ROWS = 12_000_000  # that stay in memory between passes, with their stops and trips
# Options that only leave out what is not needed.
_SAVINGS = ("particulars", "voyage_data", "single_pass")
# Those that a cleaned file can be read under as it is.
_NEUTRAL = (*_SAVINGS, "work_dir", "scheduler", "jump_speed")


class Reading(Options, total=False):
    """The keywords of every function that reads positions."""

    jump_speed: float | None
    work_dir: str | os.PathLike[str] | None
    scheduler: str | None
    single_pass: bool  # the cleaned parts need not be kept for another question


@dataclass(frozen=True)
class _Outcome[Result]:
    result: Result
    steps: dict[str, Step]
    cleaning: Step
    kept: Fleet | KeptFleet | None  # to use in the next pass


class Traffic:
    """Input that has been read. Any function that takes files takes this too, without rereading."""

    def __init__(self, source: Input, reading: Reading) -> None:
        if unknown := reading.keys() - Reading.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        hints, selection = Hints.of(reading), Selection.of(reading)
        self.jump_speed = MAX_SPEED if (given := reading.get("jump_speed")) is None else given
        if not self.jump_speed > 0:
            raise WakelineError(f"--jump-speed must be above zero, not {given}.")
        self.selection, self.tally = selection, Tally()
        self._cleaned, self._single_pass = False, bool(reading.get("single_pass"))
        with ExitStack() as stack:
            self._scratch = scratch = Scratch(reading.get("work_dir"))
            stack.callback(scratch.close)
            self._cluster = Cluster(address) if (address := reading.get("scheduler")) else None
            if self._cluster:
                stack.callback(self._cluster.close)
            self._parts: list[AnyPart] = [*self._cleaned_parts(source, reading)]
            if not self._parts:
                inputs = Inputs(source, hints, self.tally, scratch.path)
                self._parts += partition(inputs, selection, self.tally, scratch, self._cluster)
            self._resources = stack.pop_all()
        self.rows = self.tally.kept  # before cleaning

    def map[Result](self, function: Callable[[Fleet], Result]) -> Iterator[Result]:
        """Apply a function to each part's fleet, in id order, on threads or on the cluster."""
        if not self._parts:
            raise WakelineError("This traffic has been closed; read the files again.")
        run = self._cluster.map if self._cluster else map_on_threads
        tasks = ((part, self._keeping(number, part)) for number, part in enumerate(self._parts))
        clean = partial(clean_rows, max_speed=self.jump_speed)
        steps: dict[str, Step] = {}
        cleaning = Step()
        for number, outcome in enumerate(run(partial(_work_on, function, clean), tasks)):
            progress.info("Part %d of %d", number + 1, len(self._parts))
            cleaning += outcome.cleaning
            for name, step in outcome.steps.items():
                steps[name] = steps.get(name, Step()) + step
            if outcome.kept is not None:
                self._parts[number] = outcome.kept
            yield outcome.result
        self.tally.steps |= steps
        if not self._cleaned:
            self.tally.kept, self._cleaned = cleaning.kept, True
            self.tally.dropped += cleaning.dropped
            if not self._single_pass:
                self._scratch.remove("run-*")

    def check_not_read(self, output: str | os.PathLike[str]) -> None:
        check_not_among(output, self.tally.paths)

    def _cleaned_parts(self, source: Input, reading: Reading) -> list[CleanedPart]:
        """If the source is one cleaned file, and nothing in it is to be filtered or reread."""
        items: list[Any] = [*source] if isinstance(source, list | tuple) else [source]
        if len(items) != 1 or not isinstance(items[0], str | os.PathLike):
            return []
        path, *others = find_paths(items)
        if others or any(value is not None for k, value in reading.items() if k not in _NEUTRAL):
            return []
        cleaned = Cleaned.at(path) if path.is_file() else None
        if cleaned is None or reading.get("jump_speed") not in (None, cleaned.jump_speed):
            return []
        if self._cluster and not all(self._cluster.map(Path.is_file, [path.absolute()])):
            return []
        self.tally.read = self.tally.kept = int(cleaned.vessels["rows"].sum())
        self.tally.paths, self.tally.derived = {path}, cleaned.derived
        self.jump_speed = cleaned.jump_speed
        return CleanedPart.split(path, cleaned, voyage_data=reading.get("voyage_data", True))

    def _keeping(self, number: int, part: AnyPart) -> Path | bool:
        """Whether to keep a part's fleet for the next pass; a path if that is to be on disk."""
        if self._single_pass or isinstance(part, Fleet | KeptFleet):
            return False
        if self.rows <= KEPT_ROWS and not self._cluster:
            return True
        return isinstance(part, Part) and self._scratch.path(f"fleet-{number}")

    def close(self) -> None:
        """Free the memory, or remove the partitions from disk."""
        self._parts = []
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def read(source: Input, **reading: Unpack[Reading]) -> Traffic:
    """Read files, folders, globs or frames once, to ask several questions of them.

    The result's `tally` says what was read and dropped.
    """
    return Traffic(source, reading)


@contextmanager
def opened(source: Source, **reading: Unpack[Reading]) -> Iterator[Traffic]:
    """The source as traffic, which is closed afterwards only if it was read here."""
    if not isinstance(source, Traffic):
        reading.setdefault("voyage_data", False)
        with read(source, **reading) as traffic:
            yield traffic
    elif given := [k for k, value in reading.items() if value is not None and k not in _SAVINGS]:
        raise WakelineError(f"This traffic is already read; give {given[0]} to `read` instead.")
    else:
        yield source


def _work_on[Result](
    function: Callable[[Fleet], Result],
    clean: Callable[..., Fleet],
    task: tuple[AnyPart, Path | bool],
) -> _Outcome[Result]:
    part, keeping = task
    if isinstance(part, Part):
        fleet = clean(part.load(), part.vessels, part.voyages)
    else:
        fleet = replace(part, steps={}) if isinstance(part, Fleet) else part.load()
    result = function(fleet)
    kept = KeptFleet.of(fleet, keeping) if isinstance(keeping, Path) else fleet if keeping else None
    return _Outcome(result, fleet.steps, fleet.cleaning, kept)

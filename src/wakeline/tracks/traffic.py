"""Positions of any size, read once and then worked on part by part."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, Self, TypeAlias, TypeVar, Unpack

from wakeline.ais.inputs import Input
from wakeline.ais.options import Hints, Options, Selection
from wakeline.ais.tally import Step, Tally
from wakeline.errors import WakelineError
from wakeline.store.cluster import Cluster
from wakeline.store.parts import Part, partition
from wakeline.store.scratch import Scratch
from wakeline.threads import map_on_threads
from wakeline.tracks.clean import MAX_SPEED, clean_rows
from wakeline.tracks.fleet import Fleet

Result = TypeVar("Result")
Source: TypeAlias = "Input | Traffic"

progress = logging.getLogger("wakeline.progress")

_SAVINGS = (
    "particulars",
    "voyage_data",
    "single_pass",
)  # options that only leave out what is not needed


class Reading(Options, total=False):
    """The keywords of every function that reads positions."""

    jump_speed: float | None
    work_dir: str | os.PathLike[str] | None
    scheduler: str | None
    single_pass: bool  # the cleaned parts need not be kept for another question


@dataclass(frozen=True)
class _Outcome(Generic[Result]):
    result: Result
    steps: dict[str, Step]
    cleaning: Step
    fleet: Fleet | None  # to use again, if the part was in memory


class Traffic:
    """Input that has been read. Any function that takes files takes this too, without rereading."""

    def __init__(self, source: Input, reading: Reading) -> None:
        if unknown := reading.keys() - Reading.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        hints, selection = Hints.of(reading), Selection.of(reading)
        self._jump_speed = MAX_SPEED if (given := reading.get("jump_speed")) is None else given
        if not self._jump_speed > 0:
            raise WakelineError(f"--jump-speed must be above zero, not {given}.")
        self.selection, self.tally = selection, Tally()
        self._cleaned = False
        with ExitStack() as stack:
            scratch = Scratch(reading.get("work_dir"))
            stack.callback(scratch.close)
            self._cluster = Cluster(address) if (address := reading.get("scheduler")) else None
            if self._cluster:
                stack.callback(self._cluster.close)
            parts = partition(source, hints, selection, self.tally, scratch, bool(self._cluster))
            self._resources = stack.pop_all()
        self._parts: list[Part | Fleet] = list(parts)
        self.rows = self.tally.kept  # before cleaning

    def map(self, function: Callable[[Fleet], Result]) -> Iterator[Result]:
        """Apply a function to each part's fleet, in id order, on threads or on the cluster."""
        if not self._parts:
            raise WakelineError("This traffic has been closed; read the files again.")
        run = self._cluster.map if self._cluster else map_on_threads
        work = partial(_work_on, function, self._jump_speed)
        steps: dict[str, Step] = {}
        cleaning = Step()
        for number, outcome in enumerate(run(work, self._parts)):
            progress.info("Part %d of %d", number + 1, len(self._parts))
            cleaning += outcome.cleaning
            for name, step in outcome.steps.items():
                steps[name] = steps.get(name, Step()) + step
            if outcome.fleet is not None:
                self._parts[number] = outcome.fleet
            yield outcome.result
        self.tally.steps |= steps
        if not self._cleaned:
            self.tally.kept, self._cleaned = cleaning.kept, True
            self.tally.dropped += cleaning.dropped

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


def _work_on(
    function: Callable[[Fleet], Result], jump_speed: float, part: Part | Fleet
) -> _Outcome[Result]:
    if isinstance(part, Fleet):
        fleet, keep = replace(part, steps={}), False
    else:
        fleet, keep = (
            clean_rows(part.load(), part.vessels, part.voyages, jump_speed),
            part.in_memory,
        )
    return _Outcome(function(fleet), fleet.steps, fleet.cleaning, fleet if keep else None)

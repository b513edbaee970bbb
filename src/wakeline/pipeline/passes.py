"""Several questions answered in one pass over the traffic."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Traffic


class Collector[Result]:
    """Keeps what `of_fleet` says of each part. A subclass may keep a running total instead.

    Only `of_fleet` goes to the workers, so it must pickle and must not be a method of this.
    """

    def __init__(self, of_fleet: Callable[[Fleet], Result]) -> None:
        self.of_fleet = of_fleet
        self.parts: list[Result] = []

    def add(self, part: Result) -> None:
        self.parts.append(part)


def one_pass[Result](
    traffic: Traffic, function: Callable[[Fleet], Result], *also: Collector[Any]
) -> Iterator[Result]:
    """`traffic.map(function)`, which feeds the collectors as it goes."""
    functions = [function, *(collector.of_fleet for collector in also)]
    for result, *others in traffic.map(partial(_apply_all, functions)):
        for collector, part in zip(also, others, strict=True):
            collector.add(part)
        yield result


def collect(traffic: Traffic, first: Collector[Any], *others: Collector[Any]) -> None:
    """Feed the collectors in one pass."""
    for part in one_pass(traffic, first.of_fleet, *others):
        first.add(part)


def _apply_all(functions: Sequence[Callable[[Fleet], Any]], fleet: Fleet) -> list[Any]:
    return [function(fleet) for function in functions]

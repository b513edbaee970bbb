"""What was read, what was dropped, and why."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

log = logging.getLogger("wakeline")


class DropReason(IntEnum):
    """What becomes of a row as it is read. Where several apply, the highest counts."""

    KEPT = 0
    OUTSIDE_AREA = 1
    OUTSIDE_PERIOD = 2
    NO_POSITION = 3
    BAD_POSITION = 4
    BAD_TIME = 5
    OTHER_VESSEL = 6
    STATIC_REPORT = 7
    BAD_ID = 8
    NOT_A_SHIP = 9
    HEADER = 10
    BLANK = 11  # not a row, so not counted


REASONS = {
    DropReason.OUTSIDE_AREA: "outside the area",
    DropReason.OUTSIDE_PERIOD: "outside the period",
    DropReason.NO_POSITION: "no position",
    DropReason.BAD_POSITION: "unreadable position",
    DropReason.BAD_TIME: "unreadable time",
    DropReason.OTHER_VESSEL: "vessel not asked for",
    DropReason.STATIC_REPORT: "static report",
    DropReason.BAD_ID: "invalid id",
    DropReason.NOT_A_SHIP: "not a ship",
    DropReason.HEADER: "repeated header",
}
OTHER_TYPE = "type not asked for"
RAGGED = "wrong number of fields"
MALFORMED = "malformed line"
BAD_CHECKSUM = "wrong checksum"
INCOMPLETE = "incomplete message"
OTHER_MESSAGE = "other kind of message"
NO_TIME = "no time"
ERROR_ANSWER = "error answer"

UNREADABLE = (
    *(
        REASONS[reason]
        for reason in (DropReason.BAD_POSITION, DropReason.BAD_TIME, DropReason.BAD_ID)
    ),
    *(RAGGED, MALFORMED, BAD_CHECKSUM, INCOMPLETE),
)


@dataclass
class Step:
    """What a step after cleaning, such as cutting windows, did with the clean positions."""

    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: Step) -> Step:
        return Step(self.kept + other.kept, self.dropped + other.dropped)


@dataclass
class Tally:
    """`read` equals `kept` plus the sum of `dropped`."""

    read: int = 0
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    steps: dict[str, Step] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    paths: set[Path] = field(default_factory=set)  # the files that the rows came from
    derived: tuple[str, ...] = ()  # of `sog` and `cog`, those that no table had

    def note(self, text: str) -> None:
        """Say something about the input, once."""
        if text not in self.notes:
            self.notes.append(text)
            log.warning(text)

    def lines(self) -> list[str]:
        lines = [f"Read {self.read:,} rows: kept {self.kept:,}{_losses(self.dropped)}."]
        for name, step in self.steps.items():
            lines.append(f"{name.capitalize()}: {step.kept:,} positions{_losses(step.dropped)}.")
        return lines


def by_reason(dropped: Counter[str]) -> str:
    """The counts in words, largest first."""
    ranked = sorted((+dropped).items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{reason}: {count:,}" for reason, count in ranked)


def _losses(dropped: Counter[str]) -> str:
    return f", dropped {dropped.total():,} ({by_reason(dropped)})" if dropped.total() else ""

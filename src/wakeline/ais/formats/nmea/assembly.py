"""From blocks of a log to whole, checked, time-stamped AIS messages."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.ais import tally
from wakeline.ais.formats.nmea import lines as kinds
from wakeline.ais.formats.nmea.lines import WIDEST, Bytes, Lines, TagSum, split_lines, windows
from wakeline.ais.formats.nmea.stamps import (
    HORIZON_LINES,
    Source,
    Stamps,
    pair_gatehouse,
    read_stamps,
)
from wakeline.compiled import Ints

_PATIENCE_LINES = 200  # from a message's first part to its last
_PATIENCE_SECONDS = 30
_RIVAL_LINES = 2  # first parts this close may well come from two senders
_RIVAL_SECONDS = 2

_PADDING = b"\n" * WIDEST
_STATION = re.compile(rb",([rb][^,]+)")  # in the US Coast Guard's suffix
_REASONS = {
    kinds.MALFORMED: tally.MALFORMED,
    kinds.WRONG_SUM: tally.BAD_CHECKSUM,
    kinds.GPS: tally.OTHER_MESSAGE,
    kinds.OTHER: tally.OTHER_MESSAGE,
}

# What the parts of one message share: station, then group, talker, count, id and channel.
_Key = tuple[int | bytes, tuple[int, bytes]]


@dataclass(frozen=True)
class Messages:
    """Payloads as places in `text`, with their times by each clock that any of them has."""

    text: Bytes
    starts: NDArray[Any]
    ends: NDArray[Any]
    bits: NDArray[Any]
    stamps: dict[Source, Stamps]
    skipped: Counter[str]  # lines and messages that are not among them, by reason


class _Draft(NamedTuple):
    """A message's parts so far."""

    payload: bytes
    parts: int
    line: int  # counted from the start of the log
    clock: int
    seconds: float
    contested: bool = False


class Assembler:
    """Fed a log block by block. Its messages do not depend on where the blocks are cut."""

    def __init__(
        self, sources: Collection[Source], worst_tag_sum: TagSum = TagSum.RIGHT, join: bool = True
    ) -> None:
        """Without `join`, a message's first part stands for it, which is quicker."""
        self._sources, self._worst_tag_sum, self._joins = sources, worst_tag_sum, join
        self.tag_sums = np.zeros(len(TagSum), np.int64)  # lines so far, by `TagSum`
        self.talkers: set[int] = set()
        # The latest lines are read again with the next block: some as background, and some that
        # wait because their time may yet follow.
        self._tail, self._tail_line, self._background = b"", 0, 0
        self._partners: Ints = np.empty(0, np.int64)
        self._drafts: dict[_Key, _Draft] = {}
        self._incomplete = 0

    def feed(self, block: bytes, wait: bool = True) -> Messages:
        """The messages that this block of whole lines settles; all so far, unless `wait`."""
        raw = b"".join((self._tail, block, _PADDING)).replace(b"\r", b"\n")
        text = np.frombuffer(raw, np.uint8)
        lines = split_lines(text, self._worst_tag_sum)
        begin = self._background
        end = max(begin, len(lines) - HORIZON_LINES * wait)
        partners = np.r_[self._partners, np.full(len(lines) - len(self._partners), -1)]
        if Source.GATEHOUSE in self._sources:
            pair_gatehouse(text, lines, partners)
        read = ((source, read_stamps(source, text, lines, partners)) for source in self._sources)
        stamps = {source: found for source, found in read if found is not None}
        messages = self._messages(raw, lines, stamps, begin, end)
        self._keep_tail(raw, lines, partners, end)
        return messages

    def finish(self, block: bytes = b"") -> Messages:
        """The rest, at the end of the log."""
        messages = self.feed(block, wait=False)
        messages.skipped.update([tally.INCOMPLETE] * len(self._drafts))
        self._drafts.clear()
        return messages

    def _messages(
        self, raw: bytes, lines: Lines, stamps: dict[Source, Stamps], begin: int, end: int
    ) -> Messages:
        text, due = np.frombuffer(raw, np.uint8), lines[begin:end]
        skipped = Counter[str]()
        for kind, count in enumerate(np.bincount(due["kind"]).tolist()):
            if kind in _REASONS:
                skipped[_REASONS[kind]] += count
        self.tag_sums += np.bincount(due["tag_sum"], minlength=len(TagSum))
        lasts = begin + np.flatnonzero(due["kind"] == kinds.AIS)
        talkers = windows(text, lines["body"][lasts], 2).view(np.uint16).ravel()
        self.talkers.update(np.flatnonzero(np.bincount(talkers)).tolist())

        firsts, starts, ends = lasts.copy(), lines["payload"][lasts], lines["payload_end"][lasts]
        whole = lines["parts" if self._joins else "part"][lasts] == 1
        parts = np.flatnonzero(~whole)
        if self._joins and (joined := self._join(raw, lines, stamps, lasts[parts])):
            numbers, heads, payloads = zip(*joined, strict=True)
            rows, sizes = parts[list(numbers)], np.array([len(payload) for payload in payloads])
            whole[rows], firsts[rows], ends[rows] = True, heads, len(raw) + sizes.cumsum()
            starts[rows] = ends[rows] - sizes
            text = np.frombuffer(b"".join((raw, *payloads, _PADDING)), np.uint8)
        firsts, lasts, starts, ends = firsts[whole], lasts[whole], starts[whole], ends[whole]

        overdue = self._tail_line + end - _PATIENCE_LINES
        for key in [key for key, draft in self._drafts.items() if draft.line < overdue]:
            del self._drafts[key]
            self._incomplete += 1
        skipped[tally.INCOMPLETE], self._incomplete = self._incomplete, 0
        times = {
            source: found.take(np.where(found.known[firsts], firsts, lasts))
            for source, found in stamps.items()
        }
        bits = 6 * (ends - starts) - lines["fill"][lasts]
        return Messages(text, starts, ends, bits, times, +skipped)

    def _join(
        self, raw: bytes, lines: Lines, stamps: dict[Source, Stamps], rows: Ints
    ) -> list[tuple[int, int, bytes]]:
        """For each message that these parts end: which does so, its first line, its payload."""
        clocks, times = np.full(len(rows), -1), np.full(len(rows), np.nan)
        for source in sorted(stamps.keys() - {Source.GPS}):  # that may tick only once a minute
            timed = stamps[source].known[rows] & (clocks < 0)
            clocks[timed], times[timed] = source, stamps[source].roughly(rows[timed])
        names = (
            "source",
            "group",
            "part",
            "parts",
            "body",
            "payload",
            "payload_end",
            "suffix",
            "end",
        )
        columns = [rows + self._tail_line, clocks, times, *(lines[name][rows] for name in names)]
        joined, drafts = [], self._drafts
        for number, fields in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
            line, clock, seconds, station, group, part, parts, body, start, end, *suffix = fields
            if not station and (found := _STATION.search(raw, *suffix)):
                station = found[1]
            key = station, (group, raw[body : body + 8] + raw[body + 9 : start])
            if part > 1 and not station and key not in drafts:
                # Some loggers name the station on the first part only.
                recent = (k for k, d in drafts.items() if line - d.line <= _PATIENCE_LINES)
                alike = [other for other in recent if other[1] == key[1]]
                key = alike[0] if len(alike) == 1 else key
            draft, payload = drafts.pop(key, None), raw[start:end]
            age = abs(seconds - draft.seconds) if draft and clock == draft.clock >= 0 else 0
            if draft and (line - draft.line > _PATIENCE_LINES or age > _PATIENCE_SECONDS):
                self._incomplete, draft = self._incomplete + 1, None
            if part == 1:
                rival = draft and line - draft.line <= _RIVAL_LINES and not age > _RIVAL_SECONDS
                contested = bool(draft and rival and draft.payload != payload)
                drafts[key] = _Draft(payload, 1, line, clock, seconds, contested)
                self._incomplete += draft is not None
            elif not draft or draft.contested or draft.parts + 1 != part:
                self._incomplete += 1
            elif part < parts:
                drafts[key] = draft._replace(payload=draft.payload + payload, parts=part)
            else:
                joined.append((number, draft.line - self._tail_line, draft.payload + payload))
        return joined

    def _keep_tail(self, raw: bytes, lines: Lines, partners: Ints, end: int) -> None:
        cut = max(end - HORIZON_LINES, 0)
        self._tail = raw[lines["start"][cut] : lines["end"][-1]] + b"\n" if len(lines) else b""
        self._tail_line, self._background = self._tail_line + cut, end - cut
        # A pair stands once either line is dealt with. Those before the cut are never looked up.
        rows, partners = np.arange(cut, len(lines)), partners[cut:]
        stands = (partners >= 0) & (np.minimum(rows, partners) < end)
        self._partners = np.where(stands, np.maximum(partners - cut, 0), -1)

"""What only the whole log shows: which of its clocks to go by, and whether it sums its tags."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from wakeline.ais.formats.nmea.assembly import Assembler, Messages
from wakeline.ais.formats.nmea.lines import TagSum
from wakeline.ais.formats.nmea.reports import senders, sort_messages
from wakeline.ais.formats.nmea.stamps import Source
from wakeline.compiled import Floats, Ints, Mask
from wakeline.errors import WakelineError

_SAME_SECONDS = 10  # two clocks on one sentence
_LAG_SECONDS = 60  # by which one source of a merged log may trail another
_SEAM_SECONDS = 900  # from one log to the next that is joined to it; less than any time zone
_ALL_BUT = 0.1  # the share of exceptions that a rule survives
_SAMPLE = 2_000  # comparisons that are all made; of later ones, every `_STRIDE`th
_STRIDE = 100
# rtl-ais counts 48,000 samples a second, and no ship reports twice in a second.
_COUNTER_STEP = 43_200
_BOAT_TALKERS = 2  # more is a network of stations, and a GPS among them is not the log's clock
_FEWEST_WRONG_SUMS = 3
_FEWEST_ZERO_SUMS = 10  # damage next to never gives *00, so this many are one logger's habit

_WORDS = {
    Source.TAG: "the tag blocks",
    Source.GATEHOUSE: "the Gatehouse lines",
    Source.SUFFIX: "the stamps after the sentences",
    Source.PREFIX: "the stamps before the sentences",
    Source.GPS: "the GPS's RMC and ZDA sentences",
}

Pair = frozenset[Source]


@dataclass(frozen=True)
class Habits:
    """How a log is to be read."""

    sources: tuple[Source, ...]  # clocks that agree, the surest first
    worst_tag_sum: TagSum
    dated: bool  # some of the times are dates, not epochs
    notes: tuple[str, ...]


def infer_habits(name: str, messages_of: Callable[[Assembler], Iterator[Messages]]) -> Habits:
    worst, notes = TagSum.RIGHT, []
    while True:
        assembler, evidence = Assembler(tuple(Source), worst, join=False), _Evidence()
        for messages in messages_of(assembler):
            evidence.add(messages)
        if worst == (worst := _worst_tag_sum(assembler.tag_sums)):
            break
        fault = "are written *00" if worst == TagSum.ZERO else "are wrong throughout"
        notes.append(f"{name}: the tag blocks' checksums {fault}, so those were not checked.")

    found, hint = evidence.sources(), ""
    if Source.SUFFIX in found and evidence.suffix_is_counter():
        found.remove(Source.SUFFIX)
        hint = " The number after each sentence is a receiver's sample counter, not a time."
    if Source.GPS in found and len(assembler.talkers) > _BOAT_TALKERS:
        found.remove(Source.GPS)
    positions = evidence.timed.total()
    # A log may begin or end without times, but stray ones among the rest are not its clock.
    if positions and (timed := evidence.coverage(found)) <= _ALL_BUT * evidence.stretch(found):
        raise WakelineError(
            f"{name}: {positions - timed:,} of {positions:,} position reports have no time.{hint} "
            "Time stamps are needed, as AIS carries no date; log them with tag blocks "
            "(\\c:) or an epoch after each sentence."
        )
    used = evidence.choose(found) if positions else (min(evidence.dated, default=Source.TAG),)
    unused = [source for source in found if source not in used]
    untimed = positions - evidence.coverage(used)
    if len(found) > 1 or untimed or used == (Source.GPS,):
        note = f"{name}: times are from {_listed(used)}" + ", which agree" * (len(used) > 1)
        if unused:
            note += f"; {_listed(unused)} are another clock and were not used"
        if untimed:
            note += f". Position reports without such a time: {untimed:,}"
        notes.append(f"{note}.")
    return Habits(used, worst, any(map(evidence.dated.get, used)), tuple(notes))


def _worst_tag_sum(counts: Ints) -> TagSum:
    _, right, zero, wrong = counts.tolist()
    if wrong >= _FEWEST_WRONG_SUMS and right <= _ALL_BUT * (right + zero + wrong):
        return TagSum.WRONG
    return TagSum.ZERO if zero > right or zero >= _FEWEST_ZERO_SUMS else TagSum.RIGHT


def _listed(sources: Sequence[Source]) -> str:
    *first, last = (_WORDS[source] for source in sources)
    return f"{', '.join(first)} and {last}" if first else last


@dataclass
class _Votes:
    seen: int = 0
    cast: int = 0
    against: int = 0

    def sample(self, rows: Ints) -> Ints:
        numbers = self.seen + np.arange(len(rows))
        self.seen += len(rows)
        return rows[(numbers < _SAMPLE) | (numbers % _STRIDE == 0)]

    def add(self, against: Mask) -> None:
        self.cast, self.against = self.cast + len(against), self.against + int(against.sum())


@dataclass
class _Evidence:
    """What the position reports show about the clocks, in bounded space."""

    timed: Counter[int] = field(default_factory=Counter)  # by their clocks, a bit for each
    dated: dict[Source, bool] = field(default_factory=dict)  # every clock met, on any message
    # Of sentences with both clocks, and of steps from a sentence with one to the next with the
    # other. If one clock is ahead, every second such step goes back in time.
    both: defaultdict[Pair, _Votes] = field(default_factory=lambda: defaultdict(_Votes))
    steps: defaultdict[Pair, _Votes] = field(default_factory=lambda: defaultdict(_Votes))
    seams: dict[Pair, float] = field(default_factory=dict)  # the latest such step, in seconds
    # By clock: its first time, and the numbers of the first and the last report that have it.
    starts: dict[Source, float] = field(default_factory=dict)
    reach: dict[Source, list[int]] = field(default_factory=dict)
    latest: tuple[int, float] = (-1, np.nan)  # the last timed report's surest clock, and its time
    suffixes: list[tuple[int, float]] = field(default_factory=list)  # sender and number

    def add(self, messages: Messages) -> None:
        rows = np.flatnonzero(sort_messages(messages)[1])
        known = {source: stamps.known[rows] for source, stamps in messages.stamps.items()}
        clocks, surest = np.zeros(len(rows), np.int64), np.full(len(rows), -1)
        for source in sorted(known, reverse=True):
            clocks += known[source] * (1 << source)
            surest[known[source]] = source
            if len(timed := np.flatnonzero(known[source])):
                stamps, numbers = messages.stamps[source], self.timed.total() + timed
                if source not in self.starts:
                    self.starts[source] = stamps.roughly(rows[timed[:1]])[0]
                self.reach[source] = [self.reach.get(source, numbers)[0], numbers[-1]]
        self.timed.update(dict(enumerate(np.bincount(clocks).tolist())))
        for source, stamps in messages.stamps.items():
            if stamps.known.any():
                dated = (stamps.known & np.isnan(stamps.seconds)).any()
                self.dated[source] = self.dated.get(source) or bool(dated)
        for a, b in combinations(known, 2):
            votes = self.both[Pair((a, b))]
            some = votes.sample(rows[known[a] & known[b]])
            apart = messages.stamps[a].roughly(some) - messages.stamps[b].roughly(some)
            votes.add(~(abs(apart) <= _SAME_SECONDS))
        self._add_steps(messages, rows[surest >= 0], surest[surest >= 0])
        if Source.SUFFIX in known:
            seconds = messages.stamps[Source.SUFFIX].seconds
            some = rows[~np.isnan(seconds[rows])][: _SAMPLE - len(self.suffixes)]
            self.suffixes += zip(senders(messages, some), seconds[some], strict=True)

    def _add_steps(self, messages: Messages, rows: Ints, clocks: Ints) -> None:
        if not len(rows):
            return
        before = np.r_[self.latest[0], clocks[:-1]]
        changes = np.flatnonzero((clocks != before) & (before >= 0))
        needed = np.zeros(len(rows), bool)
        needed[np.r_[changes, changes - 1, -1]] = True
        times: Floats = np.full(len(rows), np.nan)
        for source, stamps in messages.stamps.items():
            times[needed & (clocks == source)] = stamps.roughly(rows[needed & (clocks == source)])
        steps = np.diff(times, prepend=self.latest[1])[changes]
        self.latest = clocks[-1], times[-1]
        for a, b in combinations(Source, 2):
            between = np.isin(clocks[changes], (a, b)) & np.isin(before[changes], (a, b))
            if len(some := steps[between]):
                self.steps[Pair((a, b))].add(~(some >= -_LAG_SECONDS))
                self.seams[Pair((a, b))] = some[-1]

    def sources(self) -> list[Source]:
        return [source for source in Source if self.coverage((source,))]

    def stretch(self, sources: Sequence[Source]) -> int:
        """How many reports lie from the first to the last that has one of these clocks."""
        numbers = [number for source in sources for number in self.reach[source]]
        return max(numbers) - min(numbers) + 1 if numbers else 0

    def coverage(self, sources: Sequence[Source]) -> int:
        bits = sum(1 << source for source in sources)
        return sum(count for clocks, count in self.timed.items() if clocks & bits)

    def suffix_is_counter(self) -> bool:
        reports = pl.DataFrame(
            self.suffixes, {"mmsi": pl.Int64, "number": pl.Float64}, orient="row"
        )
        for step in (pl.col("number").diff().over("mmsi"), pl.col("number").diff()):
            if len(steps := reports.select(step).to_series().drop_nulls().to_numpy()):
                return bool(np.mean(steps < _COUNTER_STEP) <= _ALL_BUT)
        return False

    def choose(self, found: list[Source]) -> tuple[Source, ...]:
        """The surest clock with those that agree, unless another times twice as many reports."""
        choices = []
        for source in found:
            chosen = [source]
            for other in found * len(found):  # one may agree by way of another
                verdicts = {self._agree(other, one) for one in chosen if other not in chosen}
                if True in verdicts and False not in verdicts:
                    chosen.append(other)
            choices.append(tuple(sorted(chosen)))
        most = max(map(self.coverage, choices))
        return next(choice for choice in choices if 2 * self.coverage(choice) > most)

    def _agree(self, a: Source, b: Source) -> bool | None:
        """None if the two never meet."""
        both, steps = self.both[pair := Pair((a, b))], self.steps[pair]
        if both.cast:
            return both.against <= _ALL_BUT * both.cast
        if steps.cast == 1:  # two logs end to end: the second goes on, or covers the same time
            return min(abs(self.seams[pair]), abs(self.starts[a] - self.starts[b])) < _SEAM_SECONDS
        return steps.against <= steps.cast / 4 if steps.cast else None

"""Reading any input as numbered positions, with every row accounted for."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
import polars as pl

from wakeline.ais.fixes import Batch, Positions
from wakeline.ais.inputs import Entry, Inputs
from wakeline.ais.options import Selection
from wakeline.ais.own_output import Copy, steps_from_source
from wakeline.ais.register import Register
from wakeline.ais.schema.layout import UNKNOWN_LONG_RANGE_SOG
from wakeline.ais.schema.unit_choice import swap_remedy
from wakeline.ais.table import PendingChunk, naming
from wakeline.ais.tally import MALFORMED, RAGGED, REASONS, UNREADABLE, DropReason, Tally, by_reason
from wakeline.errors import WakelineError
from wakeline.threads import map_on_threads

progress = logging.getLogger("wakeline.progress")

_REMEDIES = {
    REASONS[DropReason.BAD_TIME]: "give --time-format, or --column time=NAME",
    RAGGED: "each row must have as many fields as the header",
    MALFORMED: "each line must hold one report",
}
_WORTH_COPYING = 0.1  # the share of a batch that must be dropped for the rest to be copied out
_STATIC_REPORTS = {"vessel": pl.Int32, "time": pl.Float64, "voyage": pl.Int32}


@dataclass
class _Count:
    """Of one table."""

    entry: Entry
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    bad_id: str = ""  # an example


class Reader:
    """One pass over the input. If `finish` finds that a layout was wrong, another is needed."""

    def __init__(self, inputs: Inputs, selection: Selection) -> None:
        self.register = Register(selection.ids)
        self._inputs, self._selection = inputs, selection
        self._counts: list[_Count] = []
        self._notes: dict[str, None] = {}
        self._static_reports = [pl.DataFrame(schema=_STATIC_REPORTS)]

    @property
    def name(self) -> str:
        """What to call the input in a message."""
        others = len(self._inputs.entries) - 1
        return self._inputs.entries[0].member.table.name + (
            f" and {others:,} more" if others else ""
        )

    def static_reports(self) -> pl.DataFrame:
        """`vessel`, `time` and `voyage` of rows that gave a draught or destination, but no fix."""
        return pl.concat(self._static_reports)

    def positions(self) -> Iterator[Positions]:
        for schema in self._inputs.schemas.values():
            schema.forget()
        steps = {id(e): steps_from_source(e.member.table.header) for e in self._inputs.entries}
        first = min(steps[id(e)] for e in self._inputs.entries if e.member.layout.has_positions)
        copies = {
            id(entry): Copy(entry.member.table, entry.member.layout)
            for entry in self._inputs.entries
            if entry.incidental and steps[id(entry)] > first
        }
        for step in sorted(set(steps.values())):
            entries = []
            for entry in (each for each in self._inputs.entries if steps[id(each)] == step):
                copy, name = copies.pop(id(entry), None), entry.member.table.name
                if copy and not len(copy.unmet):
                    self._notes[f"Skipped: {name} was made by Wakeline from this input."] = None
                    continue
                if copy:
                    self._notes[f"Read Wakeline's own {name} too: it has other positions."] = None
                entries.append(entry)
            yield from self._positions(entries, copies.values())

    def finish(self, tally: Tally) -> bool:
        """Whether the layouts have stood up to all the rows. Only then is the tally filled in."""
        before = [entry.member.layout for entry in self._inputs.entries]
        for schema in self._inputs.schemas.values():
            schema.settle(self._notes.setdefault)
        if before != [entry.member.layout for entry in self._inputs.entries]:
            return False
        for count in self._counts:
            _check_readable(count)
            tally.read += count.read
            tally.dropped += count.dropped
            tally.paths |= {count.entry.path} if count.entry.path else set()
            if not count.read:
                self._notes[f"Skipped: {count.entry.member.table.name} has no rows."] = None
        try:
            self._notes |= dict.fromkeys(self.register.review())
        except WakelineError as error:
            raise WakelineError(f"{self.name}: {error}") from error
        for note in self._notes:
            tally.note(note)
        return True

    def _positions(self, entries: Sequence[Entry], copies: Iterable[Copy]) -> Iterator[Positions]:
        earlier, counts = sum(count.read for count in self._counts), list(map(_Count, entries))
        self._counts += counts
        jobs = (
            (count, load)
            for count in counts
            for member in [count.entry.member]
            for load in member.layout.chunks(member.table)
        )
        for _, batches in groupby(map_on_threads(self._convert, jobs), lambda done: id(done[0])):
            for count, batch in batches:
                yield self._enter(count, batch, copies)
                name = count.entry.member.table.name
                progress.info("Reading %s: %s rows", name, f"{earlier + count.read:,}")
            count.entry.schema.conclude(count.entry.member)
            earlier += count.read

    def _convert(self, job: tuple[_Count, PendingChunk]) -> tuple[_Count, Batch]:
        count, load = job
        member, chunk = count.entry.member, load()
        with naming(member.table):
            return count, member.layout.batch(chunk, self._selection, member.sample)

    def _enter(self, count: _Count, batch: Batch, copies: Iterable[Copy]) -> Positions:
        member, time = count.entry.member, batch.measures["time"]
        member.learn(batch)
        self._notes |= dict.fromkeys(batch.notes)
        senders, sender = self.register.enter(batch, member.layout), batch.claims.of_row
        for copy in copies:
            copy.meet(self.register, senders.vessel[sender], time)
        count.read += len(time) + batch.skipped.total()
        count.dropped += batch.skipped
        if senders.long_range.any():
            sog = batch.measures["sog"]
            sog[(sog == UNKNOWN_LONG_RANGE_SOG) & (senders.long_range[sender] > 0)] = np.nan
        if not (senders.reason.any() or batch.reasons.any()):
            return Positions(batch.measures, sender, senders)

        reasons = np.maximum(senders.reason.astype(np.int8).take(sender), batch.reasons)
        lost = np.flatnonzero(reasons)
        numbers = np.bincount(reasons[lost], minlength=len(DropReason)).tolist()
        count.read -= numbers[DropReason.BLANK]
        count.dropped += Counter({words: numbers[code] for code, words in REASONS.items()})
        if numbers[DropReason.BAD_ID] and not count.bad_id:
            bad_ids = batch.claims.distinct["id"].filter(senders.reason == DropReason.BAD_ID)
            count.bad_id = str(bad_ids.max() or "")
        static = np.isin(reasons[lost], (DropReason.STATIC_REPORT, DropReason.NO_POSITION))
        if len(at := lost[static & (senders.voyage[sender[lost]] > 0)]):
            reports = [senders.vessel[sender[at]], time[at], senders.voyage[sender[at]]]
            self._static_reports.append(pl.DataFrame(reports, _STATIC_REPORTS, orient="col"))
        if len(lost) < _WORTH_COPYING * len(time):
            sender[lost] = -1
            return Positions(batch.measures, sender, senders)
        kept = np.flatnonzero(reasons == DropReason.KEPT)
        return Positions({k: v[kept] for k, v in batch.measures.items()}, sender[kept], senders)


def _check_readable(count: _Count) -> None:
    unreadable = +Counter({reason: count.dropped[reason] for reason in UNREADABLE})
    if unreadable.total() <= count.read / 2:
        return
    member, worst = count.entry.member, unreadable.most_common(1)[0][0]
    columns = member.layout.columns
    remedy = _REMEDIES.get(worst, "download or export it again")
    if worst == REASONS[DropReason.BAD_POSITION]:
        remedy = (
            f"longitude and latitude must be degrees; if they are swapped, {swap_remedy(columns)}"
        )
    elif worst == REASONS[DropReason.BAD_ID]:
        remedy = f"'{count.bad_id}' is no MMSI, and other ids need --column id={columns['id']}"
        if "E+" in count.bad_id.upper():
            remedy = f"a spreadsheet has rounded the ids to {count.bad_id}, so export them as text"
    raise WakelineError(
        f"{member.table.name}: {unreadable.total():,} of {count.read:,} rows are unreadable "
        f"({by_reason(unreadable)}); {remedy}."
    )

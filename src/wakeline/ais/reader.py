"""Reading any input as numbered positions, with every row accounted for."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NoReturn, Self

import numpy as np
import polars as pl

from wakeline.ais.fixes import Batch, Positions
from wakeline.ais.inputs import Entry, Inputs
from wakeline.ais.options import Selection
from wakeline.ais.own_output import Copy
from wakeline.ais.register import Register
from wakeline.ais.schema.evidence import Sample
from wakeline.ais.schema.inference import Showing
from wakeline.ais.schema.layout import UNKNOWN_LONG_RANGE_SOG
from wakeline.ais.schema.unit_choice import swap_remedy
from wakeline.ais.table import PendingChunk, naming
from wakeline.ais.tally import MALFORMED, RAGGED, REASONS, UNREADABLE, DropReason, Tally, by_reason
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.threads import map_on_threads

progress = logging.getLogger("wakeline.progress")

_BAD_ID = REASONS[DropReason.BAD_ID]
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
    shown: Showing = field(default_factory=Showing)
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    bad_id: str = ""  # an example
    skipped: bool = False  # it is a copy of the others

    @property
    def unreadable(self) -> Counter[str]:
        return +Counter({reason: self.dropped[reason] for reason in UNREADABLE})


class Reader:
    """One pass over some tables. If `finish` finds that a layout was wrong, another is needed."""

    def __init__(self, entries: Sequence[Entry], selection: Selection) -> None:
        self.register = Register(selection.ids)
        self._selection = selection
        self._counts = [_Count(entry) for entry in entries]
        self._samples: defaultdict[tuple[str, ...], Sample] = defaultdict(Sample)  # by header
        self._notes: dict[str, None] = {}
        self._static_reports = [pl.DataFrame(schema=_STATIC_REPORTS)]

    def static_reports(self) -> pl.DataFrame:
        """`vessel`, `time` and `voyage` of rows that gave a draught or destination, but no fix."""
        return pl.concat(self._static_reports)

    def positions(self) -> Iterator[Positions]:
        """Providers' tables first, then those of Wakeline's own that add to them."""
        placed = (count.entry for count in self._counts if count.entry.member.layout.has_positions)
        first = min((entry.steps_from_source for entry in placed), default=0)
        copies = {
            id(count): Copy(count.entry.member.table, count.entry.member.layout)
            for count in self._counts
            if count.entry.incidental and count.entry.steps_from_source > first
        }
        for steps in sorted({count.entry.steps_from_source for count in self._counts}):
            counts = [count for count in self._counts if count.entry.steps_from_source == steps]
            for count in (count for count in counts if id(count) in copies):
                name, count.skipped = (
                    count.entry.member.table.name,
                    not len(copies.pop(id(count)).unmet),
                )
                if count.skipped:
                    self._notes[f"Skipped: {name} was made by Wakeline from this input."] = None
                else:
                    self._notes[f"Read Wakeline's own {name} too: it has other positions."] = None
            yield from self._positions([c for c in counts if not c.skipped], copies.values())

    def absorb(self, other: Self, entries: Sequence[Entry]) -> Ints:
        """Take in what another has read of these entries. Returns its vessels' numbers here."""
        numbers = self.register.absorb(other.register)
        self._counts += [replace(c, entry=e) for c, e in zip(other._counts, entries, strict=True)]
        for header, sample in other._samples.items():
            self._samples[header].absorb(sample)
        self._notes |= other._notes
        reports = other.static_reports().filter(pl.col("vessel") >= 0)
        vessels = numbers[reports["vessel"].to_numpy()].astype(np.int32)
        self._static_reports.append(reports.with_columns(vessel=vessels))
        return numbers

    def finish(self, inputs: Inputs, tally: Tally) -> bool:
        """Whether the layouts have stood up to all the rows. Only then is the tally filled in."""
        counts = [count for count in self._counts if not count.skipped]
        if mixed := [count.entry for count in counts if _needs_unbundling(count)]:
            inputs.unbundle(mixed)
            return False
        alike, before = defaultdict(list), [count.entry.member.layout for count in counts]
        for count in counts:
            count.entry.member.shown = count.shown
            alike[count.entry.header].append(count)
        for header, some in alike.items():
            members = [count.entry.member for count in some]
            try:
                inputs.schemas[header].settle(
                    members, self._samples[header], self._notes.setdefault
                )
            except WakelineError:
                if not (bundles := [count.entry for count in some if count.entry.bundle]):
                    raise
                inputs.unbundle(bundles)  # to name the file, or to read it in its own way
                return False
        if before != [count.entry.member.layout for count in counts]:
            return False
        for some in alike.values():
            _check_readable(some)
        try:
            self._notes |= dict.fromkeys(self.register.review())
        except WakelineError as error:
            raise WakelineError(f"{inputs.name}: {error}") from error
        for count in counts:
            tally.read += count.read
            tally.dropped += count.dropped
            tally.paths.update(count.entry.paths)
            if not count.read:
                self._notes[f"Skipped: {count.entry.member.table.name} has no rows."] = None
        layouts = [layout for layout in before if layout.has_positions]
        tally.derived = tuple(r for r in ("sog", "cog") if all(each.derives(r) for each in layouts))
        for note in self._notes:
            tally.note(note)
        return True

    def _positions(self, counts: Sequence[_Count], copies: Iterable[Copy]) -> Iterator[Positions]:
        earlier = sum(count.read for count in self._counts)
        jobs = (
            (count, load)
            for count in counts
            for load in count.entry.member.layout.chunks(count.entry.member.table)
        )
        for _, batches in groupby(map_on_threads(self._convert, jobs), lambda done: id(done[0])):
            for count, batch in batches:
                yield self._enter(count, batch, copies)
                name = count.entry.member.table.name
                progress.info("Reading %s: %s rows", name, f"{earlier + count.read:,}")
            entry = count.entry
            sizes = entry.bundle.sizes if entry.bundle else ()
            count.shown.conclude(entry.member.layout, self._samples[entry.header], sizes)
            earlier += count.read

    def _convert(self, job: tuple[_Count, PendingChunk]) -> tuple[_Count, Batch]:
        count, load = job
        member, chunk = count.entry.member, load()
        with naming(member.table):
            return count, member.layout.batch(chunk, self._selection, count.shown.sample)

    def _enter(self, count: _Count, batch: Batch, copies: Iterable[Copy]) -> Positions:
        member, time = count.entry.member, batch.measures["time"]
        count.shown.learn(batch)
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
            return Positions(batch.measures, sender, senders, batch.claims.rows)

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
        sizes = batch.claims.rows - np.bincount(sender[lost], minlength=len(senders.vessel))
        if len(lost) < _WORTH_COPYING * len(time):
            sender[lost] = -1
            return Positions(batch.measures, sender, senders, sizes)
        kept = np.flatnonzero(reasons == DropReason.KEPT)
        return Positions(
            {k: v[kept] for k, v in batch.measures.items()}, sender[kept], senders, sizes
        )


def _needs_unbundling(count: _Count) -> bool:
    """Whether one of a bundle's files might be read otherwise, or refused, by itself."""
    if count.entry.bundle is None:
        return False
    shown, smallest = count.shown, min(count.entry.bundle.sizes)
    lost = count.unreadable.total() - count.dropped[_BAD_ID] * count.bad_id.isdigit()
    odd = shown.evidence.dates.rows or shown.evidence.rows["past 180"] or not shown.movement.uniform
    return bool(odd) or 2 * lost > smallest or shown.at_midnight >= max(smallest, 2)


def _check_readable(alike: Sequence[_Count]) -> None:
    """Where each ship has a file, one whose number is no MMSI fills its own."""
    strays = 2 * sum(count.dropped[_BAD_ID] for count in alike) <= sum(c.read for c in alike)
    for count in alike:
        unreadable = count.unreadable
        if strays and count.bad_id.isdigit():
            del unreadable[_BAD_ID]
        if unreadable.total() > count.read / 2:
            _refuse(count, unreadable)


def _refuse(count: _Count, unreadable: Counter[str]) -> NoReturn:
    member, worst = count.entry.member, unreadable.most_common(1)[0][0]
    columns = member.layout.columns
    remedy = _REMEDIES.get(worst, "download or export it again")
    if worst == REASONS[DropReason.BAD_POSITION]:
        remedy = (
            f"longitude and latitude must be degrees; if they are swapped, {swap_remedy(columns)}"
        )
    elif worst == _BAD_ID:
        remedy = f"'{count.bad_id}' is no MMSI, and other ids need --column id={columns['id']}"
        if "E+" in count.bad_id.upper():
            remedy = f"a spreadsheet has rounded the ids to {count.bad_id}, so export them as text"
    raise WakelineError(
        f"{member.table.name}: {unreadable.total():,} of {count.read:,} rows are unreadable "
        f"({by_reason(unreadable)}); {remedy}."
    )

"""Settling each table's clock and units by the evidence of all its rows.

Tables are read under a draft. If the evidence then gives another layout, they are read again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from wakeline.ais.fixes import Batch
from wakeline.ais.options import Hints, Selection
from wakeline.ais.schema.clock_choice import are_dates, best_clock
from wakeline.ais.schema.date_order import DateOrder, share_order
from wakeline.ais.schema.drafting import Draft
from wakeline.ais.schema.evidence import Evidence, Fixes, Sample
from wakeline.ais.schema.layout import Layout
from wakeline.ais.schema.movement import Movement
from wakeline.ais.schema.time_formats import format_of, lacks_time_of_day
from wakeline.ais.schema.unit_choice import UnitChoice
from wakeline.ais.table import Chunk, Table, naming
from wakeline.errors import WakelineError

Say = Callable[[str], None]


@dataclass
class Showing:
    """What reading one table has shown."""

    evidence: Evidence = field(default_factory=Evidence)
    sample: Sample = field(default_factory=Sample)
    movement: Movement = field(default_factory=Movement)
    at_midnight: int = 0  # sampled rows
    sampled: int = 0

    def learn(self, batch: Batch) -> None:
        self.evidence.update(batch.evidence)
        self.sample.add(batch.sampled)

    def conclude(self, layout: Layout, pooled: Sample, file_sizes: Sequence[int] = ()) -> None:
        """At the end of the table, sum up its sample and pass that on."""
        if layout.has_positions and self.evidence.rows["all"]:
            fixes = self.sample.fixes()
            self.sampled = len(fixes)
            self.at_midnight = int((np.nan_to_num(fixes.times[layout.clock] % 86_400) == 0).sum())
            if _has_units(layout):
                self.movement = Movement.of(fixes, layout.clock, file_sizes)
            pooled.add(fixes)
        self.sample = Sample()


@dataclass
class Member:
    """One table, and the layout that it is read by."""

    table: Table
    layout: Layout
    shown: Showing = field(default_factory=Showing)


class Schema:
    """Of tables under one header. What one of them leaves open, the others settle."""

    def __init__(self, table: Table, draft: Draft, hints: Hints) -> None:
        self.notes, self.lack, self.header = draft.notes, draft.lack, table.header
        self._hints = hints
        # The first rows nearly always agree with the rest, which saves reading twice.
        first = Member(table, draft.layout)
        for _ in range(3):
            layout, first.shown = first.layout, Showing()
            with naming(table):
                first.shown.learn(layout.batch(Chunk(draft.sample), Selection(), Sample()))
            first.shown.conclude(layout, pooled := Sample())
            with suppress(WakelineError):
                self.settle([first], pooled, lambda _: None)
            if first.layout.time == layout.time:
                break
        self.draft, self.has_date_order = first.layout, bool(first.shown.evidence.dates.rows)

    def settle(self, members: Sequence[Member], sample: Sample, say: Say) -> None:
        """Give each table the layout that the evidence calls for, or refuse it."""
        read = [member for member in members if member.shown.sampled]
        if not read:
            return
        fixes, layout = sample.fixes(), read[0].layout
        with naming(read[0].table):
            clock = best_clock(layout.clocks, fixes, say)
        if clock != layout.clock:  # all other evidence went by the wrong one
            for member in members:
                member.layout = replace(member.layout, clock=clock)
            return
        if self._settle_date_order(read, fixes, say):
            return
        alone = len(read) == 1 or not _has_units(layout)
        pooled = read[0].shown.movement if alone else Movement.of(fixes, clock)
        rows = sum((member.shown.evidence.rows for member in read), Counter[str]())
        for member in read:
            shown = member.shown.movement, member.shown.evidence.rows, pooled, rows
            with naming(member.table):
                member.layout = UnitChoice(member.layout, self._hints, *shown, say).settled()

    def _settle_date_order(self, read: list[Member], fixes: Fixes, say: Say) -> bool:
        """Whether any table's order has changed."""
        layout, changed = read[0].layout, False
        column, day_first = layout.clocks[layout.clock].columns[0], bool(layout.provider.day_first)
        dated = [member for member in read if member.shown.evidence.dates.rows]
        orders = [
            DateOrder(member.shown.evidence.dates, member.table.name, day_first, self._hints.year)
            for member in dated
        ]
        share_order(orders)
        for member, order in zip(dated, orders, strict=True):
            clocks = tuple(replace(clock, order=order.likeliest) for clock in member.layout.clocks)
            changed |= clocks != member.layout.clocks
            member.layout = replace(member.layout, clocks=clocks)
        for member, order in zip(dated, orders, strict=True):
            with naming(member.table):
                order.check(column)
            if order.reason:
                say(f"The dates in '{column}' are read {order.likeliest}, {order.reason}.")
        for member in (m for m in read if m.shown.at_midnight == m.shown.sampled):
            written_as = format_of(member.shown.evidence.time_example or "") or "%H"
            if lacks_time_of_day(written_as) or are_dates(fixes.times[layout.clock]):
                raise WakelineError(
                    f"{member.table.name}: '{column}' has dates without a time of day; name "
                    "another column with --column time=NAME."
                )
        return changed


def _has_units(layout: Layout) -> bool:
    return not layout.provider.units_known and bool({"sog", "cog"} & layout.columns.keys())

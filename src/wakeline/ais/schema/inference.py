"""Settling each table's clock and units by the evidence of all its rows.

Tables are read under a draft. If the evidence then gives another layout, they are read again.
"""

from collections import Counter
from collections.abc import Callable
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
class Member:
    """One table, the layout that it is read by, and what reading it has shown."""

    table: Table
    layout: Layout
    evidence: Evidence = field(default_factory=Evidence)
    sample: Sample = field(default_factory=Sample)
    movement: Movement = field(default_factory=Movement)
    at_midnight: bool = False  # every sampled time is

    def learn(self, batch: Batch) -> None:
        self.evidence.update(batch.evidence)
        self.sample.add(batch.sampled)


class Schema:
    """Tables under one header. What one of them leaves open, the others settle."""

    def __init__(self, table: Table, draft: Draft, hints: Hints) -> None:
        self.notes, self.lack = draft.notes, draft.lack
        self._hints = hints
        # The first rows nearly always agree with the rest, which saves reading twice.
        self._first = Member(table, draft.layout)
        self.members, self._pooled = [self._first], Sample()
        for _ in range(3):
            layout = self._first.layout
            with naming(table):
                self._first.learn(layout.batch(Chunk(draft.sample), Selection(), Sample()))
            self.conclude(self._first)
            with suppress(WakelineError):
                self.settle(lambda _: None)
            self.forget()
            if self._first.layout.time == layout.time:
                break
        self.members = []

    def add(self, table: Table) -> Member:
        self.members.append(Member(table, self._first.layout))
        return self.members[-1]

    def conclude(self, member: Member) -> None:
        """Sum up a table that has been read to its end, and let go of its sample."""
        if member.layout.has_positions and member.evidence.rows["all"]:
            fixes, layout = member.sample.fixes(), member.layout
            member.at_midnight = not np.nan_to_num(fixes.times[layout.clock] % 86_400).any()
            if _has_units(layout):
                member.movement = Movement.of(fixes, layout.clock)
            self._pooled.add(fixes)
        member.sample = Sample()

    def forget(self) -> None:
        self._pooled = Sample()
        for member in self.members:
            member.evidence, member.movement = Evidence(), Movement()

    def settle(self, say: Say) -> None:
        """Give each table the layout that the evidence calls for, or refuse it."""
        read = [m for m in self.members if m.layout.has_positions and m.evidence.rows["all"]]
        if not read:
            return
        fixes, layout = self._pooled.fixes(), read[0].layout
        with naming(read[0].table):
            clock = best_clock(layout.clocks, fixes, say)
        if clock != layout.clock:  # all other evidence went by the wrong one
            for member in self.members:
                member.layout = replace(member.layout, clock=clock)
            return
        if self._settle_date_order(read, fixes, say):
            return
        alone = len(read) == 1 or not _has_units(layout)
        pooled = read[0].movement if alone else Movement.of(fixes, clock)
        rows = sum((member.evidence.rows for member in read), Counter[str]())
        for member in read:
            shown = member.movement, member.evidence.rows, pooled, rows
            with naming(member.table):
                member.layout = UnitChoice(member.layout, self._hints, *shown, say).settled()

    def _settle_date_order(self, read: list[Member], fixes: Fixes, say: Say) -> bool:
        """Whether any table's order has changed."""
        layout, changed = read[0].layout, False
        column, day_first = layout.clocks[layout.clock].columns[0], bool(layout.provider.day_first)
        dated = [member for member in read if member.evidence.dates.rows]
        orders = [
            DateOrder(member.evidence.dates, member.table.name, day_first, self._hints.year)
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
        for member in read:
            written_as = format_of(member.evidence.time_example or "") or "%H"
            dates = lacks_time_of_day(written_as) or are_dates(fixes.times[layout.clock])
            if member.at_midnight and dates:
                raise WakelineError(
                    f"{member.table.name}: '{column}' has dates without a time of day; name "
                    "another column with --column time=NAME."
                )
        return changed


def _has_units(layout: Layout) -> bool:
    return not layout.provider.units_known and bool({"sog", "cog"} & layout.columns.keys())

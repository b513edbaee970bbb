"""A table with a provider's columns renamed, merged and rescaled as its rows are read."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath

import polars as pl

from wakeline.ais.schema.columns import plain
from wakeline.ais.schema.numbers import as_numbers, as_text
from wakeline.ais.table import Chunk, PendingChunk, Table
from wakeline.ais.tally import OTHER_MESSAGE

# A provider's expressions see these two, and any column by one of its spellings, all as text.
VALUE = pl.col("(value)")  # of the columns being merged
STEM = pl.col("(stem)")  # the file's name without folders or suffixes

_DECIMALS = 9  # rounds away only the error of dividing


@dataclass(frozen=True)
class Merge:
    """One column out of several: in each row, the first that has a value."""

    sources: str  # patterns for their names, between spaces, the best first
    value: pl.Expr | None = field(default=None, compare=False)  # what to make of `VALUE`


def spellings(name: str) -> set[str]:
    """A name and its last part if it is dotted, each as written and plain."""
    last = name.rpartition(".")[2]
    return {name, last, plain(name), plain(last)}


class Recasting:
    """The changes to every table that has one header."""

    def __init__(
        self,
        header: tuple[str, ...],
        merged: Mapping[str, Merge],
        divisors: Mapping[str, pl.Expr],
        misleading: str,
        reports: pl.Expr | None,
    ) -> None:
        self._original, self._merged, self._reports = header, merged, reports
        sources = {name: self._named(merge.sources) for name, merge in merged.items()}
        self._sources = {name: columns for name, columns in sources.items() if columns}
        self._divisors = {
            name: divisor for pattern, divisor in divisors.items() for name in self._named(pattern)
        }
        gone = {*self._named(misleading), *self._sources}.union(*self._sources.values())
        self._header = (*self._sources, *(name for name in header if name not in gone))
        rules = [reports, *(merged[name].value for name in self._sources), *self._divisors.values()]
        used = {name for rule in rules if rule is not None for name in rule.meta.root_names()}
        self._consulted = {name: self._named(re.escape(name))[:1] for name in sorted(used)}

    def of(self, table: Table) -> Table:
        if self._header == table.header and not self._divisors and self._reports is None:
            return table
        stem = re.sub(r"(\.[A-Za-z]\w{0,7})+$", "", PurePath(table.name).name)

        def chunks(columns: Sequence[str], numeric: Collection[str]) -> Iterator[PendingChunk]:
            groups = [self._sources.get(name, [name]) for name in columns]
            needed = [name for group in (*groups, *self._consulted.values()) for name in group]
            numbers = {source for name in numeric for source in self._sources.get(name, [name])}
            for load in table.chunks(list(dict.fromkeys(needed)), numbers):
                yield partial(self._recast, load, columns, stem)

        return Table(table.name, self._header, chunks)

    def _named(self, patterns: str) -> list[str]:
        names = (
            name
            for pattern in patterns.split()
            for name in sorted(self._original)
            if any(re.fullmatch(pattern, spelling) for spelling in spellings(name))
        )
        return list(dict.fromkeys(names))

    def _recast(self, load: PendingChunk, columns: Sequence[str], stem: str) -> Chunk:
        chunk = load()
        frame = chunk.frame
        absent = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
        facts = pl.DataFrame(
            {name: as_text(frame[at[0]]) if at else absent for name, at in self._consulted.items()}
            | {STEM.meta.output_name(): absent.fill_null(stem)}
        )
        recast = pl.DataFrame({name: self._column(name, frame, facts) for name in columns})
        if self._reports is not None:
            recast = recast.filter(facts.select(self._reports).to_series())
        return Chunk(recast, chunk.skipped + Counter({OTHER_MESSAGE: len(frame) - len(recast)}))

    def _column(self, name: str, frame: pl.DataFrame, facts: pl.DataFrame) -> pl.Series:
        if name in self._divisors:
            divisor = facts.with_columns(divisor=self._divisors[name])["divisor"]
            if (divisor != 1).any():
                return (as_numbers(frame[name]) / divisor).round(_DECIMALS)
        if name not in self._sources:
            return frame[name]
        parts, value = frame.select(self._sources[name]), self._merged[name].value
        if value is not None or len(set(parts.dtypes)) > 1:
            parts = pl.DataFrame([as_text(part) for part in parts])
        first = parts.select(pl.coalesce(pl.all()).alias(VALUE.meta.output_name())).to_series()
        return first if value is None else facts.with_columns(first).select(value).to_series()

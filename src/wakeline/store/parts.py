"""Splitting any input into parts that each hold whole vessels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.ais.inputs import Input, Inputs
from wakeline.ais.options import Hints, Selection
from wakeline.ais.reader import Reader
from wakeline.ais.tally import OTHER_TYPE, Tally, by_reason
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.store.runs import ROW, InMemory, OnDisk, Rows, RunWriter
from wakeline.store.scratch import Scratch

PART_ROWS = 320_000
_MOST_PASSES = 5  # the draft; then the clock, the order of dates and the units may each change


@dataclass(frozen=True)
class Part:
    """Vessels with neighbouring ids, and where their rows lie."""

    vessels: pl.DataFrame
    numbers: Ints  # what the rows call these vessels
    slices: list[tuple[InMemory | OnDisk, int, int]]
    voyages: pl.DataFrame  # see `voyage_data.declarations`

    @property
    def in_memory(self) -> bool:
        return not any(isinstance(store, OnDisk) for store, _, _ in self.slices)

    def load(self) -> Rows:
        """A copy of the rows, whose `vessel` is now a row of `vessels`."""
        # As bytes, because NumPy joins structured arrays one field at a time.
        pieces = [store.read(start, stop).view(np.uint8) for store, start, stop in self.slices]
        rows: Rows = np.concatenate(pieces).view(ROW)
        place = np.full(self.numbers.max() + 2, -1, np.int32)
        place[self.numbers] = np.arange(len(self.numbers))
        rows["vessel"] = places = place.take(rows["vessel"], mode="clip")
        return rows if (places >= 0).all() else rows.compress(places >= 0)


def partition(
    source: Input, hints: Hints, selection: Selection, tally: Tally, scratch: Scratch, spill: bool
) -> list[Part]:
    """Read everything. Large input, or any if `spill` is set, goes to the scratch folder."""
    inputs = Inputs(source, hints, tally, scratch.path)
    for _ in range(_MOST_PASSES):
        reader = Reader(inputs, selection)
        writer = RunWriter(scratch, reader.register.order)
        for positions in reader.positions():
            writer.add(positions)
        if reader.finish(tally):
            break
    else:
        raise WakelineError(f"{reader.name} fits no one layout; name its columns with --column.")
    runs, order = writer.finish(spill=spill), reader.register.order()
    vessels = reader.register.vessels()[order]
    rank, sizes = np.argsort(order), np.zeros(len(order), np.int64)
    for run in runs:
        sizes[rank[run.vessels]] += run.sizes

    # A vessel without a position is listed too, unless only one place or time was asked for.
    listed = sizes > 0 if selection.limits_positions else reader.register.heard()[order]
    if selection.types is not None:
        wanted = vessels["declared_type"].is_in(list(selection.types)).fill_null(False).to_numpy()
        tally.dropped[OTHER_TYPE] += int(sizes[~wanted].sum())
        listed &= wanted
    tally.kept, tally.dropped = int(sizes[listed].sum()), +tally.dropped
    if not tally.kept:
        raise WakelineError(
            f"No positions are left of the {tally.read:,} rows in {reader.name} "
            f"({by_reason(tally.dropped)}); check the filters and the columns."
        )

    first_rows = np.cumsum(sizes) - sizes
    bounds = np.append(np.unique(first_rows // PART_ROWS, return_index=True)[1], len(order))
    cuts = [
        np.append(0, np.cumsum(run.sizes))[np.searchsorted(rank[run.vessels], bounds)].tolist()
        for run in runs
    ]
    parts, voyages = [], _voyages(reader, np.where(listed[rank], rank, -1))
    for i, (first, last) in enumerate(pairwise(bounds)):
        if len(members := first + np.flatnonzero(listed[first:last])):
            slices = [(run.store, at[i], at[i + 1]) for run, at in zip(runs, cuts, strict=True)]
            own = voyages[slice(*np.searchsorted(voyages["vessel"], [first, last]))]
            own = own.with_columns(vessel=np.searchsorted(members, own["vessel"]).astype(np.int32))
            parts.append(Part(vessels[members], order[members], slices, own))
    return parts


def _voyages(reader: Reader, places: Ints) -> pl.DataFrame:
    """The meanings of voyage numbers and the static reports, by each vessel's place in id order."""
    meanings = reader.register.voyages()
    reports = reader.static_reports().join(meanings, ["vessel", "voyage"])
    both = pl.concat([reports, meanings], how="diagonal")
    return both.with_columns(vessel=places[both["vessel"].to_numpy()]).sort("vessel")

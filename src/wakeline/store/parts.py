"""Splitting any input into parts that each hold whole vessels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from wakeline.ais.inputs import Inputs
from wakeline.ais.options import Selection
from wakeline.ais.reader import Reader
from wakeline.ais.tally import OTHER_TYPE, Tally, by_reason
from wakeline.compiled import Ints
from wakeline.errors import WakelineError
from wakeline.store.cluster import Cluster
from wakeline.store.reading import read_runs
from wakeline.store.runs import ROW, Rows, Run, place_rows
from wakeline.store.scratch import Scratch

PART_ROWS = 320_000


@dataclass(frozen=True)
class Part:
    """Vessels with neighbouring ids, and where their rows lie."""

    vessels: pl.DataFrame
    runs: list[Run]  # their vessels are rows of `vessels`, or -1 for those not wanted
    voyages: pl.DataFrame  # see `voyage_data.declarations`

    def load(self) -> Rows:
        """A copy of the rows by vessel, and otherwise in the order of the input."""
        sizes = np.zeros(len(self.vessels) + 1, np.int64)
        for run in self.runs:
            np.add.at(sizes, run.vessels, run.sizes)
        rows, starts = np.empty(sizes[:-1].sum(), ROW), np.cumsum(sizes) - sizes
        for run in self.runs:
            place_rows(run.read(), run.vessels, run.sizes, starts, rows)
        return rows


def part_bounds(sizes: Ints) -> list[int]:
    """From each vessel's rows: the first vessel of each part, and the end of the last."""
    first_rows = np.cumsum(sizes) - sizes
    return [*np.unique(first_rows // PART_ROWS, return_index=True)[1].tolist(), len(sizes)]


def partition(
    inputs: Inputs, selection: Selection, tally: Tally, scratch: Scratch, cluster: Cluster | None
) -> list[Part]:
    """Read everything. Large input, or any for a cluster, goes to the scratch folder."""
    reader, runs = read_runs(inputs, selection, tally, scratch, cluster)
    order = reader.register.order()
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
            f"No positions are left of the {tally.read:,} rows in {inputs.name} "
            f"({by_reason(tally.dropped)}); check the filters and the columns."
        )

    vessels, bounds = vessels.filter(listed), part_bounds(sizes[listed])
    before: Ints = np.cumsum(listed) - listed  # the listed vessels before each, in id order
    places = np.where(listed, before, -1)[rank]
    cuts = [np.searchsorted(before[rank[run.vessels]], bounds) for run in runs]
    voyages, parts = _voyages(reader, places), []
    for i, (first, end) in enumerate(pairwise(bounds)):
        own = voyages[slice(*np.searchsorted(voyages["vessel"], [first, end]))]
        pieces = [
            run.between(
                at[i], at[i + 1], np.maximum(places[run.vessels[at[i] : at[i + 1]]] - first, -1)
            )
            for run, at in zip(runs, cuts, strict=True)
            if at[i] < at[i + 1]
        ]
        parts.append(Part(vessels[first:end], pieces, own.with_columns(pl.col("vessel") - first)))
    return parts


def _voyages(reader: Reader, places: Ints) -> pl.DataFrame:
    """The meanings of voyage numbers and the static reports, by each vessel's place."""
    meanings = reader.register.voyages()
    reports = reader.static_reports().join(meanings, ["vessel", "voyage"])
    both = pl.concat([reports, meanings], how="diagonal")
    return both.with_columns(vessel=places[both["vessel"].to_numpy()].astype(np.int32)).sort(
        "vessel"
    )

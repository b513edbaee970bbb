"""Which class each vessel belongs to: the one it declares, or the user's own."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
import polars as pl

from wakeline.ais.label_file import read_labels
from wakeline.compiled import Ints
from wakeline.errors import WakelineError


class _Items(Protocol):
    """A mapping, or a pandas Series or frame, named so without importing pandas."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


type LabelSource = str | os.PathLike[str] | pl.DataFrame | _Items


class Labels:
    """The labels in a file, frame, mapping or Series; without one, the declared types."""

    def __init__(self, source: LabelSource | None = None) -> None:
        self.own = None if source is None else read_labels(source)

    def of(self, vessels: pl.DataFrame) -> pl.Series:
        """Each vessel's label, or null."""
        if self.own is None:
            return vessels["declared_type"].cast(pl.String)
        ids = vessels["mmsi"].cast(pl.String)
        return pl.Series([self.own.get(name) for name in ids], dtype=pl.String)

    def numbered(self, vessels: pl.DataFrame, classes: Sequence[str]) -> Ints:
        """Each vessel's place in `classes`, or -1."""
        places = {name: place for place, name in enumerate(classes)}
        return np.array([places.get(label, -1) for label in self.of(vessels)], np.int64)

    def sure(self, vessels: pl.DataFrame, classes: Sequence[str]) -> Ints:
        """As `numbered`, but -1 where two ships share an id: the label fits one hull at most."""
        return np.where(vessels["shared_identity"].to_numpy(), -1, self.numbered(vessels, classes))


def chosen_classes(wanted: Iterable[str] | str | None, known: Sequence[str]) -> tuple[str, ...]:
    """The `known` classes that are wanted, as a list or with commas; by default all."""
    if wanted is None:
        return tuple(known)
    names = {name.strip() for name in (wanted.split(",") if isinstance(wanted, str) else wanted)}
    if unknown := names - {*known, ""}:
        raise WakelineError(f"There is no class '{min(unknown)}'; choose from {', '.join(known)}.")
    if len(names - {""}) < 2:
        raise WakelineError(f"Name at least two classes, from {', '.join(known)}.")
    return tuple(name for name in known if name in names)

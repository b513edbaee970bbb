"""A bounded sample of labelled tracks, drawn from the parts of an input as they stream past."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Ints
from wakeline.tracks.arrays import Tracks


@dataclass(frozen=True)
class Labelled:
    """Tracks and the class of each. ``tracks.vessel`` tells vessels apart across parts."""

    tracks: Tracks
    labels: Ints
    keys: Ints  # for sampling: a hash of each track's vessel and start. The lowest are kept

    @classmethod
    def of(cls, tracks: Tracks, ids: pl.Series, labels: Ints) -> Self:
        """From one part's tracks and their vessels' ids. Tracks with a negative label go."""
        names = ids.cast(pl.String).to_list()
        keys = hashes(zip(names, tracks.start.tolist(), strict=True))
        return cls(replace(tracks, vessel=hashed_ids(ids)), labels, keys).take(labels >= 0)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(
            Tracks.concat([part.tracks for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.keys for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(self.tracks.take(rows), self.labels[rows], self.keys[rows])

    def at_most(self, most: int) -> Self:
        """Up to ``most`` tracks in their order, taken from the classes in turn."""
        if len(self) <= most:
            return self
        order = np.lexsort((self.keys, self.labels))
        turn = np.arange(len(self)) - np.searchsorted(self.labels[order], self.labels[order])
        return self.take(np.sort(order[np.argsort(turn, kind="stable")[:most]]))


def sample(parts: Iterable[Labelled], most: int, classes: int) -> tuple[Labelled, Ints]:
    """``at_most`` of one or more parts together, and how many tracks of each class they had.

    The result is the same however the tracks are divided into parts.
    """
    held: list[Labelled] = []
    totals = np.zeros(classes, dtype=np.int64)
    for part in parts:
        totals += np.bincount(part.labels, minlength=classes)
        held.append(part)
        if sum(map(len, held)) > 1.25 * most:
            held = [Labelled.concat(held).at_most(most)]
    return Labelled.concat(held).at_most(most), totals


def hashed_ids(ids: pl.Series) -> Ints:
    """A number for each vessel id, the same in every run."""
    return hashes(ids.cast(pl.String))


def hashes(keys: Iterable[object]) -> Ints:
    digests = (hashlib.blake2b(repr(key).encode(), digest_size=8).digest() for key in keys)
    return np.frombuffer(b"".join(digests), dtype="<i8")

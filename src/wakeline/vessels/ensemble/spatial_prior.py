"""The spatial prior: grids of where the training vessels of each class sailed and lay."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints, Mask
from wakeline.geo.cells import Cells, distinct, find
from wakeline.geo.sphere import METRES_PER_DEGREE
from wakeline.learning.model_file import ModelFile
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import WINDOWS
from wakeline.vessels.ensemble.features import Floats32, displace, sample_points

# Cell size in metres, and whether the layer counts stopped vessels or those under way.
LAYERS = (
    *((size, False) for size in (50_000, 8_000, 1_500, 250)),
    *((size, True) for size in (4_000, 600, 120)),
)

# A segment is looked up at evenly spaced fixes, each set off by part of a cell to blur cell edges.
_OFFSET = 0.6 * np.sqrt((np.arange(12) * 5 % 12 + 0.5) / 12) * np.exp(2.4j * np.arange(12))
_SMOOTHING = 0.3  # vessels of no class added to every cell, so that one visit proves little
_WELL_COVERED = 3  # labelled vessels in a cell of the coarsest layer
_MEMBER = "atlas/{}-{}.npy"  # as version 1 model files name a layer's arrays
_VESSEL_BITS = 20  # what a cell number leaves free, and far more than training samples


# For each layer: the distinct cells, and (points, segments) places among them.
Probes = list[tuple[Ints, Ints]]


def probe(segments: Tracks, layers: int = len(LAYERS)) -> Probes:
    """Where the first so many layers are read for each segment."""
    fixes = sample_points(segments, len(_OFFSET))
    lon, lat = segments.lon[fixes], segments.lat[fixes]
    east, north = displace(0 * lon, lat, _OFFSET.real[:, None], 0 * lat)[0], _OFFSET.imag[:, None]
    probes = []
    for size, _ in LAYERS[:layers]:
        degrees = size / METRES_PER_DEGREE
        cells = Cells(size).of(lon + east * degrees, (lat + north * degrees).clip(-90, 90))
        probes.append(np.unique(cells, return_inverse=True))
    return probes


@dataclass(frozen=True)
class Layer:
    """`counts[i, c]` vessels of class `c` were seen in `cells[i]`, which are sorted."""

    cells: Ints
    counts: NDArray[np.integer[Any]]

    def read(self, wanted: Ints, place: Ints) -> Floats32:
        """Class shares and density of `wanted[place]`, on a new last axis; zeros if unknown."""
        rows = find(self.cells, wanted)
        counts = self.counts.take(rows[rows >= 0], axis=0).astype(np.float32)
        weighted = counts * self._class_weights
        table = np.zeros((len(counts) + 1, counts.shape[1] + 1), np.float32)
        table[1:, :-1] = weighted / (weighted.sum(axis=1, keepdims=True) + _SMOOTHING)
        table[1:, -1] = np.log1p(np.einsum("ij->i", counts))  # quicker than `sum` on narrow rows
        in_table = np.where(rows >= 0, np.cumsum(rows >= 0), 0)
        return table.take(in_table[place], axis=0)

    @cached_property
    def _class_weights(self) -> Floats32:
        """A visit counts for more if its class is rare."""
        totals = np.einsum("ij->j", self.counts, dtype=np.int64).astype(np.float32) + 1
        return np.sqrt(totals.mean() / totals)


@dataclass(frozen=True)
class SpatialPrior:
    """One `Layer` for each of `LAYERS`."""

    layers: tuple[Layer, ...]

    @property
    def classes(self) -> int:
        return int(self.layers[0].counts.shape[1])

    def features(self, probes: Probes) -> tuple[Floats32, Floats32]:
        """What sails and lies along each segment, and how well it is covered, from 0 to 1."""
        columns = []
        for (_, stopped), layer, cells in zip(LAYERS, self.layers, probes, strict=True):
            found = layer.read(*cells)
            columns.append(np.sqrt(found.sum(axis=0) / len(found)))
            if stopped:  # a segment touches its berth at one end only
                columns.append(np.sqrt(found.max(axis=0)))
        return np.hstack(columns), self.coverage(probes)

    def coverage(self, probes: Probes) -> Floats32:
        """Needs only the first layer's probes."""
        density = self.layers[0].read(*probes[0])[:, :, -1].mean(axis=0)
        return np.asarray(np.minimum(density / np.log1p(_WELL_COVERED), 1), np.float32)

    def members(self) -> dict[str, NDArray[Any]]:
        """Arrays for a model file, laid out so that they compress well."""
        arrays: dict[str, NDArray[Any]] = {}
        for index, layer in enumerate(self.layers):
            narrow = np.min_scalar_type(layer.counts.max(initial=0))
            arrays[_MEMBER.format(index, "steps")] = np.diff(layer.cells, prepend=0)
            arrays[_MEMBER.format(index, "counts")] = layer.counts.astype(narrow)
        return arrays

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        layers = []
        for index in range(len(LAYERS)):
            steps, counts = (saved.array(_MEMBER.format(index, n)) for n in ("steps", "counts"))
            layers.append(Layer(steps.cumsum(), counts))
        return cls(tuple(layers))


class CellVisits:
    """Which vessel was in which cell, from which the prior of any set of vessels is counted."""

    def __init__(self, parts: Sequence[Tracks], labels: Ints, classes: int) -> None:
        """`labels` has the class of each value of the tracks' `vessel`."""
        self.labels, self.classes = labels, classes
        self.layers = []
        for size, stopped in LAYERS:
            cell, vessel = _distinct(*np.hstack([_visits(part, size, stopped) for part in parts]))
            self.layers.append((*np.unique(cell, return_inverse=True), vessel))

    def prior(self, vessels: Mask) -> SpatialPrior:
        layers = []
        for cells, row, vessel in self.layers:
            slots = (row * self.classes + self.labels[vessel])[vessels[vessel]]
            counts = np.bincount(slots, minlength=len(cells) * self.classes)
            layers.append(Layer(cells, counts.reshape(-1, self.classes)))
        return SpatialPrior(tuple(layers))


def _visits(tracks: Tracks, size: float, stopped: bool) -> Ints:
    fixes = tracks.sog < WINDOWS.min_speed if stopped else tracks.sog >= WINDOWS.min_speed
    cell = Cells(size).of(tracks.lon[fixes], tracks.lat[fixes])
    return _distinct(cell, np.repeat(tracks.vessel, tracks.sizes)[fixes])


def _distinct(cell: Ints, vessel: Ints) -> Ints:
    """The pairs as two rows, sorted and without repeats."""
    pairs = distinct(cell << _VESSEL_BITS | vessel)
    return np.stack([pairs >> _VESSEL_BITS, pairs & (1 << _VESSEL_BITS) - 1])

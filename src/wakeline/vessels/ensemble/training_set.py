"""The ensemble's training set: the features of the training vessels under many augmentations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints
from wakeline.learning.splits import vessel_folds
from wakeline.threads import map_on_threads
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting, cut
from wakeline.vessels.augmentation import Augmentation
from wakeline.vessels.ensemble.features import Features, Floats32
from wakeline.vessels.ensemble.model import Kind
from wakeline.vessels.ensemble.spatial_prior import CellVisits
from wakeline.vessels.segments import ANY_RATE_WINDOWS, rest_hours, spread, window_cutting

FOLDS = 5
_WINDOWS_PER_DAY = 8  # of one vessel in an augmentation; another one's delay picks others

_NO_HEADING = ("heading",)
_POSITIONS = ("heading", "sog", "cog")


@dataclass(frozen=True)
class Variant:
    """An augmentation, and its weight in the training of the regional and the global network."""

    regional_weight: float
    global_weight: float
    augmentation: Augmentation
    min_points: int | None = None


# The first variant of each kind is the input as it came, which scores and calibration are based on.
VARIANTS: dict[Kind, tuple[Variant, ...]] = {
    "windows": (
        Variant(4, 1, Augmentation()),
        Variant(3, 1, Augmentation(delay=1200)),
        Variant(2, 1, Augmentation(delay=-1200), min_points=5),
        Variant(1, 2, Augmentation(without=_NO_HEADING, delay=600)),
        Variant(2, 2, Augmentation(without=_POSITIONS, delay=-600)),
        Variant(0.3, 0.3, Augmentation(without=("sog",), delay=300)),
        Variant(0.3, 0.3, Augmentation(without=("cog",), delay=-300)),
        Variant(1, 2, Augmentation(interpolated=True, without=_NO_HEADING, delay=900)),
        Variant(0.5, 1, Augmentation(interpolated=True, without=_POSITIONS, delay=-900)),
        Variant(1, 1, Augmentation(interpolated=True, jitter=10, delay=1800)),
        Variant(0, 1.5, Augmentation(interpolated=True, without=_NO_HEADING, pace=0.65)),
        Variant(0, 1, Augmentation(interpolated=True, jitter=10, pace=0.8)),
        Variant(0.5, 1, Augmentation(every=180, interpolated=True, without=_NO_HEADING)),
        Variant(0.5, 0.5, Augmentation(every=120, without=_NO_HEADING, delay=1500)),
        Variant(1, 1, Augmentation(every=180, delay=-1500)),
        Variant(0.5, 0.5, Augmentation(every=300, without=_POSITIONS, delay=450)),
        Variant(1, 1, Augmentation(every=360, delay=-450)),
        Variant(1, 1, Augmentation(every=600, delay=1050)),
        Variant(0.5, 0.5, Augmentation(every=600, without=_NO_HEADING, delay=-1050)),
        Variant(0.5, 0.5, Augmentation(every=900, without=_POSITIONS)),
        Variant(0.3, 0.3, Augmentation(every=1500, delay=150)),
    ),
    "rests": (
        Variant(4, 2, Augmentation()),
        Variant(1, 1, Augmentation(without=_POSITIONS, delay=1200)),
        Variant(1, 1, Augmentation(interpolated=True, without=_NO_HEADING, delay=-1200)),
        Variant(0.5, 1, Augmentation(interpolated=True, jitter=10, delay=600)),
        Variant(0.5, 1, Augmentation(every=180, without=_NO_HEADING, delay=-600)),
        Variant(0.5, 0.5, Augmentation(every=300, delay=900)),
        Variant(1, 1, Augmentation(every=600, delay=1800)),
    ),
}


@dataclass(frozen=True)
class TrainingSet:
    """Segments of one kind, from every variant in turn."""

    features: NDArray[np.float16]  # global columns, then regional ones, then the spatial prior's
    global_columns: int
    prior_columns: int
    coverage: Floats32
    vessel: Ints
    variant: Ints

    @classmethod
    def of(
        cls,
        kind: Kind,
        parts: Sequence[Tracks],
        owners: Ints,
        visits: CellVisits,
        folds: Ints,
        cutting: Cutting,
        seed: int,
    ) -> Self:
        """From vessel-days, where `owners` has the vessel of each value of the tracks' `vessel`.

        No segment meets its own vessel in the prior, or the model would learn to read the answer.
        """
        tables, coverages, vessels = [], [], []
        for number, variant in enumerate(VARIANTS[kind]):
            cutter = partial(_segments, kind, variant, None if number else cutting)
            segments = Tracks.concat(list(map_on_threads(cutter, parts)))
            vessel = owners[segments.vessel]
            # New folds for each variant vary the prior too, so that none is memorised.
            split = vessel_folds(np.arange(len(folds)), visits.labels, FOLDS, seed + number)
            split = split if number else folds
            for fold in range(FOLDS):
                chosen = segments.take(split[vessel] == fold)
                places, coverage = visits.prior(split != fold).features(chosen)
                features = Features(chosen)
                shared = features.global_()
                tables.append(np.hstack([shared, features.regional(), places], dtype=np.float16))
                coverages.append(coverage)
                vessels.append(owners[chosen.vessel])
        variants = np.repeat(np.arange(len(vessels)) // FOLDS, [len(rows) for rows in vessels])
        return cls(
            *(np.vstack(tables), shared.shape[1], places.shape[1]),
            *(np.concatenate(coverages), np.concatenate(vessels), variants),
        )


def _segments(kind: Kind, variant: Variant, all_of: Cutting | None, days: Tracks) -> Tracks:
    """Every window that `all_of` cuts, or else a few of the variant's own."""
    augmented = variant.augmentation.apply(days)
    if kind == "rests":
        return rest_hours(augmented)
    windows, _ = cut(augmented, all_of or window_cutting(variant.min_points, ANY_RATE_WINDOWS))
    return windows if all_of else spread(windows, _WINDOWS_PER_DAY)

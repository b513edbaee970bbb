"""The ensemble's training sets: the features of the training vessels in every variant."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.splits import vessel_folds
from wakeline.threads import map_on_threads
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting, cut
from wakeline.tracks.segmentation import SEGMENTATION
from wakeline.tracks.stops import step_states
from wakeline.vessels.ensemble.day_features import DayFeatures, hull_columns
from wakeline.vessels.ensemble.features import Features, Floats32, as_matrix
from wakeline.vessels.ensemble.model import Kind
from wakeline.vessels.ensemble.spatial_prior import CellVisits, Probes, probe
from wakeline.vessels.ensemble.variants import VARIANTS, Variant
from wakeline.vessels.seas import Seas
from wakeline.vessels.segments import (
    ANY_RATE_WINDOWS,
    days,
    outside_stops,
    rest_hours,
    spread,
    window_cutting,
)

FOLDS = 5
_WINDOWS_PER_DAY = 8  # of one vessel in an augmentation; another one's delay picks others
_DAYS_PER_PART = 1000
_SCALED_FROM_M = 140.0
_BEAM_SCALING = 0.85  # a power of the length's: smaller hulls are stubbier

Halves = NDArray[np.float16]


@dataclass(frozen=True)
class TrainingSet:
    """Segments of one kind, from every variant in turn."""

    features: Halves  # the global columns
    vessel: Ints
    variant: Ints
    sized: Mask  # whether the hull's length is among the features
    coverage: Floats32  # of the first variant's segments, by the prior of the other folds


@dataclass(frozen=True)
class HourSet(TrainingSet):
    """Windows or hours at rest."""

    regional: Halves
    # Rows, where the prior is read for them, and the vessels that this prior must leave out.
    lookups: list[tuple[Ints, Probes, Mask]]


@dataclass(frozen=True)
class DaySet(TrainingSet):
    hours: Floats  # under way


class TrainingSets:
    """Each of the `folds` of the vessels is left out by one member of each network."""

    def __init__(self, seas: Seas, classes: int, cutting: Cutting, seed: int) -> None:
        self.seas, self.cutting, self.seed = seas, cutting, seed
        count = len(seas.days)
        numbered = replace(seas.days, vessel=np.arange(count))  # each day is a vessel of its own
        rows = np.array_split(np.arange(count), count // _DAYS_PER_PART + 1)
        self.parts = [numbered.take(part) for part in rows]
        self.home: Mask = seas.sea == 0
        by_vessel = [replace(part, vessel=seas.days.vessel[part.vessel]) for part in self.parts]
        at_home = [part.take(self.home[part.vessel]) for part in by_vessel]
        self.visits = CellVisits(at_home, seas.labels, classes)
        self.folds = self._split(0)

    def hours(self, kind: Kind) -> HourSet:
        shared, regional, vessels, lookups = [], [], list[Ints](), []
        for number, variant in enumerate(VARIANTS[kind]):
            segments = self.segments(kind, number)
            features = Features(segments)
            shared.append(as_matrix(features.global_).astype(np.float16))
            regional.append(as_matrix(features.regional).astype(np.float16))
            if not number:
                coverage = self._coverage(segments)
            # New folds for each variant vary the prior too, so that none is memorised.
            split, before = self._split(number), sum(map(len, vessels))
            for fold in range(FOLDS):
                rows = np.flatnonzero(
                    (split[segments.vessel] == fold) & (variant.regional_weight > 0)
                )
                lookups.append((before + rows, probe(segments.take(rows)), split == fold))
            vessels.append(segments.vessel)
        vessel, variants = _numbered(vessels)
        sized = np.zeros(len(vessel), bool)
        return HourSet(
            np.vstack(shared), vessel, variants, sized, coverage, np.vstack(regional), lookups
        )

    def regional_features(self, hours: HourSet, fold: int) -> Halves:
        """As the member that leaves out `fold` sees them: the prior has none of that fold.

        Nor does a segment meet its own vessel there, or the model would learn to read the answer.
        """
        found = [
            (rows, self.visits.prior(~own & (self.folds != fold)).features(probes)[0])
            for rows, probes, own in hours.lookups
        ]
        places = np.full((len(hours.vessel), found[0][1].shape[1]), np.nan, np.float16)
        for rows, columns in found:
            places[rows] = columns
        return np.hstack([hours.features, hours.regional, places])

    def days(self) -> DaySet:
        """Each day without its hull's size, and again with it if it is known."""
        tables, vessels, sized, hours = [], [], [], []
        for number, variant in enumerate(VARIANTS["days"]):
            segments = self.segments("days", number)
            features = DayFeatures(segments)
            # Many feeds have a length and no beam, and so has every third variant.
            scale = variant.scale, np.nan if number % 3 == 1 else variant.scale**_BEAM_SCALING
            hulls = self.seas.hulls[segments.vessel] * scale
            known = np.flatnonzero(~np.isnan(hulls[:, 0]))
            rows = np.concatenate([np.arange(len(segments)), known])
            hull = as_matrix(hull_columns(np.vstack([hulls * np.nan, hulls[known]])))
            tables.append(np.hstack([as_matrix(features.columns)[rows], hull], dtype=np.float16))
            vessels.append(segments.vessel[rows])
            sized.append(np.arange(len(rows)) >= len(segments))
            hours.append(features.hours_under_way[rows])
            if not number:
                coverage = self._coverage(segments)[rows]
        return DaySet(
            np.vstack(tables), *_numbered(vessels), np.concatenate(sized), coverage, hours[0]
        )

    def segments(self, kind: Kind, number: int) -> Tracks:
        """Those of the variant with this number."""
        variant, parts = VARIANTS[kind][number], self.parts
        if kind != "days":  # an hour's detail betrays the provider, which would stand for its types
            parts = [part.take(self.home[self.seas.days.vessel[part.vessel]]) for part in parts]
        if variant.scale != 1:
            large = self.seas.hulls[self.seas.days.vessel, 0] >= _SCALED_FROM_M
            parts = [part.take(large[part.vessel]) for part in parts]
        cutter = partial(_segments, kind, variant, None if number else self.cutting)
        segments = Tracks.concat(list(map_on_threads(cutter, parts)))
        return replace(segments, vessel=self.seas.days.vessel[segments.vessel])

    def _split(self, number: int) -> Ints:
        """Each sea by itself, so that adding one leaves the home waters' networks as they were."""
        each = (self.seas.labels[self.seas.sea == sea] for sea in np.unique(self.seas.sea))
        return np.concatenate(
            [
                vessel_folds(np.arange(len(labels)), labels, FOLDS, self.seed + number)
                for labels in each
            ]
        )

    def _coverage(self, segments: Tracks) -> Floats32:
        probes, fold = probe(segments, layers=1), self.folds[segments.vessel]
        each = [self.visits.prior(self.folds != k).coverage(probes) for k in range(FOLDS)]
        return np.asarray(np.choose(fold, each))


def _numbered(vessels: list[Ints]) -> tuple[Ints, Ints]:
    """Each row's vessel and variant."""
    return np.concatenate(vessels), np.repeat(np.arange(len(vessels)), [*map(len, vessels)])


def _segments(kind: Kind, variant: Variant, all_of: Cutting | None, tracks: Tracks) -> Tracks:
    """Of windows, those under way that `all_of` cuts, or else a few of the variant's own."""
    tracks = variant.augmentation.apply(tracks)
    if kind == "rests":
        return rest_hours(tracks)
    if kind == "days" and not all_of:
        return days(tracks)
    windows, _ = cut(tracks, all_of or window_cutting(variant.min_points, ANY_RATE_WINDOWS))
    if not all_of:
        return spread(windows, _WINDOWS_PER_DAY)
    windows = outside_stops(windows, tracks, step_states(tracks, SEGMENTATION))
    return windows if kind == "windows" else days(tracks, windows)

"""What is kept of each vessel once its part of the input has been judged."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.learning.sampling import hashed_ids, hashes
from wakeline.tracks.fleet import Fleet
from wakeline.vessels.ensemble.features import Floats32, as_matrix, sample_points
from wakeline.vessels.evidence import Evidence
from wakeline.vessels.observations import Observations

_POINTS = 24  # fixes that stand for where a vessel was


@dataclass(frozen=True)
class Profiles:
    """A row for each vessel that was judged. None of it depends on what the vessel declares."""

    log_p: Floats  # of each class, as if all were equally common
    coverage: Floats  # how familiar its waters are to the model, from 0 to 1
    features: NDArray[np.float16]  # as `Observations.vessel_columns`
    points: Floats32  # (vessels, points, 2): longitude and latitude
    keys: Ints  # for folds and samples: a hash of its first fix, so that no id plays a part
    ids: Ints  # hashed

    @classmethod
    def of(cls, fleet: Fleet, seen: Observations, evidence: Evidence, log_p: Floats) -> Self:
        vessels, tracks = evidence.vessels, fleet.tracks
        fixes = sample_points(tracks, _POINTS).T[np.searchsorted(tracks.vessel, vessels)]
        first = (column[fixes[:, 0]].tolist() for column in (tracks.time, tracks.lon, tracks.lat))
        return cls(
            log_p,
            evidence.coverage,
            as_matrix(seen.vessel_columns)[vessels].astype(np.float16),
            np.stack([tracks.lon[fixes], tracks.lat[fixes]], axis=2, dtype=np.float32),
            hashes(zip(*first, strict=True)),
            hashed_ids(fleet.vessels["mmsi"].gather(vessels)),
        )

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def sample(self, most: int) -> Ints:
        """The rows with the lowest keys, whatever order the vessels came in."""
        return np.argsort(self.keys, kind="stable")[:most]


@dataclass(frozen=True)
class JudgedPart:
    vessels: pl.DataFrame  # with `windows`, `hours` under way, `fastest` knots and `judged`
    profiles: Profiles

"""Many tracks as flat arrays plus offsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from wakeline.ais.fixes import FIX_COLUMNS, MEASURES
from wakeline.compiled import Floats, Ints, Mask


@dataclass(frozen=True)
class Tracks:
    """Track `i` is the points `offsets[i]:offsets[i + 1]`, in time order. No track is empty."""

    time: Floats  # seconds since 1970, UTC
    lon: Floats
    lat: Floats
    sog: Floats  # knots; NaN is unknown, here and in the next two
    cog: Floats
    heading: Floats
    nav_status: NDArray[np.int8]  # -1 is unknown
    offsets: Ints
    vessel: Ints  # for each track, its row in the fleet's `vessels`

    def __len__(self) -> int:
        return len(self.vessel)

    @property
    def sizes(self) -> Ints:
        """Points in each track."""
        return np.diff(self.offsets)

    @property
    def track_of_point(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def start(self) -> Floats:
        return self.time[self.offsets[:-1]]

    @property
    def end(self) -> Floats:
        return self.time[self.offsets[1:] - 1]

    def gather(self, points: Ints, offsets: Ints, vessel: Ints) -> Self:
        """New tracks made of the given points."""
        # One block for all columns, since a large one is given large pages and so faults less.
        columns = dict(zip(MEASURES, np.empty((len(MEASURES), len(points))), strict=True))
        for name, column in columns.items():
            getattr(self, name).take(points, out=column, mode="wrap")  # "raise" would buffer
        return type(self)(
            **columns, nav_status=self.nav_status.take(points), offsets=offsets, vessel=vessel
        )

    def take(self, tracks: ArrayLike) -> Self:
        """The tracks with these indices, or under this mask."""
        chosen = np.asarray(tracks)
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        sizes = self.sizes[chosen]
        offsets = offsets_of(sizes)
        points = np.repeat(self.offsets[:-1][chosen] - offsets[:-1], sizes) + np.arange(offsets[-1])
        return self.gather(points, offsets, self.vessel[chosen])

    def keep(self, points: Mask) -> Self:
        """Only the points under the mask. Tracks left with none go."""
        kept = np.flatnonzero(points)
        sizes = np.diff(np.searchsorted(kept, self.offsets))
        return self.gather(kept, offsets_of(sizes[sizes > 0]), self.vessel[sizes > 0])

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """One after another. `vessel` is copied as it is, so it is ambiguous across fleets."""
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in (*FIX_COLUMNS, "vessel")
        }
        return cls(**columns, offsets=offsets_of(np.concatenate([part.sizes for part in parts])))

    def to_frame(self) -> pl.DataFrame:
        """One row a point, with nulls for what is unknown."""
        return pl.DataFrame(
            [
                as_datetimes(self.time).alias("time"),
                pl.Series("lon", self.lon),
                pl.Series("lat", self.lat),
                *(
                    pl.Series(name, getattr(self, name), nan_to_null=True)
                    for name in ("sog", "cog", "heading")
                ),
                pl.Series("nav_status", self.nav_status).replace(-1, None),
            ]
        )


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each run starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def as_datetimes(seconds: Floats) -> pl.Series:
    """Epoch seconds as UTC datetimes; NaN becomes null."""
    microseconds = pl.Series(np.rint(seconds * 1e6)).cast(pl.Int64, strict=False)
    return microseconds.cast(pl.Datetime("us", "UTC"))

"""A model's outputs for single segments, and how they add up for each vessel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.vessels.ensemble.features import Floats32

_MOST_WINDOWS_COUNTED, _MOST_DAYS_COUNTED = 24, 8  # more of one vessel repeat the same mistakes
# An hour's fine detail depends on the feed, and how ships lie on the harbour. A day travels better.
_WINDOWS_DISCOUNT_ABROAD, _RESTS_DISCOUNT_ABROAD = 0.3, 0.6


@dataclass(frozen=True)
class Judged:
    """Segments of one kind: their log-probabilities, and each one's vessel."""

    log_p: Floats
    vessel: Ints


@dataclass(frozen=True)
class Days(Judged):
    hours: Floats  # under way
    coverage: Floats32  # by the spatial prior, from 0 to 1
    sized: Mask  # whether the hull's length was an input


@dataclass(frozen=True)
class Evidence:
    windows: Judged
    rests: Judged | None = None
    days: Days | None = None

    @cached_property
    def vessels(self) -> Ints:
        """Those that have a window or a day, in order."""
        return np.union1d(self.windows.vessel, (self.days or self.windows).vessel)

    @cached_property
    def window_terms(self) -> Floats:
        return self.windows.log_p[:, :, None]

    @cached_property
    def coverage(self) -> Floats:
        """How familiar each vessel's waters are, from 0 to 1."""
        if self.days is None:
            return np.ones(len(self.vessels))
        return self._mean(self.days, self.days.coverage[:, None])[:, 0]

    @cached_property
    def vessel_terms(self) -> Floats:
        """(vessels, classes, terms), in the order of `STARTING_WEIGHTS`, or the first three."""
        windows, count = self._mean(self.windows), self._count(self.windows)
        more_windows = np.log(count.clip(1, _MOST_WINDOWS_COUNTED))
        terms = [
            windows,
            windows * more_windows,
            self._mean(self.rests) if self.rests else 0 * windows,
        ]
        if self.days:
            days = self._mean(self.days, weights=day_weights(self.days.hours))
            sized = self._mean(self.days, self.days.sized[:, None])
            growth = np.log(self._count(self.days).clip(1, _MOST_DAYS_COUNTED))
            abroad = 1 - self.coverage[:, None]
            hours = (1 - abroad * _WINDOWS_DISCOUNT_ABROAD) * windows
            terms = [
                hours,
                hours * more_windows,
                (1 - abroad * _RESTS_DISCOUNT_ABROAD) * terms[2],
                *(days, days * growth, days * (count == 0), days * sized, hours * sized),
            ]
        return np.stack(terms, axis=2)

    def _count(self, segments: Judged) -> Ints:
        return np.bincount(segments.vessel, minlength=self._size)[self.vessels, None]

    def _mean(
        self,
        segments: Judged,
        values: Floats | Floats32 | Mask | None = None,
        weights: Floats | None = None,
    ) -> Floats:
        values = segments.log_p if values is None else values
        return np.nan_to_num(mean_by(segments.vessel, values, self._size, weights)[self.vessels])

    @property
    def _size(self) -> int:
        return int(self.vessels.max(initial=-1)) + 1


# For the mean window, the same times the log of their count, and the mean hour at rest. Then the
# mean day, times the log of their count, if it stands alone, and both means if the size is known.
STARTING_WEIGHTS = (0.6, 0.1, 0.3, 0.3, 0.1, 0.5, 0.2, -0.1)


def day_weights(hours_under_way: Floats) -> Floats:
    return np.sqrt(hours_under_way + 0.2)


def mean_by(
    vessel: Ints, values: Floats | Floats32 | Mask, vessels: int, weights: Floats | None = None
) -> Floats:
    """(vessels, columns): the mean of each vessel's rows, leaving out NaN. NaN if it has none."""
    order = np.argsort(vessel, kind="stable")
    present, first = np.unique(vessel[order], return_index=True)
    known = ~np.isnan(values) * (1.0 if weights is None else weights[:, None])
    totals, counts = (
        np.add.reduceat(each[order], first) for each in (np.where(known, values * known, 0), known)
    )
    means = np.full((vessels, values.shape[1]), np.nan)
    means[present] = totals / np.where(counts, counts, np.nan)
    return means

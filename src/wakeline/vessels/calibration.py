"""From a model's outputs for single segments to calibrated probabilities of windows and vessels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.metrics import log_softmax
from wakeline.learning.splits import balanced_weights

_MOST_WINDOWS_COUNTED = 24  # more hours of one vessel repeat the same mistakes
_FALSE_MISMATCHES = 0.015  # the share of truthful vessels that may be flagged
_HIGHEST_MISMATCH_LIMIT = 0.05  # a class more likely than this is never contradicted
_PRIOR_EXAMPLES = 10.0  # the starting weights count as so many examples, which steadies small fits


@dataclass(frozen=True)
class Evidence:
    """Log-probabilities of windows and of hours at rest, each with its vessel's number."""

    windows: Floats
    window_vessel: Ints
    rests: Floats
    rest_vessel: Ints

    @classmethod
    def of_windows(cls, windows: Floats, vessel: Ints) -> Self:
        """With no hours at rest."""
        return cls(windows, vessel, windows[:0], vessel[:0])

    @cached_property
    def vessels(self) -> Ints:
        """The vessels that have a window, in order."""
        return np.flatnonzero(np.bincount(self.window_vessel))

    @cached_property
    def window_terms(self) -> Floats:
        return self.windows[:, :, None]

    @cached_property
    def vessel_terms(self) -> Floats:
        """(vessels, classes, 3): the mean window, the same times log count, the mean rest."""
        moving, windows = self._mean(self.windows, self.window_vessel)
        growth = np.log(np.minimum(windows, _MOST_WINDOWS_COUNTED))
        return np.stack([moving, moving * growth, self._mean(self.rests, self.rest_vessel)[0]], 2)

    def _mean(self, values: Floats, vessel: Ints) -> tuple[Floats, Ints]:
        size = self.vessels.max(initial=-1) + 1
        counts = np.bincount(vessel, minlength=size)[self.vessels, None]
        sums = np.column_stack([np.bincount(vessel, column, size) for column in values.T])
        return sums[self.vessels] / np.maximum(counts, 1), counts


@dataclass(frozen=True)
class SoftmaxScaling:
    """A softmax over a weighted sum of terms, plus a bias for each class."""

    weights: tuple[float, ...]
    bias: tuple[float, ...]

    def __call__(self, terms: Floats) -> Floats:
        """Probabilities, for (examples, classes, terms)."""
        return np.exp(log_softmax((terms * self.weights).sum(axis=2) + self.bias))

    @classmethod
    def fit(cls, terms: Floats, truth: Ints, start: tuple[float, ...]) -> Self:
        """The best log loss with classes weighted equally, held towards the `start` weights."""
        from scipy.optimize import minimize

        classes, share = terms.shape[1], balanced_weights(truth)[:, None]
        prior, target = np.concatenate([start, np.zeros(classes)]), np.eye(classes)[truth]

        def loss(values: Floats) -> tuple[float, Floats]:
            log_p = log_softmax(terms @ values[:-classes] + values[-classes:])
            error, strayed = (np.exp(log_p) - target) * share, values - prior
            slope = np.concatenate([np.tensordot(error, terms, 2), error.sum(axis=0)])
            total = _PRIOR_EXAMPLES / 2 * strayed @ strayed - (log_p * target * share).sum()
            return total, slope + _PRIOR_EXAMPLES * strayed

        best = minimize(loss, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
        return cls(tuple(best[:-classes]), tuple(best[-classes:]))


@dataclass(frozen=True)
class Calibration:
    """Probabilities as if all classes were equally common, and what counts as a mismatch."""

    window: SoftmaxScaling
    vessel: SoftmaxScaling
    mismatch_below: float

    @classmethod
    def fit(cls, evidence: Evidence, labels: Ints, vessels: Mask) -> Self:
        """On the `vessels` under the mask, whose evidence must come from a model new to them."""
        windows, scored = vessels[evidence.window_vessel], vessels[evidence.vessels]
        truth, terms = labels[evidence.vessels][scored], evidence.vessel_terms[scored]
        window_truth = labels[evidence.window_vessel][windows]
        window = SoftmaxScaling.fit(evidence.window_terms[windows], window_truth, (1.0,))
        vessel = SoftmaxScaling.fit(terms, truth, (0.8, 0.1, 0.3))
        truthful = vessel(terms)[np.arange(len(truth)), truth]
        limit = np.quantile(truthful, _FALSE_MISMATCHES, method="lower") if len(truth) else 0.0
        return cls(window, vessel, min(float(limit), _HIGHEST_MISMATCH_LIMIT))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        window, vessel = (
            SoftmaxScaling(*(tuple(map(float, saved[unit][part])) for part in ("weights", "bias")))
            for unit in ("window", "vessel")
        )
        return cls(window, vessel, float(saved["mismatch_below"]))

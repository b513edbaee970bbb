"""From a model's outputs for single segments to calibrated probabilities of windows and vessels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wakeline.ais.ship_types import CATCH_ALL
from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.metrics import log_softmax
from wakeline.learning.splits import balanced_weights
from wakeline.vessels.evidence import STARTING_WEIGHTS, Evidence

# The catch-all is the class least alike from one sea to the next, and would take in every doubt.
_CATCH_ALL_ABROAD = -0.8  # added to its logit
_PRIOR_EXAMPLES = 10.0  # the starting weights count as so many examples, which steadies small fits


@dataclass(frozen=True)
class SoftmaxScaling:
    """A softmax over a weighted sum of terms, plus a bias for each class."""

    weights: tuple[float, ...]
    bias: tuple[float, ...]

    def __call__(self, terms: Floats) -> Floats:
        """Log-probabilities, for (examples, classes, terms)."""
        return log_softmax((terms * self.weights).sum(axis=2) + self.bias)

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
    """Probabilities as if all classes were equally common."""

    window: SoftmaxScaling
    vessel: SoftmaxScaling

    def vessels(self, evidence: Evidence, classes: Sequence[str]) -> Floats:
        """The log-probabilities of `evidence.vessels`."""
        shift = np.outer(1 - evidence.coverage, [name == CATCH_ALL for name in classes])
        return log_softmax(self.vessel(evidence.vessel_terms) + _CATCH_ALL_ABROAD * shift)

    @classmethod
    def fit(cls, views: Sequence[Evidence], labels: Ints, vessels: Mask) -> Self:
        """On the `vessels` under the mask, whose evidence must come from a model new to them.

        The `views` differ only in the hull sizes that the model was given.
        """
        evidence = views[0]
        windows = vessels[evidence.windows.vessel]
        window_truth = labels[evidence.windows.vessel][windows]
        window = SoftmaxScaling.fit(evidence.window_terms[windows], window_truth, (1.0,))
        truth = np.concatenate([labels[each.vessels][vessels[each.vessels]] for each in views])
        terms = np.vstack([each.vessel_terms[vessels[each.vessels]] for each in views])
        vessel = SoftmaxScaling.fit(terms, truth, STARTING_WEIGHTS[: terms.shape[2]])
        return cls(window, vessel)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        window, vessel = (
            SoftmaxScaling(*(tuple(map(float, saved[unit][part])) for part in ("weights", "bias")))
            for unit in ("window", "vessel")
        )
        return cls(window, vessel)

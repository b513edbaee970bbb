"""How much each kind of evidence counts in this input, learned from declarations that may lie."""

import numpy as np

from wakeline.compiled import Floats, Ints
from wakeline.learning.metrics import log_softmax

# The terms: the model, the declared mix, vessels alike, and neighbours in each size of cell.
_USUAL = np.array([0.7, 0.5, 0.7, 0.3, 0.3, 0.3])
MODEL_ALONE = np.array([1.0, 1.0, 0, 0, 0, 0])
_STIFFNESS = 8.0  # holds a small input's weights near the usual ones
_USUALLY_WRONG, _PRIOR_VESSELS = 0.03, 30.0
_ROUNDS = 12
_LONGEST_STEP = 0.5


def fit_weights(terms: Floats, declared: Ints) -> Floats:
    """The weights of (vessels, classes, terms) in a softmax that best predicts the declarations.

    Some share of these is taken to be random, and is fitted too. The larger it is, the nearer the
    weights are held to the model alone.
    """
    rows, classes = np.arange(len(declared)), terms.shape[1]
    weights, wrong = _USUAL, _USUALLY_WRONG
    for _ in range(_ROUNDS):
        p = np.exp(log_softmax(terms @ weights))
        truthful = (1 - wrong) * p[rows, declared]
        truthful /= truthful + wrong / classes
        wrong = ((1 - truthful).sum() + _USUALLY_WRONG * _PRIOR_VESSELS) / (
            len(rows) + _PRIOR_VESSELS
        )
        centred = terms - p[:, None] @ terms
        flat, share = centred.reshape(-1, len(weights)), (truthful[:, None] * p).reshape(-1, 1)
        start = _USUAL + wrong * (MODEL_ALONE - _USUAL)
        slope = truthful @ centred[rows, declared] - _STIFFNESS * (weights - start)
        step = np.linalg.solve((flat * share).T @ flat + _STIFFNESS * np.eye(len(weights)), slope)
        weights = np.maximum(weights + step.clip(-_LONGEST_STEP, _LONGEST_STEP), 0)
    return weights

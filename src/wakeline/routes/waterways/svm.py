"""An RBF support vector machine, fitted by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints
from wakeline.learning.splits import ClassNumbers


@dataclass(frozen=True)
class Svm:
    """One decision for each pair of classes; the class that wins most pairs is the answer."""

    vectors: Floats  # (support vectors, features)
    weights: Floats  # (support vectors, pairs)
    intercepts: Floats  # (pairs,)
    pairs: Ints  # (pairs, 2): the winner when the decision is positive, and when it is not
    gamma: Floats  # no dimensions

    @classmethod
    def fit(cls, points: NDArray[Any], labels: ClassNumbers) -> Self:
        """With scikit-learn's defaults, as the paper names none: C = 1, gamma from the variance."""
        from sklearn.svm import SVC

        points = points.astype(np.float64)
        gamma = 1 / (points.shape[1] * (points.var() or 1.0))
        machine = SVC(kernel="rbf", gamma=gamma).fit(points, labels)
        count = len(machine.classes_)
        pairs = np.array(list(combinations(range(count), 2)))
        class_of = np.repeat(np.arange(count), machine.n_support_)
        weights = np.zeros((len(class_of), len(pairs)))
        for column, (first, second) in zip(weights.T, pairs, strict=True):
            column[class_of == first] = machine.dual_coef_[second - 1, class_of == first]
            column[class_of == second] = machine.dual_coef_[first, class_of == second]
        sign = -1 if count == 2 else 1  # scikit-learn reverses the decision for two classes
        return cls(
            machine.support_vectors_,
            sign * weights,
            sign * machine.intercept_,
            machine.classes_[pairs].astype(np.int64),
            np.array(gamma),
        )

    def __call__(self, points: NDArray[Any]) -> Ints:
        """(examples, classes): the pairs that each class wins."""
        points = points.astype(np.float64)
        squares = (points**2).sum(axis=1)[:, None] + (self.vectors**2).sum(axis=1)
        similarity = np.exp(-self.gamma * (squares - 2 * points @ self.vectors.T))
        winners = np.where(similarity @ self.weights + self.intercepts > 0, *self.pairs.T)
        votes = np.zeros((len(points), self.pairs.max() + 1), dtype=np.int64)
        np.add.at(votes, (np.arange(len(points))[:, None], winners), 1)
        return votes

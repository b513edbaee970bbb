"""A model's adaptation to one input.

Vessels are dealt into folds, and all that judges a fold is learned from the other folds. So no
vessel is judged by anything that has seen what it declares.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.cells import find
from wakeline.learning.metrics import log_softmax
from wakeline.learning.model_file import ModelFile
from wakeline.threads import map_on_threads
from wakeline.vessels.adaptation.likeness import Likeness
from wakeline.vessels.adaptation.neighbours import Neighbours
from wakeline.vessels.adaptation.undeclared import MOST_VOTERS, VESSELS_AT_ONCE, estimated_mix
from wakeline.vessels.adaptation.weighing import MODEL_ALONE, fit_weights
from wakeline.vessels.profiles import Profiles

FEWEST_VESSELS = 30  # a smaller input changes nothing
_FOLDS = 10
_MOST_EXAMPLES = 1600  # the work grows with the cube of this
_MOST_TYPICAL = 4000
_FEWEST_OF_A_CLASS = 5  # declarations, which two classes must have
_PRIOR_VOTES = 0.5  # in every cell, so that one neighbour proves little
_LOWEST_LOG_P, _WORST_FIT = -4.6, 0.4  # reached when about half the declarations are random
_CONSISTENT = 0.2  # share of them that vessels alike must foresee, beyond naming the commonest
_MEMBER = "adaptation/{}/{}.npy"
_SCALE = 4.0  # brings shares to about the size of log-odds


@dataclass(frozen=True)
class Voters:
    """The declaring vessels that were learned from, in the order of their hashed ids."""

    ids: Ints
    folds: Ints
    declared: Ints

    def votes(self, classes: int, without_fold: int) -> Floats:
        return np.eye(classes)[self.declared] * (self.folds != without_fold)[:, None]


@dataclass(frozen=True)
class FoldModels:
    """A row for each fold."""

    declared_mix: Floats
    mix: Floats  # with an estimate for the vessels that declare nothing
    learned: Mask  # whether there were declarations to learn from, or only the mix
    coefficients: Floats  # (folds, examples, classes)
    weights: Floats


@dataclass(frozen=True)
class Adaptation:
    voters: Voters
    neighbours: Neighbours
    likeness: Likeness
    models: FoldModels

    @classmethod
    def fit(cls, profiles: Profiles, declared: Ints, names: tuple[str, ...]) -> Self:
        """`declared` is each vessel's class or -1."""
        classes, folds = len(names), profiles.keys % _FOLDS
        voting = _from_each_fold(profiles, declared >= 0, MOST_VOTERS)
        voting = voting[np.argsort(profiles.ids[voting], kind="stable")]
        voters = Voters(profiles.ids[voting], folds[voting], declared[voting])
        neighbours = Neighbours.of(profiles.points[voting])
        chosen = _from_each_fold(profiles, declared >= 0, _MOST_EXAMPLES)
        examples, own = profiles.take(chosen), np.eye(classes)[declared[chosen]]
        likeness = Likeness.of(profiles.features[profiles.sample(_MOST_TYPICAL)], examples.features)

        counts = np.array(
            [
                np.bincount(declared[(declared >= 0) & (folds != f)], None, classes)
                for f in range(_FOLDS)
            ]
        )
        declared_mix = _shares(counts + 1)
        learned = np.count_nonzero(counts >= _FEWEST_OF_A_CLASS, axis=1) > 1
        mixes, weights = np.empty_like(declared_mix), np.tile(MODEL_ALONE, (_FOLDS, 1))
        coefficients, cells = np.empty((_FOLDS, *own.shape)), neighbours.rows(examples.points)
        fits = likeness.regressions([own - mix for mix in declared_mix], folds[chosen])
        for fold, (coefficients[fold], alike) in enumerate(fits):
            mix, rows = declared_mix[fold], folds[chosen] != fold
            credible = _credible(examples.log_p[rows], alike[rows] + mix, declared[chosen][rows])
            believed = np.where(credible, declared, -1)
            mixes[fold] = _mix(profiles, believed, folds != fold, names)
            learned[fold] &= credible
            if learned[fold]:
                votes = voters.votes(classes, fold)
                near = neighbours.shares(votes, cells[rows], _PRIOR_VOTES * mix, own[rows])
                terms = _terms(examples.log_p[rows], mix, alike[rows], near)
                weights[fold] = fit_weights(terms, declared[chosen][rows])
        models = FoldModels(declared_mix, mixes, learned, coefficients, weights)
        return cls(voters, neighbours, likeness, models)

    def __call__(self, profiles: Profiles) -> tuple[Floats, Floats, Mask]:
        """Each vessel's log-probabilities if classes were equally common, and the mix it is in.

        Also whether it was judged with the help of declarations made in its own waters.
        """
        voter = find(self.voters.ids, profiles.ids)
        folds = np.where(voter < 0, profiles.keys % _FOLDS, np.append(self.voters.folds, 0)[voter])
        log_p, taught = profiles.log_p.copy(), np.zeros(len(profiles), bool)
        batches = [
            members[first : first + VESSELS_AT_ONCE]
            for members in (np.flatnonzero(folds == f) for f in np.flatnonzero(self.models.learned))
            for first in range(0, len(members), VESSELS_AT_ONCE)
        ]
        answers = map_on_threads(
            lambda rows: self._in_fold(folds[rows[0]], profiles.take(rows)), batches
        )
        for rows, answer in zip(batches, answers, strict=True):
            log_p[rows], taught[rows] = answer
        return log_p, self.models.mix[folds], taught

    def _in_fold(self, fold: int, profiles: Profiles) -> tuple[Floats, Mask]:
        cells = self.neighbours.rows(profiles.points)
        models, mix = self.models, self.models.declared_mix[fold]
        alike = self.likeness.kernel(profiles.features) @ models.coefficients[fold]
        near = self.neighbours.shares(self.voters.votes(len(mix), fold), cells, _PRIOR_VOTES * mix)
        logits = _terms(profiles.log_p, mix, alike, near) @ models.weights[fold]
        return log_softmax(logits - np.log(mix)), (cells >= 0).any(axis=(1, 2))

    def members(self) -> dict[str, NDArray[Any]]:
        """Arrays for a model file."""
        return {
            _MEMBER.format(part, each.name): getattr(arrays, each.name)
            for part, arrays in vars(self).items()
            for each in fields(arrays)
        }

    @classmethod
    def restore(cls, saved: ModelFile) -> Self:
        parts: dict[str, Any] = {part.name: part.type for part in fields(cls)}
        restored = cls(
            *(
                kind(*(saved.array(_MEMBER.format(part, each.name)) for each in fields(kind)))
                for part, kind in parts.items()
            )
        )
        models, neighbours = restored.models, restored.neighbours
        if (
            {len(array) for array in vars(models).values()} != {_FOLDS}
            or models.coefficients.shape[1] != len(restored.likeness.examples)
            or len(neighbours.row) != len(neighbours.voter)
        ):
            raise ValueError("the arrays do not fit one another")
        return restored


def _from_each_fold(profiles: Profiles, among: Mask, most: int) -> Ints:
    """Equal samples, so that no fold's vessels decide which of another's are drawn."""
    ranked = profiles.sample(len(profiles))
    ranked = ranked[among[ranked]]
    folds = profiles.keys[ranked] % _FOLDS
    return np.concatenate([ranked[folds == fold][: most // _FOLDS] for fold in range(_FOLDS)])


def _credible(log_p: Floats, alike: Floats, declared: Ints) -> bool:
    """Whether declarations fit the model better than a blind guess, or else fit one another."""
    if not len(declared):
        return True
    own = np.maximum(log_p[np.arange(len(declared)), declared], _LOWEST_LOG_P)
    commonest = np.bincount(declared).max() / len(declared)
    foreseen = np.mean(alike.argmax(axis=1) == declared)
    return bool(
        own.mean() + np.log(log_p.shape[1]) > -_WORST_FIT or foreseen > commonest + _CONSISTENT
    )


def _mix(profiles: Profiles, declared: Ints, among: Mask, names: tuple[str, ...]) -> Floats:
    """Of the vessels under the mask: what they declare, and what the others seem to be."""
    silent = among & (declared < 0)
    seeming = estimated_mix(profiles.log_p[_from_each_fold(profiles, silent, MOST_VOTERS)], names)
    counts = np.bincount(declared[among & ~silent], None, len(names)) + seeming * silent.sum()
    return _shares(counts + 1)


def _shares(counts: Floats | Ints) -> Floats:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _terms(log_p: Floats, mix: Floats, alike: Floats, near: Floats) -> Floats:
    """(vessels, classes, terms), in the order of the weights."""
    leaning = _SCALE * (np.sqrt(near) - np.sqrt(mix)[:, None])
    return np.dstack([log_p, np.broadcast_to(np.log(mix), log_p.shape), _SCALE * alike, leaning])

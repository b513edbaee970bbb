"""What an input shows without any declaration: its mix of types, and that like lies by like."""

from dataclasses import replace

import numpy as np

from wakeline.compiled import Floats
from wakeline.learning.metrics import log_softmax
from wakeline.vessels.adaptation.neighbours import Neighbours
from wakeline.vessels.profiles import Profiles

MOST_VOTERS = 20_000
VESSELS_AT_ONCE = 4096
_NEIGHBOURS_WEIGHT = 0.8
_PRIOR_VESSELS = 2.0  # of each class, which keeps a small input near an even mix
_ROUNDS = 25
# In a new sea, season or feed the model leans towards some class, which a full estimate magnifies.
_TRUST = 0.3
_MERCHANT, _MERCHANT_TRUST = ("cargo", "tanker"), 0.75  # of the rest of the way


def with_neighbours(profiles: Profiles) -> Profiles:
    """Each vessel leans towards what its neighbours seem to be, where the model has no prior."""
    abroad = np.flatnonzero(profiles.coverage < 1)
    if not len(abroad):
        return profiles
    voters = profiles.sample(MOST_VOTERS)
    votes = np.zeros_like(profiles.log_p)
    votes[voters] = np.exp(profiles.log_p[voters])
    neighbours, usual = Neighbours.of(profiles.points[voters]), votes[voters].mean(axis=0) + 1e-4
    log_p = profiles.log_p.copy()
    for rows in np.split(abroad, range(VESSELS_AT_ONCE, len(abroad), VESSELS_AT_ONCE)):
        cells = neighbours.rows(profiles.points[rows])
        leaning = np.log(neighbours.shares(votes[voters], cells, usual, votes[rows]).mean(axis=2))
        weight = _NEIGHBOURS_WEIGHT * (1 - profiles.coverage[rows, None])
        log_p[rows] = log_softmax(log_p[rows] + weight * (leaning - np.log(usual)))
    return replace(profiles, log_p=log_p)


def estimated_mix(log_p: Floats, classes: tuple[str, ...]) -> Floats:
    """The share of each class here: part of the way from an even mix to the likeliest.

    Merchant ships are told from the rest in any sea, so their share is trusted further.
    """
    likelihood, likeliest = np.exp(log_p), np.full(len(classes), 1 / len(classes))
    for _ in range(_ROUNDS):
        likeliest = likeliest * ((1 / (likelihood @ likeliest)) @ likelihood) + _PRIOR_VESSELS
        likeliest /= likeliest.sum()
    mix, group = likeliest**_TRUST, np.isin(classes, _MERCHANT).astype(int)
    mix *= (
        np.bincount(group, likeliest)[group] / np.bincount(group, mix)[group]
    ) ** _MERCHANT_TRUST
    return np.asarray(mix / mix.sum())

"""Which declarations the movement contradicts, by a limit that is set from the input's ships."""

from collections import defaultdict

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CATCH_ALL
from wakeline.compiled import Floats, Ints, Mask

_FALSE_MISMATCHES = 0.016  # the share of truthful vessels that may be flagged
_ENOUGH_CAUGHT = 0.87  # of false declarations; a higher limit would add mostly truthful vessels
_HIGHEST_LIMIT = 0.06  # a type more likely than this is never contradicted
_GROSS, _TRUTHFUL_YET_GROSS = 0.005, 0.008  # a probability, and how many truthful vessels have less
# Among many liars the truthful cannot be counted, and the usual limit has to do.
_MANY_LIARS, _USUAL_LIMIT = 0.1, 0.03

_FASTEST_BARGE_KNOTS = 12.5
_LONGEST_ASSISTANCE_BOAT_M = 15.0


def mismatches(p: Floats, declared: Ints, classes: tuple[str, ...], vessels: pl.DataFrame) -> Mask:
    """From probabilities among equally common classes, and each vessel's declared class or -1."""
    specific = np.array([name != CATCH_ALL for name in classes])  # `other` rules nothing out
    support = _support(p, classes, vessels) if "towing" in classes else p
    rows = np.flatnonzero((declared >= 0) & specific[declared])
    own = support[rows, declared[rows]]
    false_claims = support[rows][
        specific & (np.arange(len(classes)) != p[rows].argmax(axis=1)[:, None])
    ]
    flagged = np.zeros(len(p), bool)
    flagged[rows] = own <= _limit(own, false_claims)
    return flagged


def _support(p: Floats, classes: tuple[str, ...], vessels: pl.DataFrame) -> Floats:
    """A tug with a barge passes for a slow merchant ship, and an assistance boat for a yacht."""
    length, knots = vessels["length"].to_numpy(), vessels["fastest"].to_numpy()
    share = defaultdict(float, zip(classes, p.T, strict=True))
    support = p.copy()
    support[:, classes.index("towing")] += (
        (share["cargo"] + share["tanker"]) * (knots <= _FASTEST_BARGE_KNOTS)
        + share["pleasure"] * ~(length > _LONGEST_ASSISTANCE_BOAT_M)
        + share[CATCH_ALL] * (length <= _LONGEST_ASSISTANCE_BOAT_M)
    )
    return support


def _limit(own: Floats, false_claims: Floats) -> float:
    """The highest under which no more vessels fall than the truthful may, and the liars would.

    `false_claims` is the support for every type but the likeliest of each vessel. The
    liars are counted by the gross contradictions beyond those that truthful ships have.
    """
    if not len(own) or not len(false_claims):
        return 0.0
    own, false_claims = np.sort(own), np.sort(false_claims)
    expected = _TRUTHFUL_YET_GROSS * len(own)
    excess = max(np.count_nonzero(own < _GROSS) - expected - np.sqrt(expected), 0)
    liars = min(excess / max(float(np.mean(false_claims < _GROSS)), 0.1), len(own))
    caught = np.searchsorted(false_claims, own, "right") / len(false_claims)
    allowed = _FALSE_MISMATCHES * (len(own) - liars) + liars * caught
    within = np.arange(1, len(own) + 1) <= np.maximum(allowed, 1)
    within &= (own < _HIGHEST_LIMIT) & ((caught <= _ENOUGH_CAUGHT) | (own < _GROSS))
    return float(own[within].max(initial=_USUAL_LIMIT * min(liars / len(own) / _MANY_LIARS, 1)))

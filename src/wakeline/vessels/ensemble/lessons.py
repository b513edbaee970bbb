"""What the ensemble learns from: the training vessels as many different feeds would show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints
from wakeline.learning.splits import vessel_folds
from wakeline.threads import map_on_threads
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.cut import Cutting, cut
from wakeline.vessels.ensemble.atlas import Sightings
from wakeline.vessels.ensemble.features import Features, Table
from wakeline.vessels.feeds import Feed
from wakeline.vessels.pieces import ANY_RATE_WINDOWS, spread, stays, window_cutting

FOLDS = 5
_WINDOWS_PER_DAY = 8  # of one vessel in a changed feed; another feed's delay picks others

_NO_HEADING = ("heading",)
_POSITIONS = ("heading", "sog", "cog")


@dataclass(frozen=True)
class View:
    """A feed, and its share of the training of the home and the away committee."""

    feed: Feed
    home: float = 1.0
    away: float = 1.0
    min_points: int | None = None


# The first view of each kind is the input as it came, which scores and calibration are based on.
VIEWS = {
    "windows": (
        View(Feed(), home=4),
        View(Feed(delay=1200), home=3),
        View(Feed(delay=-1200), home=2, min_points=5),
        View(Feed(without=_NO_HEADING, delay=600), away=2),
        View(Feed(without=_POSITIONS, delay=-600), home=2, away=2),
        View(Feed(without=("sog",), delay=300), home=0.3, away=0.3),
        View(Feed(without=("cog",), delay=-300), home=0.3, away=0.3),
        View(Feed(interpolated=True, without=_NO_HEADING, delay=900), away=2),
        View(Feed(interpolated=True, without=_POSITIONS, delay=-900), home=0.5),
        View(Feed(interpolated=True, jitter=10, delay=1800)),
        View(Feed(interpolated=True, without=_NO_HEADING, pace=0.65), home=0, away=1.5),
        View(Feed(interpolated=True, jitter=10, pace=0.8), home=0),
        View(Feed(every=180, interpolated=True, without=_NO_HEADING), home=0.5),
        View(Feed(every=120, without=_NO_HEADING, delay=1500), home=0.5, away=0.5),
        View(Feed(every=180, delay=-1500)),
        View(Feed(every=300, without=_POSITIONS, delay=450), home=0.5, away=0.5),
        View(Feed(every=360, delay=-450)),
        View(Feed(every=600, delay=1050)),
        View(Feed(every=600, without=_NO_HEADING, delay=-1050), home=0.5, away=0.5),
        View(Feed(every=900, without=_POSITIONS), home=0.5, away=0.5),
        View(Feed(every=1500, delay=150), home=0.3, away=0.3),
    ),
    "stays": (
        View(Feed(), home=4, away=2),
        View(Feed(without=_POSITIONS, delay=1200)),
        View(Feed(interpolated=True, without=_NO_HEADING, delay=-1200)),
        View(Feed(interpolated=True, jitter=10, delay=600), home=0.5),
        View(Feed(every=180, without=_NO_HEADING, delay=-600), home=0.5),
        View(Feed(every=300, delay=900), home=0.5, away=0.5),
        View(Feed(every=600, delay=1800)),
    ),
}


@dataclass(frozen=True)
class Lessons:
    """Pieces of one kind, from every view in turn."""

    features: NDArray[np.float16]  # travelling, then local, then atlas columns
    travelling: int  # how many columns there are of the first and of the last of these
    places: int
    coverage: Table
    vessel: Ints
    view: Ints

    @classmethod
    def of(
        cls,
        kind: str,
        parts: Sequence[Tracks],
        owners: Ints,
        sightings: Sightings,
        folds: Ints,
        cutting: Cutting,
        seed: int,
    ) -> Self:
        """From vessel-days, where `owners` has the vessel of each value of the tracks' `vessel`.

        No piece meets its own vessel in the atlas, or the model would learn to read the answer.
        """
        tables, coverages, vessels = [], [], []
        for number, view in enumerate(VIEWS[kind]):
            cutter = partial(_pieces, kind, view, None if number else cutting)
            pieces = Tracks.concat(list(map_on_threads(cutter, parts)))
            vessel = owners[pieces.vessel]
            # A new deal for each view varies the atlas too, so that none is learned by heart.
            deal = vessel_folds(np.arange(len(folds)), sightings.labels, FOLDS, seed + number)
            deal = deal if number else folds
            for fold in range(FOLDS):
                chosen = pieces.take(deal[vessel] == fold)
                places, coverage = sightings.atlas(deal != fold).features(chosen)
                features = Features(chosen)
                travelling = features.travelling()
                tables.append(np.hstack([travelling, features.local(), places], dtype=np.float16))
                coverages.append(coverage)
                vessels.append(owners[chosen.vessel])
        views = np.repeat(np.arange(len(vessels)) // FOLDS, [len(rows) for rows in vessels])
        return cls(
            *(np.vstack(tables), travelling.shape[1], places.shape[1]),
            *(np.concatenate(coverages), np.concatenate(vessels), views),
        )


def _pieces(kind: str, view: View, all_of: Cutting | None, days: Tracks) -> Tracks:
    """Every window that `all_of` cuts, or else a few of the view's own."""
    delivered = view.feed.deliver(days)
    if kind == "stays":
        return stays(delivered)
    windows, _ = cut(delivered, all_of or window_cutting(view.min_points, ANY_RATE_WINDOWS))
    return windows if all_of else spread(windows, _WINDOWS_PER_DAY)

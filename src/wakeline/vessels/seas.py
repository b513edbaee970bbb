"""The labelled vessel-days that a model learns from, sampled from one sea or several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.sampling import Labelled, hashed_ids, sample
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Traffic
from wakeline.vessels.labels import Labels
from wakeline.vessels.observations import hull_sizes
from wakeline.vessels.segments import training_days

_MOST_DAYS = 12_000  # vessel-days kept from a larger input, which bounds memory and time


@dataclass(frozen=True)
class Seas:
    """`days.vessel` is a row of the other arrays. Sea 0 is the home waters."""

    days: Tracks
    labels: Ints
    ids: Ints  # hashed
    hulls: Floats
    sea: Ints

    @classmethod
    def sampled(cls, seas: Sequence[Traffic], labels: Labels, classes: Sequence[str]) -> Self:
        each = [cls._of(traffic, labels, classes, number) for number, traffic in enumerate(seas)]
        before = np.cumsum([0, *(len(sea.labels) for sea in each[:-1])])
        days = [
            replace(s.days, vessel=s.days.vessel + n) for s, n in zip(each, before, strict=True)
        ]
        names = "labels", "ids", "hulls", "sea"
        columns = {name: np.concatenate([getattr(sea, name) for sea in each]) for name in names}
        return cls(Tracks.concat(days), **columns)

    @classmethod
    def _of(cls, traffic: Traffic, labels: Labels, classes: Sequence[str], number: int) -> Self:
        hulls: dict[int, Floats] = {}

        def parts() -> Iterator[Labelled]:
            for days, ids, sizes in traffic.map(partial(_labelled_days, labels, classes)):
                hulls.update(zip(ids.tolist(), sizes, strict=True))
                yield days

        drawn, _ = sample(parts(), _MOST_DAYS, len(classes))
        ids, first, vessel = np.unique(drawn.tracks.vessel, return_index=True, return_inverse=True)
        sizes = np.reshape([hulls[each] for each in ids.tolist()], (-1, 2))
        days = replace(drawn.tracks, vessel=vessel)
        return cls(days, drawn.labels[first], ids, sizes, np.full(len(ids), number))

    def of_classes(self, classes: Ints) -> Self:
        """Only vessels of these, which are numbered afresh."""
        kept: Mask = np.isin(self.labels, classes)
        days = self.days.take(kept[self.days.vessel])
        return type(self)(
            replace(days, vessel=(np.cumsum(kept) - 1)[days.vessel]),
            np.searchsorted(classes, self.labels[kept]),
            *(self.ids[kept], self.hulls[kept], self.sea[kept]),
        )


def _labelled_days(
    labels: Labels, classes: Sequence[str], fleet: Fleet
) -> tuple[Labelled, Ints, Floats]:
    numbers = labels.sure(fleet.vessels, classes)
    tracks = training_days(fleet.tracks)
    days = Labelled.of(tracks, fleet.ids(tracks), numbers[tracks.vessel])
    return days, hashed_ids(fleet.vessels["mmsi"]), hull_sizes(fleet.vessels)

"""Which candidates for routes run in the same water, going the same way."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.routes.corridor_loops import ALIGNED
from wakeline.routes.growth import Candidate

BESIDE_M = 200.0  # between two corridors that are in the same water


class Shared(NamedTuple):
    """For each station of one candidate, against another."""

    beside: Mask  # in the same water, going the same way
    station: Ints  # the other's nearest
    offset: Floats  # metres to starboard of the other


def shared_water(route: Candidate, other: Candidate) -> Shared:
    own, theirs = route.corridor, other.corridor
    passage = theirs.trace(own.line)
    offset, beyond = passage.place.offset, passage.place.beyond
    gap = np.abs(offset) - passage.width - np.where(offset < 0, own.right, own.left)
    beside = np.maximum(gap, np.abs(beyond)) <= BESIDE_M
    beside &= np.einsum("sa,sa->s", theirs.forward[passage.nearest], own.forward) >= ALIGNED
    return Shared(beside, passage.nearest, offset)


class Boxed:
    """Candidates, with the boxes that rule out most pairs of them."""

    def __init__(self, routes: Iterable[Candidate] = ()) -> None:
        self.routes = list(routes)
        self.boxes = np.array([each.corridor.box for each in self.routes]).reshape(-1, 2, 3)

    def add(self, route: Candidate) -> None:
        self.routes.append(route)
        self.boxes = np.concatenate([self.boxes, route.corridor.box[None]])

    def near(self, route: Candidate) -> list[int]:
        low, high = route.corridor.box + np.array([[-BESIDE_M], [BESIDE_M]])
        touching = ((self.boxes[:, 0] <= high) & (self.boxes[:, 1] >= low)).all(axis=1)
        return list(np.flatnonzero(touching).tolist())

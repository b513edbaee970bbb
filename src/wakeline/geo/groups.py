"""Things that are linked, directly or through others."""

import numpy as np

from wakeline.compiled import Ints


def linked_groups(count: int, one: Ints, other: Ints) -> Ints:
    """For each of `count` things, the lowest that the links from `one` to `other` join it to."""
    lowest = np.arange(count)
    while (apart := lowest[one] != lowest[other]).any():
        one, other = lowest[one[apart]], lowest[other[apart]]
        np.minimum.at(lowest, np.maximum(one, other), np.minimum(one, other))
        while (lowest != (lower := lowest[lowest])).any():
            lowest = lower
    return lowest

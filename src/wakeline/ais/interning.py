"""Numbering hashes in the order of their first appearance."""

import numpy as np
from numpy.typing import NDArray

from wakeline.compiled import Ints, kernel

Numbers = NDArray[np.int32]
Keys = NDArray[np.uint64]


class Interner:
    def __init__(self) -> None:
        self._known = 0
        self._slots, self._keys = np.zeros(2, np.int32), np.empty(1, np.uint64)

    @property
    def keys(self) -> Keys:
        """By their numbers."""
        return self._keys[: self._known]

    def number(self, keys: Keys) -> tuple[Numbers, Ints]:
        """Each key's number, and where the keys that were new first stand."""
        if self._known + len(keys) > len(self._keys):
            known, size = self.keys, 1 << (self._known + len(keys)).bit_length()
            self._slots, self._keys = np.zeros(2 * size, np.int32), np.empty(size, np.uint64)
            self._known = 0
            self.number(known)
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
        keys = np.require(
            keys, requirements=["C", "W"]
        )  # a read-only array would compile separately
        new = _intern(keys, self._slots, self._keys, self._known, numbers, firsts)
        self._known += new
        return numbers, firsts[:new]


@kernel
def _intern(
    keys: Keys, slots: Numbers, seen: Keys, known: int, numbers: Numbers, firsts: Ints
) -> int:
    """An open-addressed table. Returns how many keys were new."""
    mask, new = len(slots) - 1, 0
    for i in range(len(keys)):
        if i and keys[i] == keys[i - 1]:
            numbers[i] = numbers[i - 1]
            continue
        slot = np.int64(keys[i] >> np.uint64(32)) & mask
        while slots[slot] and seen[slots[slot] - 1] != keys[i]:
            slot = (slot + 1) & mask
        if not slots[slot]:
            seen[known + new], firsts[new] = keys[i], i
            new += 1
            slots[slot] = known + new
        numbers[i] = slots[slot] - 1
    return new

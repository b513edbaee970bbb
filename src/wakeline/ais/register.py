"""Numbering the vessels met while reading, and what each row says about its vessel.

Millions of rows repeat a few thousand claims (id, status, name, type), so each claim is parsed
once and found again by its hash.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.fixes import Batch
from wakeline.ais.identities import canonical_id, is_ship_number, station_drop_reason, status_code
from wakeline.ais.particulars import resolve_particulars
from wakeline.ais.schema.layout import CLAIMS, Layout
from wakeline.ais.tally import DropReason
from wakeline.compiled import Ints, kernel

Numbers = NDArray[np.int32]
Keys = NDArray[np.uint64]


class Register:
    def __init__(self, wanted: frozenset[str] | None) -> None:
        self._wanted = wanted
        self._number_of: dict[str, int] = {}
        self.odd_numbers: set[str] = set()
        self.bad_id: str | None = None  # the latest, to show in a message
        self._claims: list[pl.DataFrame] = []
        # By claim: its vessel (-1 for none), its reason and its navigational status.
        self._meaning = np.empty((3, 0), np.int32)
        self._slots, self._keys = np.empty(0, np.int32), np.empty(0, np.uint64)
        self._rows = np.empty(0, np.int64)

    def enter(self, batch: Batch, layout: Layout) -> tuple[Numbers, Numbers, Numbers]:
        """Each row's vessel number, reason and navigational status."""
        known = self._meaning.shape[1]
        self._reserve(known, known + len(batch.reasons))
        claims, firsts = (
            np.empty(len(batch.reasons), np.int32),
            np.empty(len(batch.reasons), np.int64),
        )
        keys = batch.claim_keys.copy()  # Polars' arrays are read-only, which compiles separately
        new = _intern(keys, self._slots, self._keys, self._rows, known, claims, firsts)
        if new:
            self._parse(batch.claims[firsts[:new]], layout)
        vessels, reasons, statuses = (meaning.take(claims) for meaning in self._meaning)
        return vessels, np.maximum(reasons, batch.reasons), statuses

    def order(self) -> Ints:
        """The vessel numbers in the order of their ids, shorter ones first."""
        ids = pl.Series("id", list(self._number_of), pl.String).to_frame()
        return ids.select(pl.arg_sort_by(pl.col("id").str.len_bytes(), "id").cast(pl.Int64))[
            "id"
        ].to_numpy()

    def vessels(self) -> pl.DataFrame:
        """By vessel number: `mmsi` and the particulars. Ids are integers if all of them are."""
        ids = pl.Series("mmsi", list(self._number_of), pl.String)
        numbers = ids.cast(pl.Int64, strict=False)
        if numbers.cast(pl.String).equals(ids):
            ids = numbers
        claims = pl.concat(self._claims).with_columns(vessel=self._meaning[0])
        claims = claims.with_columns(rows=self._rows[: len(claims)])
        return resolve_particulars(claims, len(ids)).insert_column(0, ids)

    def _reserve(self, known: int, needed: int) -> None:
        if needed <= len(self._keys):
            return
        keys, rows, size = self._keys[:known], self._rows[:known], 1 << needed.bit_length()
        self._slots, self._keys = np.zeros(2 * size, np.int32), np.empty(size, np.uint64)
        self._rows = np.zeros(size, np.int64)
        unused = np.empty(known, np.int32), np.empty(known, np.int64)
        _intern(keys, self._slots, self._keys, self._rows, 0, *unused)
        self._rows[:known] = rows

    def _parse(self, claims: pl.DataFrame, layout: Layout) -> None:
        claims = claims.select(
            (pl.col(role) if role in claims.columns else pl.lit(None)).cast(pl.String).alias(role)
            for role in CLAIMS
        )
        self._claims.append(claims)
        meanings = [
            (*self._identify(text, station_drop_reason(station), layout), status_code(status))
            for text, station, status in claims.select("id", "station", "nav_status").iter_rows()
        ]
        self._meaning = np.hstack([self._meaning, np.array(meanings, np.int32).T])

    def _identify(
        self, text: str | None, reason: DropReason, layout: Layout
    ) -> tuple[int, DropReason]:
        if text is not None and text.strip('\ufeff#" ') == layout.columns["id"]:
            return -1, DropReason.HEADER
        if reason == DropReason.NOT_A_SHIP:
            return -1, reason
        identity = canonical_id(text, any_text=layout.any_id)
        if identity is None:
            self.bad_id = text or self.bad_id
            return -1, DropReason.BAD_ID
        if self._wanted is not None and identity not in self._wanted:
            return -1, DropReason.OTHER_VESSEL
        if not (layout.any_id or is_ship_number(identity)):
            self.odd_numbers.add(identity)
        return self._number_of.setdefault(identity, len(self._number_of)), reason


@kernel
def _intern(
    keys: Keys, slots: Numbers, seen: Keys, rows: Ints, known: int, claims: Numbers, firsts: Ints
) -> int:
    """Number the keys in an open-addressed table. Returns how many were new, listed in `firsts`."""
    mask, new = len(slots) - 1, 0
    for i in range(len(keys)):
        slot = int(np.int64(keys[i] >> np.uint64(16))) & mask
        while slots[slot] and seen[slots[slot] - 1] != keys[i]:
            slot = (slot + 1) & mask
        if not slots[slot]:
            seen[known + new], firsts[new] = keys[i], i
            new += 1
            slots[slot] = known + new
        claims[i] = slots[slot] - 1
        rows[claims[i]] += 1
    return new

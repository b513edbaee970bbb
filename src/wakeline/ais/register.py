"""Numbering the vessels met while reading, and what each row says about its vessel.

Millions of rows repeat a few thousand claims (id, status, name, type), so each claim is parsed
once and found again by its hash.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.fixes import Batch
from wakeline.ais.identities import (
    canonical_id,
    is_long_range,
    is_other_station,
    is_ship_number,
    rounded_id,
    station_drop_reason,
    status_code,
)
from wakeline.ais.particulars import not_understood, resolve_particulars, resolve_voyages
from wakeline.ais.schema.layout import CLAIMS, Layout
from wakeline.ais.schema.names import VOYAGE_DATA
from wakeline.ais.ship_types import is_mark
from wakeline.ais.tally import DropReason
from wakeline.compiled import Ints, Mask, kernel
from wakeline.errors import WakelineError

Numbers = NDArray[np.int32]
Keys = NDArray[np.uint64]


_MOST_VOYAGES = 2**16 - 1  # of one vessel


class Entered(NamedTuple):
    """What each row's claim means."""

    vessel: Numbers  # -1 for none
    reason: Numbers
    nav_status: Numbers
    long_range: Numbers  # 1 for message 27
    voyage: Numbers  # which of the vessel's draughts and destinations it states; 0 for none


class Register:
    def __init__(self, wanted: frozenset[str] | None) -> None:
        self._wanted = wanted
        self._number_of: dict[str, int] = {}
        self._voyages: defaultdict[int, dict[tuple[str, ...], int]] = defaultdict(dict)
        self._heard: set[int] = set()  # not only listed in a table of particulars
        self.odd_numbers: set[str] = set()
        self._claims: list[pl.DataFrame] = []
        self._sources: dict[str, Layout] = {}  # what each claim's `source` stands for
        self._meaning = np.empty((len(Entered._fields), 0), np.int32)
        self._slots, self._keys = np.empty(0, np.int32), np.empty(0, np.uint64)
        self._rows = np.empty(0, np.int64)

    def enter(self, batch: Batch, layout: Layout) -> Entered:
        known, rows = self._meaning.shape[1], len(batch.reasons)
        self._reserve(known, known + rows)
        claims, firsts = np.empty(rows, np.int32), np.empty(rows, np.int64)
        keys = batch.claim_keys.copy()  # Polars' arrays are read-only, which compiles separately
        new = _intern(keys, self._slots, self._keys, self._rows, known, claims, firsts)
        if new:
            self._parse(batch.claims[firsts[:new]], layout)
        vessel, reason, *others = self._meaning.take(claims, axis=1)
        return Entered(vessel, np.maximum(reason, batch.reasons), *others)

    def number_of(self, text: str | None) -> int | None:
        """The vessel with this id; -1 if it was not asked for, and None if it is unknown."""
        identity = canonical_id(text, any_text=True) or ""
        if self._wanted is not None and identity not in self._wanted:
            return -1
        return self._number_of.get(identity)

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
        return resolve_particulars(self._all_claims(), len(ids)).insert_column(0, ids)

    def heard(self) -> Mask:
        return np.isin(np.arange(len(self._number_of)), list(self._heard))

    def voyages(self) -> pl.DataFrame:
        """`vessel`, `voyage`, and the `draught` and `destination` that the number stands for."""
        return resolve_voyages(self._all_claims())

    def review(self) -> Iterator[str]:
        """Notes on what was not understood. Rounded ids are an error."""
        for (source,), claims in self._all_claims().group_by("source", maintain_order=True):
            columns = self._sources[source].columns
            if example := rounded_id(claims["id"].unique().drop_nulls().to_list()):
                raise WakelineError(
                    f"the ids in '{columns['id']}', such as {example}, were rounded, which merges "
                    "ships; export them again as text or integers."
                )
            yield from not_understood(claims.filter(pl.col("vessel") >= 0), columns)
        if self.odd_numbers:
            yield (
                f"Vessels kept though their MMSI is not a ship's, such as "
                f"{min(self.odd_numbers)}: {len(self.odd_numbers):,}."
            )

    def _all_claims(self) -> pl.DataFrame:
        empty = pl.DataFrame(schema=dict.fromkeys((*CLAIMS, "source"), pl.String))
        claims, meaning = pl.concat([empty, *self._claims]), Entered(*self._meaning)
        rows = self._rows[: len(claims)]
        return claims.with_columns(vessel=meaning.vessel, voyage=meaning.voyage, rows=rows)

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
        self._sources[source := repr(layout.columns)] = layout
        unknown = pl.repeat(None, len(claims), dtype=pl.String, eager=True)
        texts = {role: claims.get_column(role, default=unknown).cast(pl.String) for role in CLAIMS}
        self._claims.append(pl.DataFrame({**texts, "source": unknown.fill_null(source)}))
        meanings = []
        roles = "id", "station", "type", "nav_status", *VOYAGE_DATA
        for text, station, kind, status, *stated in zip(
            *(texts[r].to_list() for r in roles), strict=True
        ):
            vessel, reason = self._identify(text, station, kind, layout)
            voyage = 0
            if any(stated):
                known = self._voyages[vessel]
                voyage = known.setdefault((source, *stated), len(known) + 1)
            voyage *= voyage <= _MOST_VOYAGES
            meanings.append((vessel, reason, status_code(status), is_long_range(station), voyage))
        if layout.has_positions:
            self._heard.update(meaning[0] for meaning in meanings)
        self._meaning = np.hstack([self._meaning, np.array(meanings, np.int32).T])

    def _identify(
        self, text: str | None, station: str | None, kind: str | None, layout: Layout
    ) -> tuple[int, DropReason]:
        if text is not None and text.strip('\ufeff#" ') == layout.columns["id"]:
            return -1, DropReason.HEADER
        reason = station_drop_reason(station)
        if reason == DropReason.NOT_A_SHIP or (kind and is_mark(kind)):
            return -1, DropReason.NOT_A_SHIP
        identity = canonical_id(text, any_text=layout.any_id)
        if identity is None:
            return -1, DropReason.BAD_ID
        odd = not (layout.any_id or is_ship_number(identity))
        if odd and is_other_station(identity, station):
            return -1, DropReason.NOT_A_SHIP
        if self._wanted is not None and identity not in self._wanted:
            return -1, DropReason.OTHER_VESSEL
        if odd and layout.has_positions:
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

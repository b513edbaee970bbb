"""Numbering the vessels met while reading, and what each row says about its vessel.

Millions of rows repeat a few thousand claims (id, status, name, type), so each claim is parsed
once and found again by its hash.
"""

import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.fixes import Batch, Senders
from wakeline.ais.identities import (
    canonical_id,
    is_long_range,
    is_other_station,
    is_ship_number,
    rounded_id,
    station_drop_reason,
    status_code,
)
from wakeline.ais.interning import Interner
from wakeline.ais.particulars import not_understood, resolve_particulars, resolve_voyages
from wakeline.ais.schema.layout import CLAIMS, Layout
from wakeline.ais.ship_types import is_mark
from wakeline.ais.tally import DropReason
from wakeline.compiled import Ints, Mask
from wakeline.errors import WakelineError

Claim = tuple[str | None, ...]  # the `CLAIMS`, then their source


class Register:
    def __init__(self, wanted: frozenset[str] | None) -> None:
        self._wanted = wanted
        self._number_of: dict[str, int] = {}
        self._heard: set[int] = set()  # not only listed in a table of particulars
        self.odd_numbers: set[str] = set()
        self._claims: list[Claim] = []
        self._sources: dict[str, Layout] = {}  # what each claim's `source` stands for
        self._meaning = np.empty((len(Senders._fields), 0), np.int32)
        self._interner, self._rows = Interner(), np.empty(0, np.int64)

    def enter(self, batch: Batch, layout: Layout) -> Senders:
        """What each of the batch's distinct claims means."""
        claims, new = self._interner.number(batch.claim_keys)
        if len(new):
            distinct, source = batch.claims.distinct, repr(layout.columns)
            self._sources[source] = layout
            # Row by row, as a gather would queue behind the threads that parse.
            columns = zip(*map(distinct.row, new.tolist()), strict=True)
            texts = dict(zip(distinct.columns, columns, strict=True))
            self._parse([*zip(*(texts.get(role, repeat(None)) for role in CLAIMS), repeat(source))])
        np.add.at(self._rows, claims, batch.claims.rows)
        return Senders(*self._meaning.take(claims, axis=1))

    def absorb(self, other: Self) -> Ints:
        """Take in the claims that another has met. Returns its vessels' numbers here."""
        claims, new = self._interner.number(other._interner.keys)
        self._sources |= other._sources
        self._parse([other._claims[claim] for claim in new.tolist()])
        self._rows[claims] += other._rows[: len(claims)]
        return np.array([self._number_of[identity] for identity in other._number_of], np.int64)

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
        return resolve_particulars(self._all_claims, len(ids)).insert_column(0, ids)

    def heard(self) -> Mask:
        return np.isin(np.arange(len(self._number_of)), list(self._heard))

    def voyages(self) -> pl.DataFrame:
        """`vessel`, `voyage`, and the `draught` and `destination` that the number stands for."""
        return resolve_voyages(self._all_claims)

    def review(self) -> Iterator[str]:
        """Notes on what was not understood. Rounded ids are an error."""
        for (source,), claims in self._all_claims.group_by("source", maintain_order=True):
            columns = self._sources[source].columns
            ids = claims["id"].unique().drop_nulls()
            if example := rounded_id(ids, are_mmsis=not self._sources[source].any_id):
                raise WakelineError(
                    f"the ids in '{columns['id']}', such as {example}, were rounded, which merges "
                    "ships; export them again as text or integers."
                )
            if (
                self._heard.isdisjoint(claims["vessel"].filter(claims["vessel"] >= 0))
                and not self._sources[source].has_positions
            ):
                yield f"No position has an id in '{columns['id']}', so that table is unused."
            yield from not_understood(claims.filter(pl.col("vessel") >= 0), columns)
        if self.odd_numbers:
            yield (
                f"Vessels kept though their MMSI is not a ship's, such as "
                f"{min(self.odd_numbers)}: {len(self.odd_numbers):,}."
            )

    @cached_property
    def _all_claims(self) -> pl.DataFrame:
        claims = pl.DataFrame(
            self._claims, dict.fromkeys((*CLAIMS, "source"), pl.String), orient="row"
        )
        meaning, rows = Senders(*self._meaning[:, : len(claims)]), self._rows[: len(claims)]
        return claims.with_columns(vessel=meaning.vessel, voyage=meaning.voyage, rows=rows)

    def _parse(self, claims: list[Claim]) -> None:
        known, meanings = len(self._claims), []
        self._claims += claims
        for text, station, status, kind, *_, draught, destination, source in claims:
            layout = self._sources[source or ""]
            vessel, reason = self._identify(text, station, kind, layout)
            if layout.has_positions:
                self._heard.add(vessel)
            voyage = 0
            if draught or destination:  # by its content, so that any reader gives the same number
                voyage = zlib.crc32(f"{draught}\0{destination}\0{source}".encode()) >> 1 | 1
            meanings.append((vessel, reason, status_code(status), is_long_range(station), voyage))
        if (needed := len(self._claims)) > len(self._rows):
            self._meaning = np.pad(self._meaning, ((0, 0), (0, needed)))
            self._rows = np.pad(self._rows, (0, needed))
        self._meaning[:, known:needed] = np.reshape(meanings, (-1, len(self._meaning))).T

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

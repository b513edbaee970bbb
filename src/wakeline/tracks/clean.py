"""Cleaning: one time-ordered track for each hull, without duplicates or jumps."""

from collections import Counter

import numpy as np
import polars as pl

from wakeline.ais.fixes import ABSENT, FIX_COLUMNS
from wakeline.ais.tally import REASONS, DropReason, Step
from wakeline.compiled import Ints, Mask
from wakeline.store.runs import Rows
from wakeline.tracks.arrays import Tracks, as_datetimes, offsets_of
from wakeline.tracks.delayed_duplicates import merge_echoes
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.motion import fill_motion
from wakeline.tracks.tracklets import DUPLICATE, find_strands
from wakeline.tracks.voyage_data import declarations

MAX_SPEED = 40.0  # knots

# A strand other than a vessel's largest is a hull if it has this many fixes,
_HULL_FIXES = 10
# or at least a few that make up this share of the vessel's.
_FEW_FIXES, _HULL_SHARE = 3, 0.25
# Two hulls were at sea together, not one after the other, if they take this many turns.
_TURNS = 4
# A long-range report is up to 185 m out, which would spoil a track that has better fixes.
_PRECISE_WITHIN_SECONDS = 300


def clean_rows(rows: Rows, vessels: pl.DataFrame, voyages: pl.DataFrame, max_speed: float) -> Fleet:
    """The fleet that these rows, in any order, make. They may be reordered in place."""
    rows = _in_order(rows)
    declared = declarations(rows, voyages)
    if len(coarse := _superseded(rows)):
        rows = np.delete(rows, coarse)
    fixes = np.array([rows[name] for name in FIX_COLUMNS[:4]])
    vessel = rows["vessel"].astype(np.int64)
    offsets = np.searchsorted(vessel, np.arange(len(vessels) + 1))
    strand, support = find_strands(fixes, offsets, max_speed)

    labelled = np.flatnonzero(strand >= 0)
    labels = strand[labelled]
    owner = np.zeros(len(support), np.int64)
    owner[labels] = vessel[labelled]
    # Receivers without a fix send (0, 0). Only a ship that sails through it is really there.
    null_island = (fixes[1] == 0) & (fixes[2] == 0)
    if null_island.any():
        support[np.bincount(labels, ~null_island[labelled], len(support)) == 0] = 0
    is_hull = _hulls(support, owner, len(vessels))
    if len(doubled := np.flatnonzero(np.bincount(owner[is_hull]) > 1)):
        for first, end in zip(offsets[doubled], offsets[doubled + 1], strict=True):
            own = first + np.flatnonzero(
                (strand[first:end] >= 0) & is_hull[strand[first:end].clip(0)]
            )
            merge_echoes(fixes, own, strand, support, float(max_speed))
        is_hull &= support > 0
    # The two extra entries answer for the negative labels.
    kept = np.flatnonzero(np.append(is_hull, [False, False])[strand])
    lost = strand != DUPLICATE
    lost[kept] = False
    jumps = np.flatnonzero(lost & ~null_island)
    dropped = {
        "duplicate": (strand == DUPLICATE).sum(),
        "position jump": len(jumps),
        "coarse position": len(coarse),
        REASONS[DropReason.NO_POSITION]: (lost & null_island).sum(),
    }

    seen = np.searchsorted(kept, offsets)
    times, unseen = np.append(fixes[0, kept], np.nan), seen[1:] == seen[:-1]
    first_seen, last_seen = (times[np.where(unseen, -1, at)] for at in (seen[:-1], seen[1:] - 1))
    shared = np.zeros(len(vessels), bool)
    hulls = np.flatnonzero(is_hull)
    if (owner[hulls][1:] == owner[hulls][:-1]).any():
        shared, arrivals = _changes_of_hull(kept, strand, vessel, len(vessels))
        jumps = np.union1d(jumps, arrivals)
        kept = kept[np.argsort(strand[kept], kind="stable")]

    columns = [*fixes, *(rows[name] for name in FIX_COLUMNS[4:])]

    def tracks_of(points: Ints, starts: Ints, owners: Ints) -> Tracks:
        chosen = {name: column[points] for name, column in zip(FIX_COLUMNS, columns, strict=True)}
        tracks = Tracks(**chosen, offsets=starts, vessel=owners)
        return fill_motion(tracks, tracks.sog == ABSENT, tracks.cog == ABSENT)

    jumpers, jump_counts = np.unique(vessel[jumps], return_counts=True)
    return Fleet(
        tracks_of(
            kept, np.searchsorted(strand[kept], np.append(hulls, len(support))), owner[hulls]
        ),
        vessels.with_columns(
            first_seen=as_datetimes(first_seen),
            last_seen=as_datetimes(last_seen),
            shared_identity=shared,
        ),
        tracks_of(jumps, offsets_of(jump_counts), jumpers),
        declared,
        Step(len(kept), +Counter({reason: int(count) for reason, count in dropped.items()})),
    )


def _in_order(rows: Rows) -> Rows:
    """By vessel and time, then by the values, so that the input's order decides nothing."""
    vessel, time = rows["vessel"].copy(), rows["time"].copy()
    if ((vessel[1:] < vessel[:-1]) | ((vessel[1:] == vessel[:-1]) & (time[1:] < time[:-1]))).any():
        # Complex numbers sort by two keys in one pass, which is short if they are nearly in order.
        order = np.argsort(vessel + 1j * time, kind="stable")
        rows, vessel, time = rows.take(order), vessel[order], time[order]
    same = (time[1:] == time[:-1]) & (vessel[1:] == vessel[:-1])
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
    ties = rows.take(tied)
    # Unknown values sort last, so the fuller of two reports survives.
    values = [ties[name] for name in ("heading", "cog", "sog")]
    keys = [np.where(value == ABSENT, np.nan, value) for value in values]
    unknown = np.isnan(keys).sum(axis=0)
    ranking = (*values, -ties["nav_status"], *keys, ties["lat"], ties["lon"], unknown)
    rows[tied] = ties[np.lexsort((*ranking, ties["time"], ties["vessel"]))]
    return rows


def _superseded(rows: Rows) -> Ints:
    """The long-range reports that have a precise one of the same vessel near in time."""
    coarse = np.flatnonzero(rows["long_range"])
    if len(coarse) in (0, len(rows)):
        return coarse[:0]
    precise = np.flatnonzero(rows["long_range"] == 0)
    following = np.searchsorted(precise, coarse)
    beside = precise.take(np.array([following - 1, following]), mode="clip")
    near = np.abs(rows["time"][beside] - rows["time"][coarse]) <= _PRECISE_WITHIN_SECONDS
    return coarse[(near & (rows["vessel"][beside] == rows["vessel"][coarse])).any(axis=0)]


def _hulls(support: Ints, owner: Ints, vessels: int) -> Mask:
    """Which strands are ships: each vessel's largest, and any other that is substantial."""
    total = np.bincount(owner, support, vessels)[owner]
    is_hull = (support >= _HULL_FIXES) | (
        (support >= _FEW_FIXES) & (support >= _HULL_SHARE * total)
    )
    ranked = np.lexsort((-support, owner))
    is_hull[ranked[np.unique(owner[ranked], return_index=True)[1]]] = True
    return is_hull & (support > 0)


def _changes_of_hull(kept: Ints, strand: Ints, vessel: Ints, vessels: int) -> tuple[Mask, Ints]:
    """Which ids are shared, and the fixes where any other id reappears out of reach."""
    a, b = kept[:-1], kept[1:]
    changes = b[(strand[a] != strand[b]) & (vessel[a] == vessel[b])]
    shared = np.bincount(vessel[changes], minlength=vessels) >= _TURNS
    return shared, changes[~shared[vessel[changes]]]

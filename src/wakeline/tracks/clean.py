"""Cleaning: one time-ordered track for each hull, without duplicates or jumps."""

from collections import Counter
from typing import SupportsInt

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.fixes import ABSENT, MEASURES
from wakeline.ais.tally import REASONS, DropReason, Step
from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.store.runs import Rows
from wakeline.tracks.arrays import Tracks, as_datetimes, offsets_of
from wakeline.tracks.delayed_duplicates import merge_delayed_duplicates
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.motion import fill_motion
from wakeline.tracks.out_of_order import drop_out_of_order
from wakeline.tracks.tracklets import (
    DUPLICATE,
    HORIZON,
    JUMP,
    NO_POSITION,
    OUT_OF_ORDER,
    Membership,
    find_tracklets,
)
from wakeline.tracks.voyage_data import declarations

MAX_SPEED = 40.0  # knots
LOOK_AHEAD = 3 * HORIZON  # seconds after which no later fix changes whether one is kept

# Two hulls were at sea together, not one after the other, if they take this many turns in HORIZON.
_TURNS = 4
# A long-range report is up to 185 m out, which would spoil a track that has better fixes.
_PRECISE_WITHIN_SECONDS = 300


def clean_rows(rows: Rows, vessels: pl.DataFrame, voyages: pl.DataFrame, max_speed: float) -> Fleet:
    """The fleet that these rows, in any order, make. They may be reordered in place."""
    rows, offsets, any_long_range = _in_order(rows, len(vessels))
    declared = declarations(rows, voyages)
    coarse = _superseded(rows) if any_long_range else offsets[:0]
    if len(coarse):
        rows, offsets = np.delete(rows, coarse), offsets - np.searchsorted(coarse, offsets)

    tracklet, firsts = find_tracklets(rows, offsets, max_speed)
    shared, arrivals = np.zeros(len(vessels), bool), []
    for vessel in np.flatnonzero(np.diff(firsts) > 1).tolist():
        own = slice(offsets[vessel], offsets[vessel + 1])
        kept = tracklet[own][tracklet[own] >= 0]
        if (kept != kept[:1]).any():
            merge_delayed_duplicates(rows[own], tracklet[own], max_speed)
            shared[vessel], reappearances = _changes_of_hull(rows["time"][own], tracklet[own])
            arrivals.append(offsets[vessel] + reappearances)

    points, bounds = np.empty(len(rows), np.int64), np.zeros(firsts[-1] + 2, np.int64)
    _group(tracklet, points, bounds)
    bounds = bounds[:-1]
    drop_out_of_order(rows, tracklet, points, bounds)
    hulls = np.flatnonzero(np.diff(bounds))
    owners = np.searchsorted(firsts, hulls, "right") - 1
    tracks = _tracks(rows, points[: bounds[-1]], np.append(bounds[hulls], bounds[-1]), owners)
    tracks = fill_motion(tracks, tracks.sog == ABSENT, tracks.cog == ABSENT)

    lost = np.flatnonzero(tracklet < 0)
    reason = tracklet[lost]
    dropped: dict[str, SupportsInt] = {
        "duplicate": np.count_nonzero(reason == DUPLICATE),
        "position jump": np.count_nonzero(reason == JUMP),
        "out of order": np.count_nonzero(reason == OUT_OF_ORDER),
        "coarse position": len(coarse),
        REASONS[DropReason.NO_POSITION]: np.count_nonzero(reason == NO_POSITION),
    }
    first_seen, last_seen = np.full((2, len(vessels)), np.nan)
    np.fmin.at(first_seen, owners, tracks.start)
    np.fmax.at(last_seen, owners, tracks.end)
    return Fleet(
        tracks,
        vessels.with_columns(
            first_seen=as_datetimes(first_seen),
            last_seen=as_datetimes(last_seen),
            shared_identity=shared,
        ),
        _by_vessel(rows, np.sort(np.concatenate([lost[reason == JUMP], *arrivals]))),
        _by_vessel(rows, lost[(reason == OUT_OF_ORDER) | (reason == NO_POSITION)]),
        declared,
        Step(len(tracks.time), +Counter({name: int(count) for name, count in dropped.items()})),
    )


def _in_order(rows: Rows, vessels: int) -> tuple[Rows, Ints, bool]:
    """By vessel and time, then by the values, so that the input's order decides nothing.

    Also gives each vessel's first row, and whether any row is a long-range report.
    """
    sizes, same = np.zeros(vessels, np.int64), np.zeros(len(rows), np.bool_)
    ordered, any_long_range = _inspect(rows, sizes, same)
    offsets = offsets_of(sizes)
    if not ordered:
        # Complex numbers sort by two keys in one pass, which is short if they are nearly in order.
        rows = rows.take(np.argsort(rows["vessel"] + 1j * rows["time"], kind="stable"))
        same[:] = False
        _inspect(rows, sizes, same)
    if same.any():
        _rank_ties(rows, np.flatnonzero(same))
    return rows, offsets, any_long_range


def _rank_ties(rows: Rows, tied: Ints) -> None:
    ties = rows.take(tied)
    # Unknown values sort last, so the fuller of two reports survives.
    values = [ties[name] for name in ("heading", "cog", "sog")]
    keys = [np.where(value == ABSENT, np.nan, value) for value in values]
    unknown = np.isnan(keys).sum(axis=0)
    ranking = (*values, -ties["nav_status"], *keys, ties["lat"], ties["lon"], unknown)
    rows[tied] = ties[np.lexsort((*ranking, ties["time"], ties["vessel"]))]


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


def _changes_of_hull(time: Floats, tracklet: Membership) -> tuple[bool, Ints]:
    """Whether one vessel's id is shared, and the other rows where it reappears out of reach."""
    kept = np.flatnonzero(tracklet >= 0)
    changes = kept[1:][np.diff(tracklet[kept]) != 0]
    when = time[changes]
    nearby = np.searchsorted(when, when + HORIZON, "right") - np.searchsorted(when, when - HORIZON)
    return bool((nearby >= _TURNS).any()), changes[nearby < _TURNS]


def _tracks(rows: Rows, points: Ints, offsets: Ints, owners: Ints) -> Tracks:
    # One block for all columns, since a large one is given large pages and so faults less.
    measures, nav_status = np.empty((len(MEASURES), len(points))), np.empty(len(points), np.int8)
    _to_columns(rows, points, measures, nav_status)
    columns = dict(zip(MEASURES, measures, strict=True))
    return Tracks(**columns, nav_status=nav_status, offsets=offsets, vessel=owners)


def _by_vessel(rows: Rows, points: Ints) -> Tracks:
    owners, sizes = np.unique(rows["vessel"][points], return_counts=True)
    fixes = _tracks(rows, points, offsets_of(sizes), owners.astype(np.int64))
    # A speed derived from wild fixes would put them in reach if they were cleaned again.
    for column in (fixes.sog, fixes.cog):
        column[column == ABSENT] = np.nan
    return fixes


@kernel
def _inspect(rows: Rows, sizes: Ints, same: Mask) -> tuple[bool, bool]:
    """Count each vessel's rows, mark those that share an instant, and say if all are in order."""
    ordered, any_long_range = True, False
    for i in range(len(rows)):
        row, before = rows[i], rows[max(i - 1, 0)]
        sizes[row["vessel"]] += 1
        any_long_range |= row["long_range"] != 0
        if row["vessel"] != before["vessel"]:
            ordered &= row["vessel"] > before["vessel"]
        elif row["time"] != before["time"]:
            ordered &= row["time"] > before["time"]
        elif i > 0:
            same[i] = same[i - 1] = True
    return ordered, any_long_range


@kernel
def _group(tracklet: Membership, points: Ints, bounds: Ints) -> None:
    """A counting sort: tracklet `t` gets the rows `points[bounds[t]:bounds[t + 1]]`."""
    for i in range(len(tracklet)):
        if tracklet[i] >= 0:
            bounds[tracklet[i] + 2] += 1
    for t in range(1, len(bounds)):
        bounds[t] += bounds[t - 1]
    for i in range(len(tracklet)):
        if tracklet[i] >= 0:
            points[bounds[tracklet[i] + 1]] = i
            bounds[tracklet[i] + 1] += 1


@kernel
def _to_columns(rows: Rows, points: Ints, measures: Floats, nav_status: NDArray[np.int8]) -> None:
    for i in range(len(points)):
        row = rows[points[i]]
        measures[0, i], measures[1, i], measures[2, i] = row["time"], row["lon"], row["lat"]
        measures[3, i], measures[4, i], measures[5, i] = row["sog"], row["cog"], row["heading"]
        nav_status[i] = row["nav_status"]

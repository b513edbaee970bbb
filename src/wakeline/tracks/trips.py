"""Trips, which run from one stop or edge of coverage to the next, and voyages made of them."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.tally import Step
from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.tracks.arrays import Tracks, as_datetimes, offsets_of
from wakeline.tracks.segmentation import Segmentation
from wakeline.tracks.stops import MOVING, STOPPED, UNKNOWN, States, runs_of
from wakeline.tracks.turns import reversals


@dataclass(frozen=True)
class Journeys:
    """Trips or voyages, in the order of track and time."""

    tracks: Tracks
    track: Ints  # the row of each among the tracks that it was cut from
    first: Ints  # and its first and last fix there
    last: Ints
    step: Step  # a fix that ends one trip and starts the next counts once

    @classmethod
    def between(
        cls, tracks: Tracks, states: States, first: Ints, last: Ints, settings: Segmentation
    ) -> Self:
        points, offsets = _thinned(tracks, first, last, settings)
        sizes = np.diff(offsets)
        if not (enough := sizes >= settings.min_points).all():
            points, offsets = points[np.repeat(enough, sizes)], offsets_of(sizes[enough])
            first, last = first[enough], last[enough]
        track = np.searchsorted(tracks.offsets, first, "right") - 1
        shared = int((first[1:] == last[:-1]).sum())
        kept, spanned = len(points) - shared, int((last - first + 1).sum()) - shared

        at_rest = _stopped_outside(states, first, last)
        too_fast = _too_fast(tracks, first, last, settings.max_speed)
        dropped = {
            "too fast": too_fast,
            "thinned": spanned - kept - too_fast,
            "stopped": at_rest,
            "in too short a segment": len(states) - spanned - at_rest,
        }
        journeys = tracks.gather(points, offsets, tracks.vessel[track])
        return cls(journeys, track, first, last, Step(kept, +Counter(dropped)))


def find_trips(tracks: Tracks, states: States, settings: Segmentation) -> Journeys:
    """Each run of moving steps, divided where the ship turned back."""
    first, last = runs_of(states, MOVING)
    points, offsets = _thinned(tracks, first, last, settings)
    time, lon, lat = (column.take(points) for column in (tracks.time, tracks.lon, tracks.lat))
    turns = points[reversals(time, lon, lat, offsets, settings.min_distance)]
    first, last = np.sort(np.append(first, turns)), np.sort(np.append(last, turns))
    return Journeys.between(tracks, states, first, last, settings)


def find_voyages(
    tracks: Tracks, states: States, trips: Journeys, settings: Segmentation
) -> Journeys:
    """Runs of trips, with the stops between them, that no long stay or silence interrupts."""
    starts = np.ones(len(trips.track), np.bool_)
    pause = tracks.time[trips.first[1:]] - tracks.time[trips.last[:-1]]
    if settings.voyage_gap > settings.long_stay:  # then a silence that it allows is no stay
        lost = np.append(0, np.cumsum(np.diff(tracks.time) * (states[:-1] == UNKNOWN)))
        pause -= lost[trips.first[1:]] - lost[trips.last[:-1]]
    starts[1:] = (pause >= settings.long_stay) | (trips.track[1:] != trips.track[:-1])
    if settings.voyage_gap != settings.long_stay:
        silences = np.flatnonzero(np.diff(tracks.time) > settings.voyage_gap)
        before = np.searchsorted(silences, [trips.last[:-1], trips.first[1:]])
        starts[1:] |= before[0] < before[1]
    first, last = trips.first[starts], trips.last[np.roll(starts, -1)]
    return Journeys.between(tracks, states, first, last, settings)


def stable_ids(mmsi: pl.Series, start: Floats) -> pl.Series:
    """Such as `219000001-20240517T100000`. A second hull that starts in that second gets `-2`."""
    stamp = as_datetimes(start).dt.replace_time_zone(None).dt.strftime("%Y%m%dT%H%M%S")
    ids = (mmsi.cast(pl.String) + "-" + stamp).alias("id")
    if ids.n_unique() == len(ids):
        return ids
    name, repeat = pl.col("id"), pl.int_range(1, pl.len() + 1).over("id")
    numbered = pl.when(repeat > 1).then(name + "-" + repeat.cast(pl.String)).otherwise(name)
    return ids.to_frame().select(numbered).to_series()


def _thinned(tracks: Tracks, first: Ints, last: Ints, settings: Segmentation) -> tuple[Ints, Ints]:
    points = np.empty((last - first + 1).sum(), np.int64)
    offsets = np.zeros(len(first) + 1, np.int64)
    limits = float(settings.thin), float(settings.max_speed)
    _thin(tracks.time, tracks.sog, first, last, *limits, points, offsets)
    return points[: offsets[-1]], offsets


def _spanned(first: Ints, last: Ints, a: Ints, b: Ints) -> Mask:
    """Whether the fixes from `a` to `b` lie in one of the spans from `first` to `last`."""
    return np.asarray(np.append(last, -1)[np.searchsorted(first, a, "right") - 1] >= b)


def _too_fast(tracks: Tracks, first: Ints, last: Ints, max_speed: float) -> int:
    """How many fixes in the spans from `first` to `last` report more than that."""
    if max_speed == math.inf:
        return 0
    fast = np.flatnonzero(tracks.sog > max_speed)
    return int(_spanned(first, last, fast, fast).sum())


def _stopped_outside(states: States, first: Ints, last: Ints) -> int:
    """How many fixes of stops lie in none of the spans from `first` to `last`."""
    spanned = partial(_spanned, first, last)
    begins, ends = runs_of(states, STOPPED)
    fixes = ends - begins + 1 - spanned(begins, begins) - spanned(ends, ends)
    return int(fixes[~spanned(begins, ends)].sum())


@kernel
def _thin(
    time: Floats,
    sog: Floats,
    first: Ints,
    last: Ints,
    thin: float,
    max_speed: float,
    points: Ints,
    offsets: Ints,
) -> None:
    kept = 0
    for span in range(len(first)):
        due = -math.inf
        for i in range(first[span], last[span] + 1):
            if (time[i] >= due or i == last[span]) and not sog[i] > max_speed:
                points[kept] = i
                kept += 1
                if thin > 0:
                    due = (math.floor(time[i] / thin) + 1) * thin
        offsets[span + 1] = kept

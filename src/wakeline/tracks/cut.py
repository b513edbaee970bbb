"""Cutting by fixed rules on reported speed: the models' windows, and the papers' trips."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.geo.sphere import KNOT, within
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.motion import fill_motion


@dataclass(frozen=True)
class Cutting:
    """Every threshold of the cutter, in seconds and knots. The rules apply in this order."""

    name: str  # what the segments are called in the tally
    derive_motion: bool = True  # otherwise fixes without SOG or COG are dropped
    thin: float = 60.0  # keep the first fix in each clock interval this long; 0 keeps all
    min_speed: float = 0.0  # slower fixes are stopped
    keep_stops: bool = False  # keep stopped fixes, unless the stop is long enough to cut at
    max_speed: float = math.inf  # drop fixes that report more, or need more from the last kept one
    period: float = 0.0  # cut on the clock this often; 0 never does
    max_stop: float = math.inf  # cut at stops that last this long; 0 cuts at every one
    max_gap: float = 600.0  # cut where kept fixes are further apart
    min_points: int = 1  # drop segments with fewer
    follow_rate: bool = False  # loosen `max_gap` and `min_points` for a ship that reports seldom
    fewest_points: int = 4  # how far `min_points` may be loosened

    def __post_init__(self) -> None:
        if self.min_points < 1:
            raise WakelineError(f"--min-points must be at least 1, not {self.min_points}.")
        for name in ("thin", "min_speed", "max_speed", "period", "max_stop", "max_gap"):
            if not getattr(self, name) >= 0:
                raise WakelineError(f"{name} must be zero or more, not {getattr(self, name)}.")


WINDOWS = Cutting("windows", min_speed=0.3, max_speed=40.0, period=3600.0, min_points=15)
PAPER_WINDOWS = replace(WINDOWS, derive_motion=False)
PAPER_TRIPS = Cutting("trips", min_speed=1.0, max_stop=0.0, min_points=20)

_DROP_REASONS = (
    "without speed or course",
    "thinned",
    "stopped",
    "too fast",
    "too far from the last fix",
    "in too short a segment",
)
_NO_MOTION, _THINNED, _STOPPED, _TOO_FAST, _TOO_FAR, _TOO_SHORT = range(len(_DROP_REASONS))

_SLOWEST_RATE = 3600.0  # fixes further apart than this say nothing about the way between them
_MISSED_REPORTS = 3.5


def cut(tracks: Tracks, cutting: Cutting) -> tuple[Tracks, Counter[str]]:
    """Cut tracks into segments. Also returns how many fixes each rule dropped."""
    if cutting.derive_motion:
        # A stopped ship's course is noise, and most unknown courses belong to stopped ships.
        dropped_anyway = tracks.sog < (0 if cutting.keep_stops else cutting.min_speed)
        tracks = fill_motion(tracks, cog_wanted=np.isnan(tracks.cog) & ~dropped_anyway)
    max_gap, min_points = _limits(tracks, cutting)
    points, offsets, parents = (np.zeros(len(tracks.time) + 1, np.int64) for _ in range(3))
    reasons = np.zeros(len(_DROP_REASONS), np.int64)
    segments = _cut(
        *(tracks.time, tracks.lon, tracks.lat, tracks.sog, tracks.cog, tracks.offsets),
        *(cutting.derive_motion, float(cutting.thin), float(cutting.min_speed)),
        *(cutting.keep_stops, float(cutting.max_speed), float(cutting.period)),
        *(float(cutting.max_stop), max_gap, min_points),
        *(points, offsets, parents, reasons),
    )
    kept = tracks.gather(
        points[: offsets[segments]],
        offsets[: segments + 1].copy(),
        tracks.vessel[parents[:segments]],
    )
    return kept, +Counter(dict(zip(_DROP_REASONS, reasons.tolist(), strict=True)))


def reporting_interval(tracks: Tracks, min_speed: float) -> Floats:
    """Each track's median seconds between fixes under way, and 0 if it never got under way."""
    interval = np.diff(tracks.time)
    under_way = (tracks.sog[1:] >= min_speed) & (interval <= _SLOWEST_RATE)
    under_way[tracks.offsets[1:-1] - 1] = False
    track, interval = tracks.track_of_point[1:][under_way], interval[under_way]
    ranked = np.append(np.sort(track * 2 * _SLOWEST_RATE + interval) % (2 * _SLOWEST_RATE), 0)
    counts = np.bincount(track, minlength=len(tracks))
    middle = np.cumsum(counts) - counts + (counts - 1) // 2
    return np.where(counts > 0, ranked[middle].round(), 0.0)


def _limits(tracks: Tracks, cutting: Cutting) -> tuple[Floats, Ints]:
    """The longest gap and the fewest points for each track."""
    max_gap = np.full(len(tracks), float(cutting.max_gap))
    min_points = np.full(len(tracks), cutting.min_points)
    if not cutting.follow_rate:
        return max_gap, min_points
    interval = reporting_interval(tracks, cutting.min_speed)
    # `min_points` is meant at one fix a minute: ask for as much time, not as many fixes.
    minutes = np.maximum((interval + 15) // 60, 1)
    scaled = np.ceil(cutting.min_points / minutes).astype(np.int64)
    return (
        np.maximum(max_gap, _MISSED_REPORTS * interval),
        np.minimum(min_points, np.maximum(scaled, cutting.fewest_points)),
    )


@kernel
def _cut(
    time: Floats,
    lon: Floats,
    lat: Floats,
    sog: Floats,
    cog: Floats,
    track_offsets: Ints,
    derive_motion: bool,
    thin: float,
    min_speed: float,
    keep_stops: bool,
    max_speed: float,
    period: float,
    max_stop: float,
    max_gap: Floats,
    min_points: Ints,
    points: Ints,
    offsets: Ints,
    parents: Ints,
    reasons: Ints,
) -> int:
    """Fill `points`, `offsets` and `parents` with the kept segments, and return their number."""
    segments = kept = 0
    for track in range(len(track_offsets) - 1):
        end = track_offsets[track + 1]
        last = stop_end = -1
        slot_end = period_end = -math.inf
        long_stop = must_cut = False
        # The step past the last point closes the last segment.
        for i in range(track_offsets[track], end + 1):
            if i < end:
                if math.isnan(sog[i]) or (math.isnan(cog[i]) and not derive_motion):
                    reasons[_NO_MOTION] += 1
                    continue
                if time[i] < slot_end:
                    reasons[_THINNED] += 1
                    continue
                if thin > 0:
                    slot_end = (math.floor(time[i] / thin) + 1) * thin
                if sog[i] < min_speed:
                    if i > stop_end and max_stop < math.inf:
                        stop_end = i
                        while stop_end + 1 < end and sog[stop_end + 1] < min_speed:
                            stop_end += 1
                        long_stop = time[stop_end] - time[i] >= max_stop
                    if long_stop or not keep_stops:
                        must_cut = must_cut or long_stop
                        reasons[_STOPPED] += 1
                        continue
                if sog[i] > max_speed:
                    reasons[_TOO_FAST] += 1
                    continue
                if period > 0 and time[i] >= period_end:
                    period_end = (math.floor(time[i] / period) + 1) * period
                    last = -1
                if last >= 0:
                    seconds = time[i] - time[last]
                    reach = max_speed * KNOT * seconds
                    if reach < math.inf and not within(lon[last], lat[last], lon[i], lat[i], reach):
                        reasons[_TOO_FAR] += 1
                        continue
                    must_cut = must_cut or seconds > max_gap[track]
            if i == end or last < 0 or must_cut:
                size = kept - offsets[segments]
                if size >= min_points[track]:
                    parents[segments] = track
                    segments += 1
                    offsets[segments] = kept
                else:
                    reasons[_TOO_SHORT] += size
                    kept -= size
                must_cut = False
            if i < end:
                points[kept] = last = i
                kept += 1
    return segments

"""Cutting by fixed rules on reported speed: the models' windows, and the papers' trips."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.geo.sphere import KNOT, within
from wakeline.tracks.arrays import Tracks
from wakeline.tracks.motion import motion_at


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
_FULL_RATE = 104  # seconds between fixes that still round to one a minute
# Hours before, hours after, quantile, and fewest intervals. The median around an hour is its rate,
# unless the ship reported steadily at a slower one up to its end or from its start.
_RATE_MEASURES = ((6, 6, 0.5, 1), (2, 0, 0.1, 3), (0, 2, 0.1, 3))


def cut(tracks: Tracks, cutting: Cutting) -> tuple[Tracks, Counter[str]]:
    """Cut tracks into segments. Also returns how many fixes each rule dropped."""
    sog = tracks.sog
    if cutting.derive_motion and len(unknown := np.flatnonzero(np.isnan(sog))):
        sog = sog.copy()
        sog[unknown] = motion_at(tracks, unknown)[0]
    points, offsets, parents = (np.empty(len(sog) + 1, np.int64) for _ in range(3))
    reasons = np.zeros(len(_DROP_REASONS), np.int64)
    fixes, c = (tracks.time, tracks.lon, tracks.lat, sog, tracks.cog, tracks.offsets), cutting
    rules = c.derive_motion, float(c.thin), float(c.min_speed), c.keep_stops, float(c.max_speed)
    limits = float(c.period), float(c.max_stop), float(c.max_gap), c.min_points
    count = _cut(
        *fixes, *rules, *limits, c.follow_rate, c.fewest_points, points, offsets, parents, reasons
    )
    points, vessel = points[: offsets[count]], tracks.vessel[parents[:count]]
    segments = replace(tracks, sog=sog).gather(points, offsets[: count + 1].copy(), vessel)
    # Only now, since most unknown courses belong to stopped ships.
    if cutting.derive_motion and len(unknown := np.flatnonzero(np.isnan(segments.cog))):
        segments.cog[unknown] = motion_at(tracks, points[unknown])[1]
    return segments, +Counter(dict(zip(_DROP_REASONS, reasons.tolist(), strict=True)))


@kernel
def _first_from(time: Floats, low: int, high: int, when: float) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if time[middle] < when else (low, middle)
    return low


@kernel
def _local_interval(
    time: Floats, sog: Floats, first: int, end: int, hour: float, min_speed: float, floor: int
) -> int:
    """Whole seconds between fixes under way, for the clock hour that starts at `hour`.

    It is the longest of `_RATE_MEASURES`, and at least `floor`. Each is found by bisection, which
    needs no memory and ends at once for a ship that reports often.
    """
    least = floor
    for before, after, share, fewest in _RATE_MEASURES:
        low = _first_from(time, first + 1, end, hour - 3600 * before)
        high = _first_from(time, low, end, hour + 3600 * (1 + after))
        most, guess = int(_SLOWEST_RATE), least
        while least < most:
            count = shorter = 0
            for i in range(low, high):
                interval = time[i] - time[i - 1]
                counts = (sog[i] >= min_speed) & (interval <= _SLOWEST_RATE)
                count += counts
                shorter += counts & (interval < guess + 0.5)
            if count < fewest or shorter >= share * count:
                most = guess
            else:
                least = guess + 1
            guess = (least + most) // 2
    return least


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
    max_gap: float,
    min_points: int,
    follow_rate: bool,
    fewest_points: int,
    points: Ints,
    offsets: Ints,
    parents: Ints,
    reasons: Ints,
) -> int:
    """Fill `points`, `offsets` and `parents` with the kept segments, and return their number."""
    segments = kept = offsets[0] = 0
    floor = int(min(_FULL_RATE, max_gap / _MISSED_REPORTS))
    for track in range(len(track_offsets) - 1):
        first, end = track_offsets[track], track_offsets[track + 1]
        longest_gap, points_here, points_needed = max_gap, min_points, min_points
        last = stop_end = -1
        slot_end = period_end = hour_end = -math.inf
        long_stop = must_cut = False
        # The step past the last point closes the last segment.
        for i in range(first, end + 1):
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
                if follow_rate and time[i] >= hour_end:
                    hour_end = (math.floor(time[i] / 3600) + 1) * 3600.0
                    interval = _local_interval(
                        time, sog, first, end, hour_end - 3600, min_speed, floor
                    )
                    longest_gap = max(max_gap, _MISSED_REPORTS * interval)
                    # `min_points` is meant at one fix a minute: ask for as much time.
                    scaled = math.ceil(min_points / max((interval + 15) // 60, 1))
                    points_here = min(min_points, max(scaled, fewest_points))
                if last >= 0:
                    seconds = time[i] - time[last]
                    reach = max_speed * KNOT * seconds
                    if reach < math.inf and not within(lon[last], lat[last], lon[i], lat[i], reach):
                        reasons[_TOO_FAR] += 1
                        continue
                    must_cut = must_cut or seconds > longest_gap
            if i == end or last < 0 or must_cut:
                size = kept - offsets[segments]
                if size >= points_needed:
                    parents[segments] = track
                    segments += 1
                    offsets[segments] = kept
                else:
                    reasons[_TOO_SHORT] += size
                    kept -= size
                must_cut, points_needed = False, points_here
            if i < end:
                points[kept] = last = i
                kept += 1
    return segments

"""Data augmentation: the same tracks as other providers would have published them."""

from dataclasses import dataclass, replace

import numpy as np

from wakeline.compiled import Floats, Mask
from wakeline.geo.angles import wrapped
from wakeline.tracks.arrays import Tracks, offsets_of
from wakeline.tracks.motion import fill_motion

_LONGEST_BRIDGE = 900.0  # seconds; publishers do not interpolate across longer silences


@dataclass(frozen=True)
class Augmentation:
    """How a provider thins, fills and strips positions. The defaults change nothing."""

    every: float = 0.0  # keep the first fix in each clock interval of so many seconds
    interpolated: bool = False  # then one fix a minute, on straight lines between real ones
    jitter: float = 0.0  # interpolated fixes fall up to so many seconds after the minute
    without: tuple[str, ...] = ()  # of "sog", "cog" and "heading"
    delay: float = 0.0  # seconds added to the clock, which moves the cuts between windows
    pace: float = 1.0  # ships sail the same paths so many times as fast, as smaller ones would
    heard: tuple[float, float] | None = None  # only for so many seconds in every so many
    min_speed: float = 0.0  # slower fixes are left out

    def apply(self, tracks: Tracks) -> Tracks:
        tracks = replace(tracks, time=tracks.time + self.delay)
        if self.pace != 1:
            start = np.repeat(tracks.start, tracks.sizes)
            time = start + (tracks.time - start) / self.pace
            tracks = replace(tracks, time=time, sog=tracks.sog * self.pace)
        if self.heard:
            seconds, period = self.heard
            phase = (tracks.vessel * 0.618 % 1 * period)[tracks.track_of_point]
            tracks = tracks.keep((tracks.time + phase) % period < seconds)
        if self.min_speed:
            tracks = tracks.keep(tracks.sog >= self.min_speed)
        if self.every:
            tracks = tracks.keep(first_in_each(tracks, self.every))
        if self.interpolated:
            tracks = _interpolate(tracks, self.jitter)
        unknown = np.full(len(tracks.time), np.nan)
        tracks = replace(tracks, **dict.fromkeys(self.without, unknown))
        return fill_motion(tracks) if self.without else tracks


def first_in_each(tracks: Tracks, seconds: float) -> Mask:
    """Each track's first fix in every clock interval of this length."""
    first: Mask = np.diff(tracks.time // seconds, prepend=np.nan) != 0
    first[tracks.offsets[:-1]] = True
    return first


def _interpolate(tracks: Tracks, jitter: float) -> Tracks:
    minute = np.ceil(tracks.time / 60).astype(np.int64)
    minutes = np.diff(minute, append=0)
    minutes[np.diff(tracks.time, append=np.inf) > _LONGEST_BRIDGE] = 0
    minutes[tracks.offsets[1:] - 1] = 0
    made = offsets_of(minutes)
    before = np.repeat(np.arange(len(minutes)), minutes)
    start, end = tracks.time[before], tracks.time[before + 1]
    time = 60.0 * (minute[before] + np.arange(len(before)) - made[before])
    # The real fix's time stands in for a random number, so that no seed is needed.
    time = np.minimum(time + np.floor((start * 0.618 + time * 0.414) % 1 * jitter), end - 0.5)
    share = (time - start) / (end - start)

    def between(values: Floats, lowest: float | None = None) -> Floats:
        """With `lowest`, the values are angles from there up, and go the shorter way round."""
        change = values[before + 1] - values[before]
        if lowest is None:
            return values[before] + share * change
        return (values[before] + share * wrapped(change) - lowest) % 360 + lowest

    sizes = np.diff(made[tracks.offsets])
    return Tracks(
        *(time, between(tracks.lon, -180), between(tracks.lat), between(tracks.sog)),
        *(between(tracks.cog, 0), between(tracks.heading, 0), tracks.nav_status[before]),
        offsets=offsets_of(sizes[sizes > 0]),
        vessel=tracks.vessel[sizes > 0],
    )

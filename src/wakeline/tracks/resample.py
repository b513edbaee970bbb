"""Tracks as lines with one common number of points.

`Polylines` is an array of shape (tracks, points, 3): metres from the centre of the Earth. There
a straight-line distance needs no projection and no care at the poles or the antimeridian, and is
short of the great circle by 1 m in 100 km.
"""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.geo.sphere import EARTH_RADIUS
from wakeline.tracks.arrays import Tracks

Polylines = Floats
BLOCK = 8192  # points worked on at a time, so that intermediate arrays stay in the cache


def to_space(lon: Floats, lat: Floats) -> Floats:
    """Degrees to Earth-centred metres, on a new last axis of three."""
    lon, lat = np.broadcast_arrays(lon, lat)
    space = np.empty((*lon.shape, 3))
    lon, lat, rows = lon.ravel(), lat.ravel(), space.reshape(-1, 3)
    for first in range(0, len(rows), BLOCK):
        block = slice(first, first + BLOCK)
        east, north = np.radians(lon[block]), np.radians(lat[block])
        ring = EARTH_RADIUS * np.cos(north)
        rows[block, 0], rows[block, 1] = ring * np.cos(east), ring * np.sin(east)
        rows[block, 2] = EARTH_RADIUS * np.sin(north)
    return space


def to_lon_lat(points: Floats) -> tuple[Floats, Floats]:
    """The inverse of `to_space`."""
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def resample_uniform(tracks: Tracks, points: int = 12) -> Polylines:
    """Each track as `points` points evenly spaced along its length, both ends included."""
    counts = np.full(len(tracks), points)
    return space_evenly(_positions(tracks, points), tracks.offsets, counts).reshape(-1, points, 3)


def resample_by_heading(tracks: Tracks, points: int = 20, angle: float = 10.0) -> Polylines:
    """Each track as `points` points that include its turns: the waterways paper's sampling.

    Compression keeps both ends and each position where the track bends by more than `angle`
    degrees. The points still missing are shared among the legs in proportion to their length. The
    paper does not say what to do with more turns than points: the sharpest are kept.
    """
    space = _positions(tracks, points)
    lines = np.empty((len(tracks), points, 3))
    for line, first, end in zip(lines, tracks.offsets[:-1], tracks.offsets[1:], strict=True):
        corners = _compress(space[first:end], points, angle)
        legs = np.linalg.norm(np.diff(corners, axis=0), axis=1)
        steps = 1 + _apportion(points - len(corners), legs)
        at_corner = np.concatenate([[0], np.cumsum(steps)])
        for axis in range(3):
            line[:, axis] = np.interp(np.arange(points), at_corner, corners[:, axis])
    return lines


def _positions(tracks: Tracks, points: int) -> Floats:
    if points < 2:
        raise WakelineError(f"A line needs at least 2 points, not {points}.")
    return to_space(tracks.lon, tracks.lat)


def _compress(track: Floats, points: int, angle: float) -> Floats:
    """Both ends and up to `points - 2` of the bends sharper than `angle` degrees."""
    moved = np.concatenate([[True], np.diff(track, axis=0).any(axis=1)])
    track = track[moved]
    legs = np.diff(track, axis=0)
    legs /= np.linalg.norm(legs, axis=1, keepdims=True)
    bend = np.degrees(np.arccos(np.clip((legs[:-1] * legs[1:]).sum(axis=1), -1, 1)))
    sharpest = np.argsort(-bend, kind="stable")[: points - 2]
    turns = np.sort(sharpest[bend[sharpest] > angle]) + 1
    return track.take(np.concatenate([[0], turns, [len(track) - 1]]), axis=0)


def _apportion(total: int, weights: Floats) -> Ints:
    """Whole shares of `total` by the largest-remainder rule."""
    weights = weights if weights.any() else np.ones(len(weights))
    exact = total * weights / weights.sum()
    shares: Ints = exact.astype(np.int64)
    shares[np.argsort(shares - exact, kind="stable")[: total - shares.sum()]] += 1
    return shares


def space_evenly(positions: Floats, offsets: Ints, counts: Ints) -> Floats:
    """`counts[i]` evenly spaced points, at least two, along each line i of flat `positions`."""
    spaced = np.empty((int(counts.sum()), positions.shape[1]))
    _space_evenly(np.ascontiguousarray(positions), offsets, counts, spaced)
    return spaced


@kernel
def _space_evenly(
    positions: Floats,
    offsets: Ints,
    counts: Ints,
    spaced: Floats,
) -> None:
    along = np.zeros(len(positions))
    row = 0
    for line in range(len(counts)):
        first, last = offsets[line], offsets[line + 1] - 1
        for i in range(first + 1, last + 1):
            squared = 0.0
            for axis in range(positions.shape[1]):
                squared += (positions[i, axis] - positions[i - 1, axis]) ** 2
            along[i] = along[i - 1] + math.sqrt(squared)
        i = first
        for point in range(counts[line]):
            target = along[last] * point / (counts[line] - 1)
            while i + 1 < last and along[i + 1] < target:
                i += 1
            j = min(i + 1, last)
            share = (target - along[i]) / (along[j] - along[i]) if along[j] > along[i] else 0.0
            for axis in range(positions.shape[1]):
                spaced[row, axis] = (1 - share) * positions[i, axis] + share * positions[j, axis]
            row += 1

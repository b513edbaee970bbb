"""Where ships turn back."""

import math

import numpy as np

from wakeline.compiled import Floats, Ints, Mask, kernel
from wakeline.geo.sphere import KNOT, METRES_PER_DEGREE, wrap
from wakeline.tracks.segmentation import SHORTEST_LEG, TURN_WINDOW

_GIVEN_BACK = 400.0  # metres
_RETRACED = 1000.0  # metres back over the same water that end even a long crossing
_EVEN_RUNS = 1.5  # a shorter crossing counts if neither run is longer than it by this factor
_CROSSING_SPEED = 5.0  # knots made good on both runs; slower craft are working, as in trawling
_SAME_WATER = math.cos(math.radians(25))  # between the way in and the way out


def turning_points(time: Floats, lon: Floats, lat: Floats, offsets: Ints) -> Ints:
    """The fixes at which a ship began to give back the distance that it had made."""
    turns = np.zeros(len(time), np.bool_)
    _mark_turns(time, lon, lat, offsets, turns)
    return np.flatnonzero(turns)


def reversals(time: Floats, lon: Floats, lat: Floats, offsets: Ints, shortest: float) -> Ints:
    """The turning points after which a ship retraced its way, as at a ferry's terminal.

    The others are bends, or manoeuvres that are short beside the run before or after them.
    """
    turns = turning_points(time, lon, lat, offsets)
    retraced = np.zeros(len(turns), np.bool_)
    track = np.searchsorted(offsets, turns, "right") - 1
    first, last = offsets[track], offsets[track + 1] - 1
    _mark_reversals(time, lon, lat, turns, first, last, float(shortest), retraced)
    return turns[retraced]


@kernel
def _offset(lon: Floats, lat: Floats, a: int, b: int, narrowing: float) -> complex:
    """Metres east and north from fix `a` to fix `b`."""
    return complex(wrap(lon[b] - lon[a]) * narrowing, lat[b] - lat[a]) * METRES_PER_DEGREE


@kernel
def _metres(offset: complex) -> float:
    return math.sqrt(offset.real**2 + offset.imag**2)


@kernel
def _mark_turns(time: Floats, lon: Floats, lat: Floats, offsets: Ints, turns: Mask) -> None:
    for track in range(len(offsets) - 1):
        # `origin` is the last turning point, or the window's start; `apex` is farthest from it.
        origin = apex = offsets[track]
        farthest, band, narrowing = 0.0, math.inf, 1.0
        for i in range(offsets[track] + 1, offsets[track + 1]):
            if np.rint(10 * lat[i]) != band:
                band = np.rint(10 * lat[i])
                narrowing = math.cos(math.radians(band / 10))
                farthest = _metres(_offset(lon, lat, origin, apex, narrowing))
            reach = _metres(_offset(lon, lat, origin, i, narrowing))
            if reach < farthest - _GIVEN_BACK:
                turns[apex] = True
                origin = apex
            elif reach <= farthest and time[i] - time[apex] <= TURN_WINDOW:
                continue
            apex = i
            while origin < i - 1 and time[i] - time[origin + 1] > TURN_WINDOW:
                origin += 1
            farthest = _metres(_offset(lon, lat, origin, i, narrowing))


@kernel
def _mark_reversals(
    time: Floats,
    lon: Floats,
    lat: Floats,
    turns: Ints,
    first: Ints,
    last: Ints,
    shortest: float,
    retraced: Mask,
) -> None:
    start = 0  # of the trip
    for n in range(len(turns)):
        apex, start = turns[n], max(start, first[n])
        narrowing = math.cos(math.radians(lat[apex]))
        run_in = run_out = together = fastest_in = fastest_out = 0.0
        earlier = later = apex
        way_in = 0j
        # Walk away from the apex on both sides, keeping level, until the ship turns again.
        while later < last[n] and time[later] - time[apex] < TURN_WINDOW:
            later += 1
            way_out = _offset(lon, lat, apex, later, narrowing)
            out = _metres(way_out)
            if out < run_out - _GIVEN_BACK:
                break
            run_out = max(run_out, out)
            fastest_out = max(fastest_out, out / max(time[later] - time[apex], SHORTEST_LEG))
            while run_in < out and earlier > start and time[apex] - time[earlier] < TURN_WINDOW:
                earlier -= 1
                offset = _offset(lon, lat, apex, earlier, narrowing)
                if _metres(offset) > run_in:
                    way_in, run_in = offset, _metres(offset)
                    seconds = max(time[apex] - time[earlier], SHORTEST_LEG)
                    fastest_in = max(fastest_in, run_in / seconds)
            if (way_in * way_out.conjugate()).real >= _SAME_WATER * run_in * out:
                together = max(together, min(run_in, out))
            if together >= _RETRACED and min(fastest_in, fastest_out) >= _CROSSING_SPEED * KNOT:
                break
        while (
            earlier > start and run_in < 2 * _RETRACED and time[apex] - time[earlier] < TURN_WINDOW
        ):
            earlier -= 1
            run_in = max(run_in, _metres(_offset(lon, lat, apex, earlier, narrowing)))
        enough = min(_RETRACED, max(shortest, run_in / _EVEN_RUNS, run_out / _EVEN_RUNS))
        if together >= enough and min(fastest_in, fastest_out) >= _CROSSING_SPEED * KNOT:
            retraced[n], start = True, apex

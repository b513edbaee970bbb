"""One ship heard twice, once with late time stamps, is not two ships sharing an id.

Its two tracklets take turns, and each lies on the other's path.
"""

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.projection import distance_to_path
from wakeline.store.runs import Rows
from wakeline.tracks.tracklets import JUMP, Membership, reaches

ON_PATH = 1000.0  # metres
_LATEST = 3600.0  # seconds that a duplicate may lag
_JUDGED_IN = 6 * 3600.0  # seconds from a tracklet's start
_CHANGES_LOOKED_AT = 9
_NEIGHBOURS = 7  # fixes on each side, among which the commoner tracklet is believed


def merge_delayed_duplicates(rows: Rows, tracklet: Membership, max_speed: float) -> None:
    """Join one vessel's duplicate tracklets to the earlier one, with JUMP where the two clash."""
    time = rows["time"].copy()
    kept = np.flatnonzero(tracklet >= 0)
    _, starts = np.unique(tracklet[kept], return_index=True)
    _, from_end = np.unique(tracklet[kept][::-1], return_index=True)
    for start, end in sorted(
        zip(starts.tolist(), (len(kept) - 1 - from_end).tolist(), strict=True)
    )[1:]:
        later, began = tracklet[kept[start]], time[kept[start]]
        low, high = np.searchsorted(time, [began - _LATEST, time[kept[end]] + 2 * _LATEST])
        heard = tracklet[low : kept[start]]
        for earlier in np.unique(heard[heard >= 0]):
            both = low + np.flatnonzero(np.isin(tracklet[low:high], (earlier, later)))
            judged = both[time[both] <= began + _JUDGED_IN]
            if _on_one_path(rows[judged], tracklet[judged] == earlier):
                believed = both[_commoner(time[both], tracklet[both] == earlier)]
                tracklet[both] = JUMP
                tracklet[_in_reach(rows, believed, max_speed)] = earlier
                break


def _on_one_path(rows: Rows, own: Mask) -> bool:
    time, lon, lat = (rows[name] for name in ("time", "lon", "lat"))
    changes = np.flatnonzero(own[1:] != own[:-1])

    def on_others_path(i: int) -> bool:
        path = (own != own[i]) & (np.abs(time - time[i]) <= _LATEST)
        return bool(path.any()) and distance_to_path(lon[i], lat[i], lon[path], lat[path]) < ON_PATH

    sampled = changes[:: len(changes) // _CHANGES_LOOKED_AT + 1].tolist()
    return 2 * sum(on_others_path(i) or on_others_path(i + 1) for i in sampled) > len(sampled)


def _commoner(time: Floats, own: Mask) -> Mask:
    """Which fixes belong to the tracklet that has most of their neighbours."""
    index, before = np.arange(len(own)), np.append(0, np.cumsum(own))
    low = np.maximum(index - _NEIGHBOURS, np.searchsorted(time, time - _LATEST))
    high = np.minimum(index + _NEIGHBOURS + 1, np.searchsorted(time, time + _LATEST))
    return np.asarray(own == (2 * (before[high] - before[low]) >= high - low))


def _in_reach(rows: Rows, candidates: Ints, max_speed: float) -> list[int]:
    """The candidates that can be reached, each from the last one taken."""
    taken = candidates[:1].tolist()
    for row in candidates[1:].tolist():
        seconds = rows[row]["time"] - rows[taken[-1]]["time"]
        if seconds >= 1 and reaches(rows[taken[-1]], rows[row], seconds, float(max_speed)):
            taken.append(row)
    return list(taken)

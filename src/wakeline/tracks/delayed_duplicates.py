"""One ship heard twice, once with late time stamps, is not two ships sharing an id.

Its two strands take turns, and each lies on the other's path.
"""

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.projection import distance_to_path
from wakeline.tracks.tracklets import JUMP, reaches

ON_PATH = 1000.0  # metres
_LATEST = 3600.0  # seconds that an echo may lag
_CHANGES_LOOKED_AT = 9
_NEIGHBOURS = 15  # fixes among which the commoner strand is believed


def merge_echoes(fixes: Floats, rows: Ints, strand: Ints, support: Ints, max_speed: float) -> None:
    """Among one vessel's `rows`, give echoes the main strand's label, or JUMP where they clash."""
    labels = np.unique(strand[rows])
    main, *others = labels[np.argsort(-support[labels], kind="stable")]
    for other in others:
        both = rows[np.isin(strand[rows], (main, other))]
        own = strand[both] == main
        if not _is_echo(fixes, both, own):
            continue
        padded = np.pad(own, _NEIGHBOURS // 2, "edge")
        believed = own == (np.convolve(padded, np.ones(_NEIGHBOURS), "valid") > _NEIGHBOURS / 2)
        strand[both], last = JUMP, -1
        for row in both[believed].tolist():
            seconds = fixes[0, row] - fixes[0, last]
            if last < 0 or (seconds >= 1 and reaches(fixes, last, row, seconds, max_speed)):
                strand[row], last = main, row
        support[main], support[other] = support[main] + support[other], 0


def _is_echo(fixes: Floats, rows: Ints, own: Mask) -> bool:
    time, lon, lat = fixes[:3, rows]
    changes = np.flatnonzero(own[1:] != own[:-1])

    def on_others_path(i: int) -> bool:
        path = (own != own[i]) & (np.abs(time - time[i]) <= _LATEST)
        return bool(path.any()) and distance_to_path(lon[i], lat[i], lon[path], lat[path]) < ON_PATH

    sampled = changes[:: len(changes) // _CHANGES_LOOKED_AT + 1].tolist()
    return 2 * sum(on_others_path(i) or on_others_path(i + 1) for i in sampled) > len(sampled)

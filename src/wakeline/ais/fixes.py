"""The form in which every reader delivers its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.ais.interning import Numbers
from wakeline.ais.schema.evidence import Evidence, Fixes
from wakeline.ais.table import Repeated
from wakeline.compiled import Floats, Ints

# `time` is epoch seconds. NaN, or -1 for the status, means that the file says "unknown".
MEASURES = ("time", "lon", "lat", "sog", "cog", "heading")
FIX_COLUMNS = (*MEASURES, "nav_status")

# In `sog` and `cog`: the file has no such column, so cleaning derives the value.
ABSENT = -1.0


@dataclass(frozen=True)
class Batch:
    """Some rows of one input. What they say about their vessels is still unparsed."""

    measures: dict[str, Floats]
    reasons: NDArray[np.int8]  # by each row's time and place alone
    claims: Repeated  # `id`, and whichever of the status and the particulars the input has
    claim_keys: NDArray[np.uint64]  # a hash of each distinct one
    skipped: Counter[str]  # lines that never became rows, by reason
    notes: tuple[str, ...]
    evidence: Evidence
    sampled: Fixes


class Senders(NamedTuple):
    """What claims mean, with an entry for each."""

    vessel: Numbers  # -1 for none
    reason: Numbers  # why its rows are dropped, if they are
    nav_status: Numbers
    long_range: Numbers  # 1 for message 27
    voyage: Numbers  # a number for the draught and destination that it states; 0 for none


@dataclass(frozen=True)
class Positions:
    """A batch once its senders are known."""

    measures: dict[str, Floats]
    sender: Numbers  # for each row, its entry among the senders, or -1 if it is dropped
    senders: Senders
    kept: Ints  # rows of each sender

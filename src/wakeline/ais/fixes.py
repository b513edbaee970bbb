"""The form in which every reader delivers its rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wakeline.ais.schema.evidence import Evidence, Fixes
from wakeline.compiled import Floats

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
    claims: pl.DataFrame  # `id`, and whichever of the status and the particulars the input has
    claim_keys: NDArray[np.uint64]  # equal for rows that claim the same
    skipped: Counter[str]  # lines that never became rows, by reason
    notes: tuple[str, ...]
    evidence: Evidence
    sampled: Fixes

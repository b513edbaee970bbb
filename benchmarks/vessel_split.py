"""The US day's vessels, parted once: four fifths to choose settings on, one fifth to test on."""

import numpy as np
import polars as pl

from benchmarks.harness import reference
from wakeline import clean
from wakeline.learning.splits import hold_out

FIVE = ("fishing", "towing", "sailing", "passenger", "tanker")
SEVEN = ("fishing", "towing", "sailing", "pleasure", "passenger", "cargo", "tanker")


def us_day() -> tuple[pl.DataFrame, pl.DataFrame]:
    """The clean positions of the development vessels, and of the test vessels."""
    day = clean(reference("us-2020-01-01.parquet")).drop("name", "imo", "call_sign", "length")
    vessels = day.unique("mmsi", maintain_order=True)
    _, labels = np.unique(vessels["declared_type"].fill_null("").to_numpy(), return_inverse=True)
    test = pl.col("mmsi").is_in(
        vessels["mmsi"].filter(hold_out(vessels["mmsi"].to_numpy(), labels, 0.2)).implode()
    )
    return day.filter(~test), day.filter(test)

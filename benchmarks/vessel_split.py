"""The US day's vessels, parted once: four fifths to choose settings on, one fifth to test on."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import reference, scratch
from wakeline import VesselClassifier, clean
from wakeline.learning.splits import hold_out

FIVE = ("fishing", "towing", "sailing", "passenger", "tanker")
SEVEN = ("fishing", "towing", "sailing", "pleasure", "passenger", "cargo", "tanker")
US_DAY = ("us-2020-01-01.parquet", "us-hull-sizes.parquet")
OTHER_SEAS = {
    "Kitimat": "kitimat-2018-summer.parquet",
    "Denmark": "denmark-fishing.parquet",
    "North Sea": "north-sea-2022-hour.parquet",
}


@cache
def us_day() -> tuple[pl.DataFrame, pl.DataFrame]:
    """The clean positions of the development vessels, and of the test vessels."""
    day = clean([*map(reference, US_DAY)]).drop("name", "imo", "call_sign")
    vessels = day.unique("mmsi", maintain_order=True)
    _, labels = np.unique(vessels["declared_type"].fill_null("").to_numpy(), return_inverse=True)
    test = pl.col("mmsi").is_in(
        vessels["mmsi"].filter(hold_out(vessels["mmsi"].to_numpy(), labels, 0.2)).implode()
    )
    return day.filter(~test), day.filter(test)


def model_without(left_out: str) -> Path:
    """The shipped recipe without the "US test" vessels or one of `OTHER_SEAS`, trained once."""
    if not (path := scratch(f"without {left_out}.model")).exists():
        home = us_day()[0] if left_out == "US test" else [*map(reference, US_DAY)]
        others = [reference(file) for sea, file in OTHER_SEAS.items() if sea != left_out]
        checkpoint = path.with_suffix(".checkpoint")
        VesselClassifier().fit(home, other_seas=others, checkpoint=checkpoint).save(path)
    return path

"""`python -m benchmarks.fishing_accuracy`: fishing or not at each fix, on boats left out."""

import logging
from unittest import mock

import polars as pl

from benchmarks.fishing_labels import LARGE_BOATS, POSITIONS, labelled, trained
from wakeline import find_fishing
from wakeline.vessels.fishing import activity

FOLDS = 6
MINUTES_APART = (0, 10, 30)


def answered(rows: pl.DataFrame, minutes: int) -> pl.DataFrame:
    """A fix that cleaning dropped has no answer, which is wrong."""
    if minutes:
        slot = pl.col("time").dt.truncate(f"{minutes}m")
        rows = rows.filter(pl.struct("mmsi", slot).is_first_distinct())
    found = find_fishing(rows.select(POSITIONS), per="position").unique(["mmsi", "time"])
    rows = rows.drop_nulls("truth").join(found, ["mmsi", "time"], "left")
    return rows.select(
        "Source", "truth", minutes=minutes, right=pl.col("truth").eq_missing(pl.col("fishing"))
    )


def main() -> None:
    rows, large = labelled(), pl.col("Source").is_in(LARGE_BOATS)
    scored = [answered(rows.filter(large), minutes) for minutes in MINUTES_APART]
    for fold in range(FOLDS):
        small, held = rows.filter(~large), pl.col("mmsi").rank("dense") % FOLDS == fold
        with mock.patch.object(
            activity, "shipped_detector", return_value=trained(small.filter(~held))
        ):
            scored += [answered(small.filter(held), minutes) for minutes in MINUTES_APART]
    fixes = pl.concat(scored)
    recalls = pl.concat([fixes, fixes.with_columns(Source=pl.lit("all fixes"))]).group_by(
        "Source", "minutes", "truth"
    )
    table = recalls.agg(pl.mean("right")).sort("minutes", "Source")
    table = table.pivot("minutes", index="Source", values="right", aggregate_function="mean")
    print(table, table.filter(pl.col("Source") != "all fixes").mean())


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()

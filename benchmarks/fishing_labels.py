"""Labelled boats. `python -m benchmarks.fishing_labels OUT` trains the fishing detector on them."""

import sys
from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.harness import reference
from wakeline import read
from wakeline.tracks.arrays import Tracks
from wakeline.vessels.fishing.detector import FishingDetector
from wakeline.vessels.fishing.training import fit_detector

LARGE_BOATS = ("Ocean", "Iceland")  # never trained on
POSITIONS = ("mmsi", "time", "LAT", "LON", "SOG", "COG", "VesselType")


def labelled() -> pl.DataFrame:
    return pl.read_parquet(reference("fishing-labels.parquet")).with_columns(
        mmsi="MMSI",
        time=pl.col("BaseDateTime").dt.cast_time_unit("us").dt.replace_time_zone("UTC"),
        truth=pl.col("Label") == "fishing",
    )


def trained(rows: pl.DataFrame) -> FishingDetector:
    """On the small boats among these rows."""
    rows = rows.filter(~pl.col("Source").is_in(LARGE_BOATS))
    parts = read(rows.select(POSITIONS)).map(
        lambda fleet: replace(fleet.tracks, vessel=fleet.ids(fleet.tracks).to_numpy())
    )
    tracks = Tracks.concat(list(parts))
    fixes = tracks.to_frame().select("time", mmsi=tracks.vessel[tracks.track_of_point])
    known = rows.unique(["mmsi", "time"], keep="first", maintain_order=True)
    fixes = fixes.join(known, ["mmsi", "time"], "left", maintain_order="left")
    _, sources = np.unique(fixes["Source"].gather(tracks.offsets[:-1]), return_inverse=True)
    return fit_detector(tracks, fixes["truth"].cast(pl.Int64).fill_null(-1).to_numpy(), sources)


if __name__ == "__main__":
    trained(labelled()).save(sys.argv[1])

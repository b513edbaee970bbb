"""The command's own answer, sea by sea: `python -m benchmarks.vessel_seas [SEA ...]`.

No model has seen the sea or the vessels that it is scored on. A vessel is scored if it declares a
type and its positions span a nautical mile. No answer is a wrong answer.
"""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import reference, scratch, wakeline
from benchmarks.vessel_split import OTHER_SEAS, SEVEN, model_without, us_day
from wakeline import clean, sample
from wakeline.ais.ship_types import CLASSES
from wakeline.vessels.model import SHIPPED

DECLARED, PREDICTED, TRUTH = pl.col("declared_type"), pl.col("predicted_type"), pl.col("truth")
WRONG_SHARE = 0.2


@dataclass
class Sea:
    positions: pl.DataFrame
    model: Path
    scored: pl.Expr = field(default_factory=lambda: pl.lit(True))
    tankers_are_cargo: bool = False

    def __post_init__(self) -> None:
        self.positions = self.positions.with_columns(DECLARED.cast(pl.String))
        width, height = (pl.max(axis) - pl.min(axis) for axis in ("lon", "lat"))
        miles = 60 * ((width * pl.mean("lat").radians().cos()) ** 2 + height**2).sqrt()
        vessels = self.positions.group_by("mmsi").agg(truth=DECLARED.first(), miles=miles)
        self.vessels = vessels.sort("mmsi")

    def answers(self, *options: str, declared: pl.Series | None = None) -> pl.DataFrame:
        """With `declared`, the vessels say that instead."""
        positions, source, output = self.positions, scratch("sea.parquet"), scratch("types.parquet")
        if declared is not None:
            claim = pl.col("mmsi").replace_strict(self.vessels["mmsi"], declared)
            positions = positions.with_columns(declared_type=claim)
        positions.write_parquet(source)
        wakeline("classify", source, "--model", self.model, *options, "-o", output)()
        table = self.vessels.join(pl.read_parquet(output), "mmsi")
        table = table.filter(self.scored, pl.col("miles") >= 1, TRUTH.is_not_null())
        if self.tankers_are_cargo:
            table = table.with_columns(
                (TRUTH, PREDICTED)[n].replace("tanker", "cargo") for n in (0, 1)
            )
        return table.with_columns(right=PREDICTED.eq_missing(TRUTH))

    def swapped(self, share: float, classes: tuple[str, ...] = CLASSES) -> pl.Series:
        """So many of the vessels of these classes declare another of them at random."""
        random, truth = np.random.default_rng(0), self.vessels["truth"]
        own = truth.replace_strict(classes, range(len(classes)), default=-1).to_numpy()
        other = pl.Series(classes).gather(
            (own + random.integers(1, len(classes), len(own))) % len(classes)
        )
        return other.zip_with(pl.Series((own >= 0) & (random.random(len(own)) < share)), truth)


def left_out(name: str, scored: pl.Expr | None = None) -> Sea:
    return Sea(
        clean(reference(OTHER_SEAS[name])),
        model_without(name),
        pl.lit(True) if scored is None else scored,
    )


def kattegat() -> Sea:
    """Of its coarse groups, only two are types."""
    rows = pl.read_parquet(reference("kattegat-2025-11.parquet"))
    group = pl.col("Group").replace_strict({"Commercial": 70, "Fishing": 30}, default=None)
    rows = rows.with_columns(VesselType=pl.when(pl.n_unique("Group").over("MMSI") == 1).then(group))
    return Sea(clean(rows.drop("Group")), model_without("Denmark"), tankers_are_cargo=True)


def us_summer() -> Sea:
    """One hour of New York in June, as positions alone. It scores the ships not in the US day."""
    known = pl.concat(us_day())["mmsi"].unique().implode()
    positions = clean(sample.hour)["mmsi", "time", "lon", "lat", "declared_type"]
    return Sea(positions, SHIPPED, ~pl.col("mmsi").is_in(known))


SEAS: dict[str, Callable[[], Sea]] = {
    "US": lambda: Sea(us_day()[1], model_without("US test")),
    "US summer": us_summer,
    # Settings were chosen on every other vessel.
    "Kitimat": lambda: left_out("Kitimat", pl.col("mmsi").rank("dense") % 2 == 1),
    "North Sea": lambda: left_out("North Sea"),
    "Canada": lambda: Sea(
        clean(reference("canada-offshore.parquet")), SHIPPED, tankers_are_cargo=True
    ),
    "Kattegat": kattegat,
    "Denmark": lambda: left_out("Denmark"),
    "China": lambda: Sea(clean(reference("china-fishing.parquet")), SHIPPED),
}


def measure(name: str) -> None:
    sea = SEAS[name]()
    default = sea.answers()
    silent = sea.answers(declared=sea.vessels["truth"].clear(len(sea.vessels)))
    lying = sea.answers(declared=sea.swapped(WRONG_SHARE))
    tables = default, lying, silent, sea.answers("--motion-only"), sea.answers("--no-adapt")
    shares = [f"{table['right'].mean():.1%}" for table in tables]
    shares += [f"{default[column].mean():.1%}" for column in ("confidence", "mismatch")]
    print(f"| {name} | {len(default):,} | {' | '.join(shares)} |", flush=True)
    if name == "Kattegat":
        for table in (default, silent):
            print(
                table.group_by("truth").agg(pl.len(), called_fishing=(PREDICTED == "fishing").sum())
            )
    if name == "US":
        print(default.group_by("truth").agg(pl.mean("right")).sort("truth"))
        for share in (0.05, WRONG_SHARE, 1):
            table = sea.answers(declared=sea.swapped(share, SEVEN))
            print(
                f"{share:.0%} swapped:",
                table.group_by(lies=DECLARED != TRUTH)
                .agg(pl.len(), pl.mean("mismatch"))
                .sort("lies")
                .rows(),
            )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print(
        "| Sea | Vessels | Default | A fifth wrong | None declares | --motion-only "
        "| --no-adapt | Mean confidence | Mismatched |"
    )
    for each in sys.argv[1:] or SEAS:
        measure(each)

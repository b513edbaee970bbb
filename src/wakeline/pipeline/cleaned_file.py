"""Cleaning once, into a file that every command can use as it is."""

import os
from collections.abc import Iterator
from typing import Unpack

import polars as pl

from wakeline.ais.formats.cleaned import Cleaned
from wakeline.output.tables import check_table_path, write_frames
from wakeline.tracks.api import clean_positions
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.stored import summary
from wakeline.tracks.traffic import Reading, Source, opened


def write_cleaned(source: Source, path: str | os.PathLike[str], **reading: Unpack[Reading]) -> None:
    """Write the table of `clean` part by part. As Parquet, it gives the answers of its source."""
    check_table_path(path)
    reading |= {"voyage_data": True, "single_pass": True}
    with opened(source, **reading) as traffic:
        traffic.check_not_read(path)
        summaries = []

        def frames() -> Iterator[pl.DataFrame]:
            for frame, rest in traffic.map(_rows_and_rest):
                summaries.append(rest)
                yield frame

        def metadata() -> dict[str, str]:
            vessels, dropped = map(pl.concat, zip(*summaries, strict=True))
            return Cleaned(vessels, dropped, traffic.jump_speed, traffic.tally.derived).metadata()

        write_frames(frames(), path, metadata)


def _rows_and_rest(fleet: Fleet) -> tuple[pl.DataFrame, tuple[pl.DataFrame, pl.DataFrame]]:
    return clean_positions(fleet), summary(fleet)

"""The small files that come with the positions, such as labels and shapes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from wakeline.ais.archives import Unpacker
from wakeline.ais.files import File
from wakeline.ais.paths import find_paths
from wakeline.ais.table import Table
from wakeline.ais.tally import by_reason
from wakeline.ais.text import Decoder
from wakeline.errors import WakelineError


def files_at(pattern: str | os.PathLike[str]) -> Iterator[File]:
    """Unpacked. Each can be read until the iteration ends."""
    with ExitStack() as stack:
        unpacker = Unpacker(
            lambda name: Path(stack.enter_context(TemporaryDirectory()), name), Decoder()
        )
        paths = find_paths([pattern], "check the path")
        yield from (file for path in paths for file in unpacker.files(path))


def whole_frames(table: Table, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """These columns. Unlike a position, no row here can be spared."""
    for load in table.chunks(columns, ()):
        chunk = load()
        if chunk.skipped:
            raise WakelineError(
                f"{table.name} has bad rows ({by_reason(chunk.skipped)}); fix them."
            )
        yield chunk.frame[list(columns)]

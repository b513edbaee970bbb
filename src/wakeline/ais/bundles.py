"""Small files under one header, read as one: opening a table costs as much as 10,000 rows."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

from wakeline.ais.files import File
from wakeline.ais.schema.evidence import SAMPLE_ROWS

_MOST_BYTES = 2**19  # of one file


@dataclass
class Bundle:
    """It has few enough rows for all to be evidence, so a file that differs is noticed."""

    header: bytes  # the line
    folder: PurePath
    files: list[tuple[File, Path]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # in lines

    @classmethod
    def like(cls, file: File, header: Sequence[str]) -> Bundle | None:
        """An empty one for files like this, if it is small and starts with its header."""
        line = b"".join((_whole(file) or b"").partition(b"\n")[:2])
        named = sum(name.encode() in line for name in header) > len(header) / 2
        return cls(line, PurePath(file.name).parent) if named else None

    def lines_in(self, file: File) -> int:
        """Below the header; 0 if the file does not belong here."""
        if PurePath(file.name).parent != self.folder or not (text := _whole(file)):
            return 0
        return text.startswith(self.header) and text.count(b"\n") - text.endswith(b"\n")

    def has_room(self, lines: int) -> bool:
        return sum(self.sizes) + lines <= SAMPLE_ROWS

    def as_file(self) -> File:
        (first, _), *others = self.files
        name = first.name + f" and {len(others)} more" * bool(others)
        files = [file for file, _ in self.files]
        return File(name, partial(_joined, self.header, files), None, first.incidental)


def _whole(file: File) -> bytes | None:
    """If it is small, plain text with ordinary line ends."""
    with file.binary() as stream:
        text = stream.read(_MOST_BYTES)
    return text if len(text) < _MOST_BYTES and text.isascii() and b"\n" in text else None


def _joined(header: bytes, files: Sequence[File]) -> io.BytesIO:
    bodies = ((_whole(file) or b"")[len(header) :].removesuffix(b"\n") for file in files)
    return io.BytesIO(header + b"\n".join(bodies) + b"\n")

"""A file on disk or inside an archive, as bytes or as text."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from wakeline.ais import limits
from wakeline.ais.text import Decoder, whole_lines
from wakeline.errors import WakelineError

type Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_DAMAGE = (
    *(OSError, EOFError, zipfile.BadZipFile, tarfile.TarError),
    *(zlib.error, zstd.ZstdError, lzma.LZMAError),
)
_FIRST_BLOCK_BYTES = 2**20  # small, because the layout is drafted from it
_BLOCK_BYTES = 16 * 2**20  # reached in steps, so that a short file is shared among threads too


@dataclass(frozen=True)
class File:
    """It can be read many times."""

    name: str
    opener: Opener
    path: Path | None  # set if it lies unpacked on disk
    incidental: bool = False  # it turned up in a folder or archive, and may be anything
    decoder: Decoder = field(default_factory=Decoder)
    lone_returns: bool = False  # its lines end in a carriage return alone

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with naming_damage(self.name), self.opener() as stream:
            yield stream

    def magic(self) -> bytes:
        """Enough of its first bytes to tell any binary format."""
        with self.binary() as stream:
            return stream.read(512)

    def head(self) -> bytes:
        """The first megabyte or so, as UTF-8."""
        with closing(self._text()) as blocks:
            return next(blocks, b"")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The text as UTF-8, whatever the length of its lines."""
        with closing(self._text()) as blocks:
            yield io.BufferedReader(_Joined(blocks))

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        """The text as UTF-8 in blocks of whole lines, without `skip` bytes of its head."""
        for block in whole_lines(self.name, self._text()):
            if len(block) > skip:
                yield block[skip:]
            skip = max(skip - len(block), 0)

    def _text(self) -> Generator[bytes]:
        for block in self.decoder.utf8(self._raw_blocks()):
            yield block.replace(b"\r", b"\n") if self.lone_returns else block

    def _raw_blocks(self) -> Iterator[bytes]:
        with self.binary() as stream:
            size = _FIRST_BLOCK_BYTES
            while block := self._to_end_of_line(stream, size):
                yield block
                size = min(4 * size, _BLOCK_BYTES)

    def _to_end_of_line(self, stream: IO[bytes], size: int) -> bytes:
        if self.path is None:
            return stream.read(size) + stream.readline(limits.LINE_BYTES + 1)
        # Finding the end first saves copying the block to lengthen it.
        start = stream.tell()
        size = min(size, stream.seek(0, io.SEEK_END) - start)
        stream.seek(start + size)
        size += len(stream.readline(limits.LINE_BYTES + 1))
        stream.seek(start)
        return stream.read(size)


class _Joined(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._current = blocks, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._current.readinto(buffer)):
            if (block := next(self._blocks, None)) is None:
                break
            self._current = io.BytesIO(block)
        return size


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise WakelineError(f"Cannot read {name}: {error.strerror}.") from error
        raise WakelineError(
            f"{name} is cut off or damaged ({error}); download or copy it again."
        ) from error

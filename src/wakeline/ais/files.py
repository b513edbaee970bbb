"""From paths, folders, globs and archives to streams of bytes."""

import glob
import io
import lzma
import os
import sys
import zipfile
import zlib
from bz2 import BZ2File
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from gzip import GzipFile
from pathlib import Path, PurePath
from typing import IO, Any

from wakeline.ais import limits
from wakeline.errors import WakelineError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda packed: GzipFile(fileobj=packed),
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
    b"\x50\x2a\x4d\x18": zstd.ZstdFile,  # a skippable frame, which parallel zstd starts with
    b"BZh": BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, zstd.ZstdError, lzma.LZMAError)
# Files so named must be readable. Others that turn up in a folder or archive may be anything.
_DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx", ".nmea", ".nm4"}
_ARCHIVE_SUFFIXES = {".zip", ".gz", ".zst", ".bz2", ".xz"}

_FIRST_BLOCK = 2**20  # small, because the layout is worked out from it
_BLOCK = 16 * 2**20


@dataclass(frozen=True)
class File:
    """A file on disk or inside an archive, which can be read many times."""

    name: str
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None  # set if it lies unpacked on disk
    incidental: bool  # it was not asked for by name and may well not be AIS

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _naming_damage(self.name), self.opener() as stream:
            yield stream

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def with_newlines(self) -> "File":
        """The same, with every carriage return read as a line feed."""
        return File(self.name, partial(_translated, self.opener), None, self.incidental)

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        """The bytes after the first `skip`, in blocks of whole lines."""
        with self.open() as stream:
            stream.read(skip)
            size = _FIRST_BLOCK
            while block := self._next_block(stream, size):
                limits.check_lines(self.name, block)
                yield block
                size = _BLOCK

    def _next_block(self, stream: IO[bytes], size: int) -> bytes:
        if self.path is None:
            return stream.read(size) + stream.readline(limits.LINE_BYTES + 1)
        # Finding the end first saves copying the block to lengthen it.
        start = stream.tell()
        stream.seek(start + size)
        size += len(stream.readline(limits.LINE_BYTES + 1))
        stream.seek(start)
        return stream.read(size)


def find_paths(patterns: Iterable[str | os.PathLike[str]]) -> dict[Path, bool]:
    """Every file meant, once, and whether it only turned up in a folder or glob."""
    found: dict[Path, tuple[Path, bool]] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.is_file():
            found[path.resolve()] = path, False
            continue
        if path.exists() and not path.is_dir():
            raise WakelineError(f"{path} is a pipe or device; save the data to a file first.")
        # Path.glob takes no absolute patterns.
        matches = [path] if path.is_dir() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        files = [file for match in sorted(map(Path, matches)) for file in _files_under(match)]
        if not files:
            problem = "holds no files" if matches else "was not found"
            raise WakelineError(f"{pattern} {problem}; give AIS files, folders or globs.")
        for file in files:
            found.setdefault(file.resolve(), (file, True))
    return dict(found.values())


def find_files(patterns: Iterable[str | os.PathLike[str]]) -> Iterator[File]:
    """The files meant, with archives opened. Their content, not their name, says what they are."""
    open_zip = lru_cache(maxsize=1)(zipfile.ZipFile)
    for path, turned_up in find_paths(patterns).items():
        plain = File(str(path), partial(_plain, path), path, turned_up and _any_name(path))
        magic = plain.read(8)
        unpacker = next((open_ for key, open_ in _UNPACKERS.items() if magic.startswith(key)), None)
        if unpacker:
            yield File(plain.name, partial(_unpacked, path, unpacker), None, plain.incidental)
        elif magic.startswith(b"PK") and magic[2:4] in (b"\3\4", b"\5\6"):
            yield from _zip_members(plain, partial(open_zip, path), path.stat().st_size)
        else:
            yield plain


def _plain(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.is_file() else []
    files = (file for file in path.rglob("*") if not _is_hidden(file.relative_to(path)))
    return sorted(file for file in files if file.is_file())


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in path.parts)


def _any_name(path: PurePath) -> bool:
    return path.suffix.lower() not in _DATA_SUFFIXES | _ARCHIVE_SUFFIXES


def _zip_members(file: File, archive: Callable[[], zipfile.ZipFile], size: int) -> Iterator[File]:
    with _naming_damage(file.name):
        members = archive().infolist()
    # zipfile never yields more than a member's stated size.
    limits.check_expansion(file.name, size, sum(member.file_size for member in members))
    if any(member.filename.startswith("xl/workbook.") for member in members):
        yield file
        return
    members = [m for m in members if not (m.is_dir() or _is_hidden(PurePath(m.filename)))]
    if not members:
        raise WakelineError(f"{file.name} is an empty archive; give a file with AIS positions.")
    for member in members:
        incidental = file.incidental or (len(members) > 1 and _any_name(PurePath(member.filename)))
        opener = partial(_open_member, archive, member)
        yield File(f"{file.name}/{member.filename}", opener, None, incidental)


def _open_member(archive: Callable[[], zipfile.ZipFile], member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive().open(member)
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise WakelineError(
            f"{archive().filename} is encrypted or packed by an unusual method; unpack it first."
        ) from error


class _Metered(io.RawIOBase):
    """Unpacked bytes, for as long as they stay in proportion to the packed ones."""

    def __init__(self, packed: IO[bytes], unpacked: io.BufferedIOBase) -> None:
        self._packed, self._unpacked = packed, unpacked

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(buffer)
        limits.check_expansion(self._packed.name, self._packed.tell(), self._unpacked.tell())
        return size


@contextmanager
def _unpacked(path: Path, unpacker: Callable[[IO[bytes]], Any]) -> Iterator[IO[bytes]]:
    with path.open("rb") as packed, unpacker(packed) as unpacked:
        yield io.BufferedReader(_Metered(packed, unpacked))


class _Newlines(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(len(buffer)).replace(b"\r", b"\n")
        buffer[: len(block)] = block
        return len(block)


@contextmanager
def _translated(opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> Iterator[IO[bytes]]:
    with opener() as stream:
        yield io.BufferedReader(_Newlines(stream))


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise WakelineError(f"Cannot read {name}: {error.strerror}.") from error
        raise WakelineError(
            f"{name} is cut off or damaged ({error}); download or copy it again."
        ) from error

"""Opening compressed files, archives and pipes. Content, not the name, says what each is."""

import io
import lzma
import re
import shutil
import sys
import tarfile
import zipfile
from bz2 import BZ2File
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from gzip import GzipFile
from itertools import count
from pathlib import Path, PurePath
from typing import IO, Any

from wakeline.ais import limits
from wakeline.ais.files import File, Opener, naming_damage
from wakeline.ais.paths import STDIN, is_document, is_hidden
from wakeline.ais.text import Decoder
from wakeline.errors import WakelineError

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda packed: GzipFile(fileobj=packed),
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
    b"\x50\x2a\x4d\x18": zstd.ZstdFile,  # a skippable frame, which parallel zstd starts with
    b"BZh": BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
_TAR = re.compile(rb".{257}ustar[\0 ][0 ]", re.DOTALL)
_READ_OUT_OF_ORDER = re.compile(rb"PAR1|ARROW1|\xd0\xcf\x11\xe0")
# Zip files with one of these members are a workbook, not an archive.
_PACKAGES = re.compile(r"xl/workbook\.\w+|content\.xml")


class _OpenZips:
    """Listing a zip's members anew for each of them would take quadratic time."""

    def __init__(self) -> None:
        self.open = lru_cache(maxsize=2)(zipfile.ZipFile)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _OpenZips, ()  # a worker opens its own


class Unpacker:
    """Finds the files within files. What cannot be read in place is copied to `scratch`."""

    def __init__(self, scratch: Callable[[str], Path], decoder: Decoder) -> None:
        self._scratch, self._decoder = scratch, decoder
        self._copies = count()
        self._zips = _OpenZips()

    def files(self, path: Path, *, incidental: bool = False) -> Iterator[File]:
        if path == STDIN:
            if sys.stdin is None or sys.stdin.isatty():
                raise WakelineError("Nothing is piped to the standard input; name a file.")
            file = File("The standard input", lambda: nullcontext(sys.stdin.buffer), None)
        else:
            in_place = path if path.is_file() else None
            file = File(
                str(path),
                partial(_opened, path.absolute()),
                in_place and path.absolute(),
                incidental,
            )
        file = self._on_disk(replace(file, decoder=self._decoder))
        assert file.path is not None
        yield from self._within(file, limits.Expansion(file.name, file.path.stat().st_size), 0)

    def _within(self, file: File, expansion: limits.Expansion, depth: int) -> Iterator[File]:
        if file.incidental and is_document(file.name):
            yield file
            return
        limits.check_nesting(file.name, depth)
        magic, inner = file.magic(), None
        if way := next((way for key, way in _DECOMPRESSORS.items() if magic.startswith(key)), None):
            opener = partial(_decompressed, file, way, expansion)
            inner = iter([replace(file, opener=opener, path=None)])
        elif _TAR.match(magic):
            inner = self._tar_members(self._on_disk(file), expansion)
        elif _ZIP.match(magic):
            file = self._on_disk(file)
            inner = self._zip_members(file, expansion)
        elif _READ_OUT_OF_ORDER.match(magic):
            file = self._on_disk(file)
        if inner is None:
            yield file
        else:
            for member in inner:
                yield from self._within(member, expansion, depth + 1)

    def _zip_members(self, file: File, expansion: limits.Expansion) -> Iterator[File] | None:
        archive = partial(_archive, self._zips, str(file.path))
        with naming_damage(file.name):
            members = archive().infolist()
        # zipfile never yields more than a member's stated size.
        expansion.reach(f"{file.name}/", sum(member.file_size for member in members))
        if any(_PACKAGES.fullmatch(member.filename) for member in members):
            return None
        files = (m for m in members if not m.is_dir())
        return _members(file, ((m.filename, partial(_zipped, file, archive, m)) for m in files))

    def _tar_members(self, file: File, expansion: limits.Expansion) -> Iterator[File]:
        with file.binary() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            members = [member for member in archive if member.isfile()]
            stream.seek(archive.offset)
            if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("its end is missing")  # tarfile would stop here without a word
        expansion.reach(f"{file.name}/", sum(member.size for member in members))
        return _members(file, ((m.name, partial(_tarred, file, m)) for m in members))

    def _on_disk(self, file: File) -> File:
        if file.path is not None:
            return file
        with file.binary() as stream:
            try:
                with (path := self._scratch(f"input-{next(self._copies)}")).open("wb") as copy:
                    shutil.copyfileobj(stream, copy, 2**20)
            except OSError as error:
                if not error.errno:
                    raise  # damage, which is named as such
                raise WakelineError(
                    f"Cannot keep a copy of {file.name} ({error.strerror}); give --work-dir a "
                    "folder with room for it."
                ) from error
        return replace(file, opener=partial(_opened, path), path=path)


def _members(archive: File, openers: Iterable[tuple[str, Opener]]) -> Iterator[File]:
    shown = [(name, opener) for name, opener in openers if not is_hidden(PurePath(name))]
    if not shown:
        raise WakelineError(f"{archive.name} is an empty archive; give a file with AIS positions.")
    incidental = archive.incidental or len(shown) > 1
    for name, opener in shown:
        yield File(f"{archive.name}/{name}", opener, None, incidental, archive.decoder)


def _archive(zips: _OpenZips, path: str) -> zipfile.ZipFile:
    return zips.open(path)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _zipped(
    file: File, archive: Callable[[], zipfile.ZipFile], member: zipfile.ZipInfo
) -> IO[bytes]:
    try:
        return archive().open(member)
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise WakelineError(
            f"{file.name} is encrypted or packed by an unusual method; unpack it first."
        ) from error


@contextmanager
def _tarred(file: File, member: tarfile.TarInfo) -> Iterator[IO[bytes]]:
    with file.opener() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        content = archive.extractfile(member)
        assert content is not None
        yield content


class _Metered(io.RawIOBase):
    """Decompressed bytes, for as long as they stay in proportion to the packed ones."""

    def __init__(
        self, name: str, packed: IO[bytes], unpacked: Any, total: limits.Expansion
    ) -> None:
        self._name, self._packed, self._unpacked, self._total = name, packed, unpacked, total

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._unpacked.tell()

    def readinto(self, buffer: Any) -> int:
        size = self._unpacked.readinto(buffer)
        limits.check_expansion(self._name, self._packed.tell(), self.tell())
        self._total.reach(self._name, self.tell())
        return size


@contextmanager
def _decompressed(
    file: File, way: Callable[[IO[bytes]], Any], expansion: limits.Expansion
) -> Iterator[IO[bytes]]:
    with file.opener() as packed, way(packed) as unpacked:
        yield io.BufferedReader(_Metered(file.name, packed, unpacked, expansion))

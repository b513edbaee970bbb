"""One day out of a month's zip of many gigabytes, without downloading the other days."""

import io
import os
import re
import zipfile
from datetime import date
from functools import partial
from http import HTTPStatus
from pathlib import Path

import httpx

from wakeline.ais.fetch.retries import is_found, retried
from wakeline.ais.fetch.transfer import Excerpt, download, version_of
from wakeline.errors import WakelineError

_TAIL_BYTES = 1 << 17  # holds a zip's longest comment, and a directory of hundreds of members


class _Tail(io.BytesIO):
    """The end of a remote file, at its true offsets. That is where a zip lists its members."""

    def __init__(self, content: bytes, size: int, version: str) -> None:
        super().__init__(content)
        self.size, self.version, self._start = size, version, size - len(content)

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        super().seek(offset - self._start if whence == os.SEEK_SET else offset, whence)
        return self.tell()

    def tell(self) -> int:
        return self._start + super().tell()


def download_day(client: httpx.Client, url: str, day: date, path: Path) -> bool:
    """Whether the server has the day. It is saved as a zip of its own, still packed."""
    tail = retried(partial(_tail_of, client, url), url)
    if tail is None:
        return False
    try:
        with zipfile.ZipFile(tail) as archive:
            members, end = archive.infolist(), archive.start_dir
    except (zipfile.BadZipFile, ValueError) as error:
        raise _only_whole(url, tail.size, "Its list of days cannot be read") from error
    named = re.compile(rf"{day:%Y[-_]?%m[-_]?%d}\.csv$", re.IGNORECASE)
    found = [member for member in members if named.search(member.filename)]
    if not found:
        if not any(re.search(r"\d{4}([-_]?\d\d){2}\.csv$", each.filename) for each in members):
            raise _only_whole(url, tail.size, "Its files are not named by day")
        return False
    member = max(found, key=lambda each: each.file_size)
    start = member.header_offset
    stop = min((each.header_offset for each in members if each.header_offset > start), default=end)
    excerpt = Excerpt(range(start, stop), tail.version, partial(_add_directory, member))
    return download(client, url, path, b"PK", excerpt)


def _tail_of(client: httpx.Client, url: str) -> _Tail | None:
    with client.stream("GET", url, headers={"Range": f"bytes=-{_TAIL_BYTES}"}) as response:
        if not is_found(response, url):
            return None
        size = response.headers.get("Content-Range", "").rpartition("/")[2]
        if response.status_code != HTTPStatus.PARTIAL_CONTENT or not size.isdecimal():
            whole = int(response.headers.get("Content-Length", 0))
            raise _only_whole(url, whole, "The server does not send parts of it")
        return _Tail(response.read(), int(size), version_of(response))


def _add_directory(member: zipfile.ZipInfo, path: Path) -> None:
    """A member's bytes, followed by a directory that lists it, are a zip."""
    member.header_offset = 0
    with path.open("r+b") as file:
        file.seek(0, os.SEEK_END)
        with zipfile.ZipFile(file, "w") as archive:
            archive.filelist.append(member)


def _only_whole(url: str, size: int, cause: str) -> WakelineError:
    about = f" ({size / 1e6:,.0f} MB)" if size else ""
    return WakelineError(
        f"That month is one archive, {url}{about}. {cause}; download it whole, and give it to "
        "any command with --start and --end."
    )

"""One download that carries on where it broke, in this run or a later one."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from wakeline.ais.fetch.retries import Transient, is_found, retried
from wakeline.errors import WakelineError

log = logging.getLogger("wakeline")
progress = logging.getLogger("wakeline.progress")


@dataclass(frozen=True)
class Excerpt:
    """Some of the bytes of one version of a file, and how to make them a file of their own."""

    span: range
    version: str
    complete: Callable[[Path], None]


def download(
    client: httpx.Client, url: str, path: Path, magic: bytes, excerpt: Excerpt | None = None
) -> bool:
    """Whether the server has the file. Until it is whole, it lies under a hidden name."""
    lock = _hidden(path, "lock")
    try:
        with FileLock(lock, timeout=0):
            transfer = _Transfer(client, url, path, excerpt)
            if found := retried(transfer.attempt, url, lambda: transfer.gained):
                transfer.finish(magic)
    except Timeout as error:
        raise WakelineError(f"Another run is downloading {path}; wait for it.") from error
    lock.unlink(missing_ok=True)
    return found


def version_of(response: httpx.Response) -> str:
    """What If-Range accepts, which a weak ETag is not."""
    tag = response.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified", "")


def _hidden(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")


class _Transfer:
    def __init__(self, client: httpx.Client, url: str, path: Path, excerpt: Excerpt | None) -> None:
        self._client, self._url, self._path, self._excerpt = client, url, path, excerpt
        self._part, self._version = _hidden(path, "part"), _hidden(path, "etag")
        self._restarted = False
        self.gained = 0  # bytes, without those of attempts that had to begin again from zero

    def attempt(self) -> bool:
        have, version = self._kept()
        start, last = have, ""
        if self._excerpt:
            start, last = self._excerpt.span.start + have, str(self._excerpt.span[-1])
        wanted = {"Range": f"bytes={start}-{last}"} if have or self._excerpt else {}
        if wanted and version:
            wanted["If-Range"] = version  # a file that has changed then comes whole
        with self._client.stream("GET", self._url, headers=wanted) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                self._discard()
            if not is_found(response, self._url):
                return False
            partial = response.status_code == HTTPStatus.PARTIAL_CONTENT
            fits = (
                partial
                and version_of(response) == version  # not every server heeds If-Range
                and response.headers.get("Content-Range", "").startswith(f"bytes {start}-")
            )
            if self._excerpt and not fits:
                raise WakelineError(f"{self._url} changed during the download; run this again.")
            if have and not fits:
                self._discard()
                have = 0
            if partial and not fits:
                raise Transient("the server sent other bytes than those asked for")
            self._receive(response, have)
        return True

    def finish(self, magic: bytes) -> None:
        self._version.unlink(missing_ok=True)
        with self._part.open("rb") as file:
            genuine = file.read(len(magic)) == magic
        if not genuine:
            self._part.unlink()
            raise WakelineError(
                f"{self._url} is not an AIS archive; a proxy or login page may be in the way."
            )
        if self._excerpt:
            self._excerpt.complete(self._part)
        self._part.replace(self._path)
        log.info("Wrote %s", self._path)

    def _kept(self) -> tuple[int, str]:
        """How many bytes earlier attempts left, and of which version of the file."""
        have, version = 0, ""
        if self._part.exists() and self._version.exists():
            have, version = self._part.stat().st_size, self._version.read_text(encoding="utf-8")
        excerpt = self._excerpt
        if excerpt and (version != excerpt.version or have >= len(excerpt.span)):
            return 0, excerpt.version
        return have, version

    def _discard(self) -> None:
        self._part.unlink(missing_ok=True)
        self._restarted = True

    def _receive(self, response: httpx.Response, have: int) -> None:
        total = have + int(response.headers.get("Content-Length", 0))
        gaining = bool(have) or not self._restarted
        with self._part.open("ab" if have else "wb") as file:
            self._version.write_text(version_of(response), encoding="utf-8")
            for block in response.iter_raw():
                have += file.write(block)
                self.gained += len(block) if gaining else 0
                megabytes = have / 1e6, max(have, total) / 1e6
                progress.info("%s: %.0f of %.0f MB", self._path.name, *megabytes)
        if self._excerpt and have < len(self._excerpt.span):
            raise Transient("the server sent too few bytes")

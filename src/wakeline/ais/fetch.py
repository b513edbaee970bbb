"""Downloading the providers' daily files."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from http import HTTPStatus
from pathlib import Path

import httpx
import tenacity
from filelock import FileLock, Timeout

from wakeline.errors import WakelineError

log = logging.getLogger("wakeline")
progress = logging.getLogger("wakeline.progress")

_ATTEMPTS = 6
_FIRST_PAUSE = 1.0  # seconds, doubled after each failure
_TIMEOUT = 60.0


@dataclass(frozen=True)
class Archive:
    title: str
    address: str
    keys: tuple[str, ...]  # date formats, tried in turn
    magic: bytes  # how its files begin
    since: date
    delay: str


ARCHIVES = {
    "noaa": Archive(
        "NOAA",
        "https://noaaocm.blob.core.windows.net/ais/csv2",
        ("csv%Y/ais-%Y-%m-%d.csv.zst",),
        b"\x28\xb5\x2f\xfd",
        date(2015, 1, 1),
        "by the quarter, some two months after its end",
    ),
    "dma": Archive(
        "The Danish Maritime Authority",
        "https://s3.eu-central-1.amazonaws.com/aisdata.ais.dk",
        ("aisdk-%Y-%m-%d.zip", "%Y/aisdk-%Y-%m-%d.zip"),
        b"PK",
        date(2024, 3, 1),
        "about three days behind",
    ),
}


class _Passing(Exception):
    """A failure that another attempt may not meet."""


def fetch(
    provider: str,
    first: date,
    last: date | None,
    folder: str | os.PathLike[str],
    address: str | None = None,
) -> list[Path]:
    """The files of these days, downloaded unless complete. `address` names a mirror.

    Days that are not published do not stop the others, and are named in an error at the end.
    """
    archive, folder, last = ARCHIVES[provider], Path(folder).expanduser(), last or first
    if last < first:
        raise WakelineError(f"The last day, {last}, is before the first; swap them.")
    if first < archive.since:
        raise WakelineError(
            f"{archive.title} has daily files from {archive.since} on; start there."
        )
    folder.mkdir(parents=True, exist_ok=True)
    paths, missing = [], []
    plain = {"Accept-Encoding": "identity"}  # byte ranges must count the bytes that are saved
    with httpx.Client(timeout=_TIMEOUT, follow_redirects=True, headers=plain) as client:
        for day in _days(first, last):
            urls = [f"{(address or archive.address).rstrip('/')}/{day:{k}}" for k in archive.keys]
            path = folder / urls[0].rpartition("/")[2]
            if path.exists():
                log.info("%s is already complete.", path)
            elif not any(_download(client, url, path, archive.magic) for url in urls):
                missing.append(day)
                continue
            paths.append(path)
    if missing:
        others = f" and {len(missing) - 1} later days" if len(missing) > 1 else ""
        raise WakelineError(
            f"{missing[0]}{others}: not published yet. {archive.title} publishes {archive.delay}; "
            "try again later."
        )
    return paths


def _days(first: date, last: date) -> Iterator[date]:
    return (first + timedelta(days) for days in range((last - first).days + 1))


def _download(client: httpx.Client, url: str, path: Path, magic: bytes) -> bool:
    """Whether the server has the file. Until it is whole, it lies under a hidden name."""
    part, version, lock = (path.with_name(f".{path.name}.{x}") for x in ("part", "etag", "lock"))
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type((httpx.NetworkError, httpx.TimeoutException))
        | tenacity.retry_if_exception_type((httpx.RemoteProtocolError, _Passing)),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_exponential(_FIRST_PAUSE),
        before_sleep=lambda _: log.info("The transfer of %s failed; trying again.", path.name),
        reraise=True,
    )
    try:
        with FileLock(lock, timeout=0):
            if found := retrying(_transfer, client, url, part, version):
                version.unlink(missing_ok=True)
                _finish(part, path, magic, url)
    except Timeout as error:
        raise WakelineError(f"Another run is downloading {path}; wait for it.") from error
    except (httpx.HTTPError, httpx.InvalidURL, _Passing) as error:
        raise WakelineError(
            f"Could not download {url} ({error}); check the connection and run this again."
        ) from error
    lock.unlink(missing_ok=True)
    return found


def _transfer(client: httpx.Client, url: str, part: Path, version: Path) -> bool:
    have = part.stat().st_size if part.exists() and version.exists() else 0
    # If the file has changed on the server, If-Range brings all of the new one.
    resume = {"Range": f"bytes={have}-", "If-Range": version.read_text()} if have else {}
    if not all(resume.values()):
        del resume["If-Range"]
    with client.stream("GET", url, headers=resume) as response:
        status, headers = response.status_code, response.headers
        if status == HTTPStatus.NOT_FOUND:
            return False
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.unlink(missing_ok=True)
        if response.is_server_error or status in (408, 416, 429):
            raise _Passing(f"HTTP {status}")
        if not response.is_success:
            raise WakelineError(f"The server refused {url} (HTTP {status}); try it in a browser.")
        have = have if status == HTTPStatus.PARTIAL_CONTENT else 0
        total = have + int(headers.get("Content-Length", 0))
        with part.open("ab" if have else "wb") as file:
            version.write_text(headers.get("ETag") or headers.get("Last-Modified", ""))
            for block in response.iter_raw():
                have += file.write(block)
                name = url.rpartition("/")[2]
                progress.info("%s: %.0f of %.0f MB", name, have / 1e6, max(have, total) / 1e6)
    return True


def _finish(part: Path, path: Path, magic: bytes, url: str) -> None:
    with part.open("rb") as file:
        genuine = file.read(len(magic)) == magic
    if not genuine:
        part.unlink()
        raise WakelineError(
            f"{url} is not an AIS archive; a proxy or login page may be in the way."
        )
    part.replace(path)
    log.info("Wrote %s", path)

"""Downloading the providers' daily files."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import httpx

from wakeline.ais.fetch.monthly import download_day
from wakeline.ais.fetch.transfer import download
from wakeline.atomic import check_folder
from wakeline.errors import WakelineError

log = logging.getLogger("wakeline")

_TIMEOUT_SECONDS = 60.0


@dataclass(frozen=True)
class Archive:
    title: str
    address: str
    keys: tuple[str, ...]  # date formats, tried in turn
    magic: bytes  # how its files begin
    since: date
    delay: str
    longest_delay: timedelta  # a day that is missing after this long is not coming
    daily_since: date = date.min  # earlier days lie in the zip that `monthly_key` names
    monthly_key: str = ""
    headers: dict[str, str] = field(default_factory=dict)


ARCHIVES = {
    "noaa": Archive(
        "NOAA",
        "https://noaaocm.blob.core.windows.net/ais/csv2",
        ("csv%Y/ais-%Y-%m-%d.csv.zst",),
        b"\x28\xb5\x2f\xfd",
        date(2015, 1, 1),
        "by the quarter, some two months after its end",
        timedelta(days=210),
        # Azure ignores an open-ended range unless asked for version 2011-08-18 or later.
        headers={"x-ms-version": "2020-04-08"},
    ),
    "dma": Archive(
        "The Danish Maritime Authority",
        "https://s3.eu-central-1.amazonaws.com/aisdata.ais.dk",
        ("aisdk-%Y-%m-%d.zip", "%Y/aisdk-%Y-%m-%d.zip"),
        b"PK",
        date(2006, 3, 1),
        "about three days behind",
        timedelta(days=14),
        daily_since=date(2024, 3, 1),
        monthly_key="%Y/aisdk-%Y-%m.zip",
    ),
}


def fetch(
    provider: str,
    first: date,
    last: date | None,
    folder: str | os.PathLike[str],
    address: str | None = None,
) -> list[Path]:
    """The files of these days, downloaded unless complete. `address` names a mirror.

    Days that the server lacks do not stop the others, and are named in an error at the end.
    """
    archive, last = ARCHIVES[provider], last or first
    if last < first:
        raise WakelineError(f"The last day, {last}, is before the first; swap them.")
    if first < archive.since:
        raise WakelineError(f"{archive.title} has files from {archive.since} on; start there.")
    folder = check_folder(folder, "-o")
    folder.mkdir(parents=True, exist_ok=True)
    address = (address or archive.address).rstrip("/")
    paths: list[Path] = []
    missing: dict[date, str] = {}  # and where each was last looked for
    # Byte ranges must count the bytes that are saved.
    headers = {"Accept-Encoding": "identity", **archive.headers}
    with httpx.Client(timeout=_TIMEOUT_SECONDS, follow_redirects=True, headers=headers) as client:
        for day in _days(first, last):
            urls = [f"{address}/{day:{key}}" for key in archive.keys]
            path = folder / urls[0].rpartition("/")[2]
            if found := path.exists():
                log.info("%s is already complete.", path)
            elif day < archive.daily_since:
                urls = [f"{address}/{day:{archive.monthly_key}}"]
                found = download_day(client, urls[0], day, path)
            else:
                found = any(download(client, url, path, archive.magic) for url in urls)
            if found:
                paths.append(path)
            else:
                missing[day] = " or ".join(urls)
    if missing:
        raise WakelineError(" ".join(_why_missing(archive, missing)))
    return paths


def _days(first: date, last: date) -> Iterator[date]:
    return (first + timedelta(days) for days in range((last - first).days + 1))


def _why_missing(archive: Archive, missing: dict[date, str]) -> Iterator[str]:
    overdue = datetime.now(UTC).date() - archive.longest_delay
    if old := [day for day in missing if day < overdue]:
        yield (
            f"{_named(old)}: missing from the archive, and too old to be on the way. "
            f"The server has no {old[0]} at {missing[old[0]]}."
        )
    if recent := [day for day in missing if day >= overdue]:
        yield (
            f"{_named(recent)}: not published yet. {archive.title} publishes {archive.delay}; "
            "try again later."
        )


def _named(days: list[date]) -> str:
    """With each run of days as its first and last."""
    one, known = timedelta(days=1), set(days)
    firsts = [day for day in days if day - one not in known]
    lasts = [day for day in days if day + one not in known]
    runs = zip(firsts, lasts, strict=True)
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in runs)

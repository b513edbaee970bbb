"""Against a local server only."""

import io
import random
import threading
import zipfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from builders import NOON, sail

from wakeline import clean
from wakeline.ais.fetch import retries

DAY = b"\x28\xb5\x2f\xfd" + bytes(range(256)) * 800
KEY = "/csv2024/ais-2024-05-17.csv.zst"
MONTH = "/2023/aisdk-2023-05.zip"


class Handler(BaseHTTPRequestHandler):
    """A mishap is a status, or "cut", which ends the body after `server.cut_at()` bytes."""

    def do_GET(self):
        server = self.server
        server.asked.append((self.path, self.headers["Range"]))
        mishap = server.mishaps.pop(0) if server.mishaps else None
        if self.path not in server.files or isinstance(mishap, int):
            self.send_error(mishap or 404)
            return
        content = server.files[self.path]
        version = f'"{hash(content)}"'
        span = self.span(len(content), version)
        body = content[span.start : span.stop] if span else content
        self.send_response(206 if span else 200)
        if span:
            self.send_header("Content-Range", f"bytes {span[0]}-{span[-1]}/{len(content)}")
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        body = body[: server.cut_at()] if mishap == "cut" else body
        server.sent += len(body)
        with suppress(ConnectionError):  # the client may not want the rest
            self.wfile.write(body)

    def span(self, size, version):
        server, wanted = self.server, self.headers["Range"]
        changed = server.heeds_if_range and self.headers["If-Range"] not in (None, version)
        # NOAA's files are on Azure, whose oldest version, the default, has no open ranges.
        too_old = self.path == KEY and self.headers.get("x-ms-version", "") < "2011-08-18"
        if not wanted or changed or too_old or not server.sends_ranges:
            return None
        first, last = wanted.removeprefix("bytes=").split("-")
        return range(size)[
            slice(int(first), int(last or size) + 1) if first else slice(-int(last), None)
        ]

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, run, tmp_path):
    monkeypatch.setattr(retries, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.mishaps, server.asked = {KEY: DAY}, [], []
        server.sends_ranges = server.heeds_if_range = True
        server.cut_at, server.sent = lambda: 10_000, 0
        options = "-o", tmp_path, "--base-url", f"http://127.0.0.1:{server.server_port}"
        server.fetch = lambda *arguments: run("fetch", *arguments, *options)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def saved(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_broken_transfer_resumes_and_a_complete_file_is_skipped(server, tmp_path):
    server.mishaps = ["cut", 503, "cut"]
    assert server.fetch("noaa", "2024-05-17").exit_code == 0
    assert saved(tmp_path) == {"ais-2024-05-17.csv.zst": DAY}
    assert "already complete" in server.fetch("noaa", "2024-05-17").stderr
    ranges = [None, "bytes=10000-", "bytes=10000-", "bytes=20000-"]
    assert server.asked == [(KEY, wanted) for wanted in ranges]


def test_attempts_that_make_progress_are_not_counted(server, tmp_path):
    server.mishaps = ["cut", *[503] * 5] * 20
    assert server.fetch("noaa", "2024-05-17").exit_code == 0
    assert (saved(tmp_path), server.sent) == ({"ais-2024-05-17.csv.zst": DAY}, len(DAY))


def test_starting_from_zero_is_no_progress_even_if_it_gets_further(server):
    server.sends_ranges, server.mishaps = False, ["cut"] * 50
    server.cut_at = lambda: 1000 * len(server.asked)
    assert server.fetch("noaa", "2024-05-17").exit_code == 1
    assert len(server.asked) == 1 + retries.FRUITLESS_ATTEMPTS


def test_a_trickle_does_not_go_on_for_ever(server, monkeypatch):
    monkeypatch.setattr(retries, "MOST_ATTEMPTS", 15)
    server.mishaps, server.cut_at = ["cut"] * 50, lambda: 1
    assert (server.fetch("noaa", "2024-05-17").exit_code, len(server.asked)) == (1, 15)


@pytest.mark.parametrize("heeds_if_range", [True, False])
@pytest.mark.parametrize("later", [DAY, DAY[:4] + DAY[::-1]], ids=["same", "changed"])
def test_a_later_run_carries_on_unless_the_file_has_changed(
    server, tmp_path, later, heeds_if_range
):
    server.mishaps, server.heeds_if_range = ["cut"] * 3 + [503] * 6, heeds_if_range
    failed = server.fetch("noaa", "2024-05-17")
    assert failed.exit_code == 1
    assert "run this again" in failed.stderr
    assert all(name.startswith(".") for name in saved(tmp_path))
    server.files[KEY], server.asked = later, []
    server.fetch("noaa", "2024-05-17")
    assert server.asked[0] == (KEY, "bytes=30000-")
    assert saved(tmp_path) == {"ais-2024-05-17.csv.zst": later}


def test_an_old_day_that_is_missing_is_named_and_does_not_stop_the_others(server, tmp_path):
    server.files = {"/2024/aisdk-2024-05-17.zip": b"PK old", "/aisdk-2024-05-19.zip": b"PK new"}
    result = server.fetch("dma", "2024-05-17", "2024-05-22")
    assert result.exit_code == 1
    assert "2024-05-18, 2024-05-20 to 2024-05-22: missing from the archive" in result.stderr
    assert "/2024/aisdk-2024-05-18.zip" in result.stderr
    assert "not published yet" not in result.stderr
    assert saved(tmp_path) == {"aisdk-2024-05-17.zip": b"PK old", "aisdk-2024-05-19.zip": b"PK new"}


@pytest.mark.parametrize(("provider", "days_ago"), [("dma", 2), ("noaa", 120)])
def test_a_recent_day_is_not_published_yet(server, provider, days_ago):
    day = datetime.now(UTC).date() - timedelta(days_ago)
    assert f"{day}: not published yet" in server.fetch(provider, day).stderr


def month_of(name, monkeypatch):
    """A zip64 of three days, the second of them a ship's track, amid bulk that does not pack."""
    track = sail(legs=[(80.0, 10.0, 1200)], at=NOON.replace(2023, 5, 2)).write_csv().encode()
    bulk, packed = random.Random(0).randbytes(1_000_000), io.BytesIO()
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 1000)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for day, content in enumerate([bulk, track, bulk[::-1]], 1):
                archive.writestr(name.format(day), content)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["aisdk-2023-05-0{}.csv", "FtpRoot/ais_data/aisdk_2023050{}.csv"])
def test_a_danish_day_is_taken_out_of_its_month(server, tmp_path, monkeypatch, name):
    month = server.files[MONTH] = month_of(name, monkeypatch)
    server.mishaps, server.cut_at = ["cut", None, "cut", 503], lambda: 2000
    assert server.fetch("dma", "2023-05-02").exit_code == 0
    assert server.sent < len(month) / 10
    assert len(clean(tmp_path / "aisdk-2023-05-02.zip")) == 1200

    result = server.fetch("dma", "2023-05-01", "2023-05-04")
    assert "2023-05-04: missing from the archive" in result.stderr
    assert len(saved(tmp_path)) == 3
    for day in (1, 2, 3):
        with zipfile.ZipFile(tmp_path / f"aisdk-2023-05-0{day}.zip") as own:
            (member,) = own.namelist()
            assert own.read(member) == zipfile.ZipFile(io.BytesIO(month)).read(name.format(day))


@pytest.mark.parametrize(
    ("name", "sends_ranges"), [("aisdk-2023-05-0{}.csv", False), ("part-{}.csv", True)]
)
def test_a_month_that_cannot_be_taken_apart_is_named(
    server, tmp_path, monkeypatch, name, sends_ranges
):
    server.files[MONTH], server.sends_ranges = month_of(name, monkeypatch), sends_ranges
    result = server.fetch("dma", "2023-05-02")
    assert (result.exit_code, saved(tmp_path)) == (1, {})
    assert f"{server.server_port}{MONTH} (2 MB)" in result.stderr


def test_a_login_page_is_not_saved_as_data(server, tmp_path):
    server.files[KEY] = b"<html>Please log in</html>"
    assert "not an AIS archive" in server.fetch("noaa", "2024-05-17").stderr
    assert not list(tmp_path.glob("ais*"))


@pytest.mark.parametrize("days", [["2009-01-01"], ["2024-05-17", "2024-05-16"]])
def test_impossible_days_ask_the_server_nothing(server, days):
    assert (server.fetch("noaa", *days).exit_code, server.asked) == (1, [])

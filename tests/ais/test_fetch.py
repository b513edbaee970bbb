"""Against a local server only."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from wakeline.ais import fetch

DAY = b"\x28\xb5\x2f\xfd" + bytes(range(256)) * 800
KEY = "/csv2024/ais-2024-05-17.csv.zst"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append((self.path, self.headers["Range"]))
        mishap = server.mishaps.pop(0) if server.mishaps else None
        if self.path not in server.files or isinstance(mishap, int):
            self.send_error(mishap or 404)
            return
        content = server.files[self.path]
        version = f'"{hash(content)}"'
        resumed = self.headers["Range"] and self.headers["If-Range"] == version
        body = content[int(self.headers["Range"][6:-1]) :] if resumed else content
        self.send_response(206 if resumed else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:10_000] if mishap == "cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, run, tmp_path):
    monkeypatch.setattr(fetch, "_FIRST_PAUSE", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.mishaps, server.asked = {KEY: DAY}, [], []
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


@pytest.mark.parametrize("later", [DAY, DAY[:4] + DAY[::-1]], ids=["same", "changed"])
def test_a_later_run_carries_on_unless_the_file_has_changed(server, tmp_path, later):
    server.mishaps = ["cut"] * 6
    failed = server.fetch("noaa", "2024-05-17")
    assert failed.exit_code == 1
    assert "run this again" in failed.stderr
    assert all(name.startswith(".") for name in saved(tmp_path))
    server.files[KEY] = later
    server.fetch("noaa", "2024-05-17")
    assert server.asked[-1] == (KEY, "bytes=60000-")
    assert saved(tmp_path) == {"ais-2024-05-17.csv.zst": later}


def test_a_day_not_yet_published_does_not_stop_the_others(server, tmp_path):
    server.files = {"/2024/aisdk-2024-05-17.zip": b"PK old", "/aisdk-2024-05-19.zip": b"PK new"}
    result = server.fetch("dma", "2024-05-17", "2024-05-19")
    assert result.exit_code == 1
    assert "2024-05-18: not published yet" in result.stderr
    assert saved(tmp_path) == {"aisdk-2024-05-17.zip": b"PK old", "aisdk-2024-05-19.zip": b"PK new"}


def test_a_login_page_is_not_saved_as_data(server, tmp_path):
    server.files[KEY] = b"<html>Please log in</html>"
    assert "not an AIS archive" in server.fetch("noaa", "2024-05-17").stderr
    assert not list(tmp_path.glob("ais*"))


@pytest.mark.parametrize("days", [["2009-01-01"], ["2024-05-17", "2024-05-16"]])
def test_impossible_days_ask_the_server_nothing(server, days):
    assert (server.fetch("noaa", *days).exit_code, server.asked) == (1, [])

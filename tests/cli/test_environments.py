"""The command in a process of its own: a fresh home, a read-only machine, a Windows console."""

import os
import pickle
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from builders import sail

from wakeline import VesselClassifier, sample

PATIENCE_SECONDS = 300  # enough to compile everything
# ONNX Runtime also keeps quiet where it sees that it runs in CI, so little is passed on.
PASSED_ON = ("PATH", "PYTHONPATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR")
MAIN = "\nfrom wakeline.cli.app import main\nmain()"


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "home").mkdir()
    return folder


@pytest.fixture
def python(tmp_path, home):
    """Run code with an empty home and temporary folder, and a bare environment."""
    bare = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    bare |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"), str(home))

    def run(code, *arguments, **variables):
        result = subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)],
            env=bare | variables,
            cwd=tmp_path,
            capture_output=True,
            encoding=variables.get("PYTHONIOENCODING", "utf-8"),
            timeout=PATIENCE_SECONDS,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


NO_SOCKETS = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        os._exit(99)
sys.addaudithook(refuse)
"""


def test_a_run_contacts_nothing_and_leaves_nothing_in_a_fresh_home(python, home):
    result = python(NO_SOCKETS + MAIN, "report", sample.hour, "-o", "page.html")
    assert (result.returncode, list(home.rglob("*"))) == (0, [])


def test_a_worker_that_only_unpickles_its_task_leaves_nothing(python, home, tmp_path):
    (tmp_path / "task").write_bytes(pickle.dumps(VesselClassifier.load().predict))
    code = "import pickle, sys; pickle.load(open('task', 'rb'))(sys.argv[1])"
    assert (python(code, sample.hour).returncode, list(home.rglob("*"))) == (0, [])


def test_a_runtime_that_the_caller_started_is_told_to_stop_reporting(python):
    code = """
import onnxruntime
onnxruntime.disable_telemetry_events = lambda: print("off")
import wakeline
"""
    # The variable keeps this test's own import of the runtime quiet.
    assert python(code, ORT_DISABLE_TELEMETRY="1").stdout == "off\n"


# File modes do not bind root, so this refuses each write outside the results, as a mount would.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and not isinstance(arguments[0], int) and "results" not in str(arguments[0]):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
"""


def test_a_read_only_install_home_and_temporary_folder(python, tmp_path):
    (tmp_path / "results").mkdir()
    result = python(READ_ONLY + MAIN, "clean", sample.hour, "-o", "results/out.parquet")
    assert (result.returncode, (tmp_path / "results/out.parquet").exists()) == (0, True)
    assert result.stderr.count("NUMBA_CACHE_DIR") == 1


def test_a_read_only_output_folder_is_refused_before_reading(run, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "is read-only" in run("clean", "absent.csv", "-o", tmp_path / "out.csv").stderr


def test_a_console_that_lacks_letters(python, tmp_path):
    sail(name="ŁÓDŹ").write_csv(tmp_path / "Łódź.csv")
    windows = {"PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}
    table = python(MAIN, "clean", "Łódź.csv", **windows)
    assert (table.returncode, "?ÓD?" in table.stdout) == (0, True)
    page = python(MAIN, "report", "Łódź.csv", "-o", "Łódź.html", "--title", "ŁÓDŹ", **windows)
    assert "ŁÓDŹ" in (tmp_path / "Łódź.html").read_text(encoding="utf-8")
    assert not re.search(r"wakeline.*EncodingWarning", table.stderr + page.stderr)
    assert "Usage" in python(MAIN, "clean", "--help", **windows).stdout
    assert python(MAIN, "clean", "--Łódź", **windows).returncode == 2


def test_time_zones_are_installed_where_the_system_has_none():
    settings = (Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8")
    needed = tomllib.loads(settings)["project"]["dependencies"]
    assert any(re.fullmatch(r"tzdata[^;]*", each) for each in needed)

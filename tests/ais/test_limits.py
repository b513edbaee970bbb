"""Input past the limits is refused by a process that could not hold it."""

import gzip
import subprocess
import sys
import zipfile

import pytest
from builders import sail

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")

CAPPED = """
import os, resource
os.environ.update(POLARS_MAX_THREADS="2", OMP_NUM_THREADS="1")
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
from wakeline.cli.app import main
main()
"""
HEADER, ROW = (line.encode() + b"\n" for line in sail().write_csv().splitlines()[:2])


def endless_line(path):
    path.write_bytes(gzip.compress(HEADER) + gzip.compress(b"9" * 2**24) * 256)


def endless_rows(path):
    path.write_bytes(gzip.compress(HEADER + ROW) + gzip.compress(b"\n" * 2**24) * 256)


def many_columns(path):
    path.write_bytes(b"a," * 100_000 + HEADER + ROW)


def swollen_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", HEADER + b" " * 200 * 2**20)


@pytest.mark.parametrize("make", [endless_line, endless_rows, many_columns, swollen_zip])
def test_refused_under_a_memory_cap(make, tmp_path):
    make(path := tmp_path / "input.csv")
    command = [sys.executable, "-c", CAPPED, "clean", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "limit" in result.stderr.splitlines()[-1].replace(str(path), "")
    assert "Traceback" not in result.stderr

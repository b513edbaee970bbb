"""Partitions on disk and on a cluster give what memory gives, and failures leave nothing false."""

import gzip
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wakeline import (
    assign_routes,
    classify,
    clean,
    cut_tracks,
    find_anomalies,
    learn_routes,
    read,
    sample,
)
from wakeline.partitions import parts, runs

DAYS = {"start": "2020-12-02", "end": "2020-12-03"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


def answers(traffic):
    route_map = learn_routes(traffic)
    return [
        *(clean(traffic), cut_tracks(traffic), classify(traffic), classify(traffic, per="window")),
        *(route_map.table(), assign_routes(traffic, route_map), find_anomalies(traffic, route_map)),
    ]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert len(other)
        assert_frame_equal(one, other)


@pytest.fixture(scope="module")
def in_memory():
    return answers(read(sample.week, **DAYS))


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(runs, "RUN_ROWS", 15_000)
    monkeypatch.setattr(parts, "PART_ROWS", 8_000)


def test_partitions_on_disk_give_the_same_answers(in_memory, small_parts, tmp_path):
    week, folder, work = pl.read_parquet(sample.week), tmp_path / "files", tmp_path / "work"
    folder.mkdir()
    for number, rows in enumerate(week.sort(pl.selectors.datetime()).iter_slices(9_000)):
        (folder / f"{number}.csv.gz").write_bytes(gzip.compress(rows.write_csv().encode(), 1))
    with read(folder, work_dir=work, **DAYS) as traffic:
        assert len(list(work.glob("*/run-*"))) > 2
        assert_same(answers(traffic), in_memory)
    assert not list(work.iterdir())


def test_a_cluster_that_loses_a_worker_gives_the_same_answers(in_memory, small_parts, tmp_path):
    from distributed import LocalCluster

    def die_once(marker, fleet):
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return len(fleet.tracks.time)

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        read(
            sample.week, scheduler=cluster.scheduler_address, work_dir=tmp_path, **DAYS
        ) as traffic,
    ):
        assert sum(traffic.map(partial(die_once, tmp_path / "died"))) == len(in_memory[0])
        assert (tmp_path / "died").exists()
        assert_same(answers(traffic), in_memory)


def command(folder, prelude):
    """`wakeline clean` in a process of its own, spilling to disk, after some lines of set-up."""
    code = f"""
from wakeline.partitions import parts, runs
runs.RUN_ROWS = parts.PART_ROWS = 50_000
{prelude}
from wakeline.cli.app import main
main()
"""
    inputs = [sample.week, "--work-dir", folder / "work"]
    return [sys.executable, "-c", code, "clean", *inputs]


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


STALL = """
import itertools, time
from wakeline.tracks import api
original, calls = api.clean_positions, itertools.count()
def stalling(fleet):
    if next(calls) == 3:
        time.sleep(1.5)
    return original(fleet)
api.clean_positions = stalling
"""


@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_leaves_no_false_output_and_the_next_run_tidies_up(tmp_path, stop):
    (output := tmp_path / "out.parquet").write_text("earlier")
    restore = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    words = [*command(tmp_path, STALL), "-o", output]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
        while process.poll() is None and not Path(tmp_path, ".out.draft.parquet").exists():
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert output.read_text() == "earlier"
    if stop == "SIGKILL":
        subprocess.run([*command(tmp_path, ""), "-o", output], check=True)
        assert_frame_equal(pl.read_parquet(output), clean(sample.week))
    assert files(tmp_path) == ["out.parquet"]


@posix_only
@pytest.mark.parametrize(
    ("room", "name", "said"),
    [(500_000, "out.csv", "Cannot keep partitions"), (10_000_000, "out.csv", "Could not write")],
)
def test_a_full_disk_is_one_sentence_and_leaves_nothing(tmp_path, room, name, said):
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room},) * 2)"
    words = [*command(tmp_path, prelude), "-o", tmp_path / name]
    result = subprocess.run(words, capture_output=True, text=True)
    assert (result.returncode, files(tmp_path)) == (1, [])
    assert said in result.stderr.splitlines()[-1]

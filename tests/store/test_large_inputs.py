"""Partitions on disk and on a cluster give what memory gives, and failures leave nothing false."""

import gzip
import os
import signal
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import contextmanager
from functools import partial

import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal

from wakeline import (
    WakelineError,
    assign_routes,
    classify,
    clean,
    count_traffic,
    cut_tracks,
    find_anomalies,
    find_stops,
    learn_routes,
    read,
    sample,
    tracks,
)
from wakeline.ais.reader import Reader
from wakeline.store import cluster, parts, reading, runs

WEEK = pl.read_parquet(sample.week).sort("time")
WEEK = WEEK.with_columns(draught=pl.col("lat").round(1) - 36)
DAYS = {"start": "2020-12-02", "end": "2020-12-03"}
PATIENCE_SECONDS = 120
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")

BAY = shapely.box(-74.05, 40.65, -74, 40.7)


def answers(traffic):
    route_map = learn_routes(traffic)
    return [
        *(clean(traffic), cut_tracks(traffic), classify(traffic), classify(traffic, per="window")),
        *(route_map.table(), assign_routes(traffic, route_map), find_anomalies(traffic, route_map)),
        *(find_stops(traffic), find_stops(traffic, per="call"), count_traffic(traffic, grid=500)),
        count_traffic(traffic, shapely.GeometryCollection([BAY, BAY.boundary])),
    ]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert len(other)
        assert_frame_equal(one, other)


@pytest.fixture(scope="module")
def in_memory():
    return answers(read(WEEK, **DAYS))


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(runs, "RUN_ROWS", 10_000)
    monkeypatch.setattr(runs, "MEMORY_ROWS", 25_000)
    monkeypatch.setattr(tracks.traffic, "KEPT_ROWS", 25_000)
    monkeypatch.setattr(parts, "PART_ROWS", 8_000)


def in_files(folder):
    """The week, in time order, as files of several formats."""
    folder.mkdir()
    for number, rows in enumerate(WEEK.iter_slices(18_000)):
        if number % 3 == 0:
            (folder / f"{number}.csv.gz").write_bytes(gzip.compress(rows.write_csv().encode(), 1))
        elif number % 3 == 1:
            rows.write_parquet(folder / f"{number}.parquet")
        else:
            with zipfile.ZipFile(folder / f"{number}.zip", "w") as archive:
                archive.writestr("rows.jsonl", rows.write_ndjson())
    return folder


def test_parts_on_disk_give_the_same_answers_and_are_cleaned_and_segmented_once(
    in_memory, small_parts, tmp_path, monkeypatch
):
    calls, work = Counter(), tmp_path / "work"
    for module, name in ((tracks.traffic, "clean_rows"), (tracks.fleet, "step_states")):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *a, f=real, n=name, **k: calls.update([n]) or f(*a, **k)
        )
    with read(in_files(tmp_path / "files"), work_dir=work, **DAYS) as traffic:
        assert len(list(work.glob("*/run-*"))) > 2
        assert_same(answers(traffic), in_memory)
        count = len(list(traffic.map(id)))
    assert calls == {"clean_rows": count, "step_states": count}
    assert not list(work.iterdir())


def test_workers_read_the_files_and_one_may_be_lost(in_memory, small_parts, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(reading, "SHARE_BYTES", 1)
    monkeypatch.setattr(Reader, "positions", lambda _: pytest.fail("read by the client"))
    folder = in_files(tmp_path / "files")

    def die_once(marker, fleet):
        if not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return len(fleet.tracks.time)

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as local,
        read(folder, scheduler=local.scheduler_address, work_dir=tmp_path, **DAYS) as traffic,
    ):
        assert sum(traffic.map(partial(die_once, tmp_path / "died"))) == len(in_memory[0])
        assert (tmp_path / "died").exists()
        assert_same(answers(traffic), in_memory)


@pytest.fixture
def one_worker(tmp_path):
    """A cluster whose worker nothing starts again, and traffic that has been read for it."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        LocalCluster(
            n_workers=1, processes=False, protocol="tcp://", silence_logs=50, **options
        ) as local,
        read(sample.hour, scheduler=local.scheduler_address, work_dir=tmp_path) as traffic,
    ):
        yield local, traffic


def after_the_first_part(traffic, action):
    """The parts' sizes. All but the first are still to be done when `action` is called."""
    sizes = traffic.map(lambda fleet: time.sleep(0.2) or len(fleet.tracks.time))
    first = next(sizes)
    action()
    return [first, *sizes]


@pytest.fixture
def tiny_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_ROWS", 1_000)


def test_losing_the_last_worker_is_said_and_then_given_up(
    tiny_parts, one_worker, monkeypatch, caplog
):
    local, traffic = one_worker
    monkeypatch.setattr(cluster, "WORKER_PATIENCE_SECONDS", 1)
    with pytest.raises(WakelineError, match="no workers for 1 seconds"):
        after_the_first_part(traffic, lambda: local.scale(0))
    assert "no workers; waiting up to 1 seconds" in caplog.text


def test_a_worker_that_comes_in_time_carries_on(tiny_parts, one_worker, monkeypatch, caplog):
    caplog.set_level("INFO", "wakeline")
    local, traffic = one_worker
    monkeypatch.setattr(cluster.log, "warning", lambda *_: local.scale(1))
    assert sum(after_the_first_part(traffic, lambda: local.scale(0))) == len(clean(sample.hour))
    assert "A worker has joined" in caplog.text


def test_losing_the_scheduler_is_one_sentence(tiny_parts, one_worker):
    local, traffic = one_worker
    with pytest.raises(WakelineError, match="went away"):
        after_the_first_part(traffic, local.close)


def command(folder, prelude):
    """`wakeline clean` in a process of its own, spilling to disk, after some lines of set-up."""
    code = f"""
from wakeline import tracks
from wakeline.ais.reader import Reader
from wakeline.store import reading, parts, runs
runs.RUN_ROWS = runs.MEMORY_ROWS = parts.PART_ROWS = 50_000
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


@contextmanager
def writing(folder, prelude=STALL, hangup="SIG_DFL"):
    """A run that has begun its output. It does not outlive the test."""
    # A suite that runs in the background passes on ignored signals.
    signals = f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.{hangup})
"""
    words = [*command(folder, signals + prelude), "-o", folder / "out.parquet"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while process.poll() is None and not (folder / ".out.draft.parquet").exists():
                assert time.monotonic() < deadline
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


def last_words(process):
    return process.communicate(timeout=PATIENCE_SECONDS)[1]


@posix_only
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_stopped_run_leaves_no_false_output_and_the_next_run_tidies_up(tmp_path, stop):
    (output := tmp_path / "out.parquet").write_text("earlier")
    with writing(tmp_path) as process:
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in last_words(process)
    assert process.returncode != 0
    assert output.read_text() == "earlier"
    if stop == "SIGKILL":
        subprocess.run([*command(tmp_path, ""), "-o", output], check=True, timeout=PATIENCE_SECONDS)
        assert_frame_equal(pl.read_parquet(output), clean(sample.week))
    assert files(tmp_path) == ["out.parquet"]


SIGNAL_AS_THE_WRITER_STARTS = """
import time
import zipfile
from collections import Counter
from wakeline.output import tables as output
class Pool(output.ThreadPoolExecutor):
    def submit(self, *arguments, **keywords):
        super().submit(*arguments, **keywords)
        time.sleep(0.2)
        signal.raise_signal(signal.SIGTERM)
output.ThreadPoolExecutor = Pool
"""


@posix_only
def test_a_signal_just_as_the_parquet_writer_starts_leaves_nothing_waiting(tmp_path):
    with writing(tmp_path, STALL + SIGNAL_AS_THE_WRITER_STARTS) as process:
        assert "Traceback" not in last_words(process)
    assert (process.returncode, files(tmp_path)) == (128 + signal.SIGTERM, [])


SIGNAL_AS_PARTITIONS_ARE_REMOVED = """
import shutil
remove = shutil.rmtree
def interrupted(*arguments, **keywords):
    signal.raise_signal(signal.SIGTERM)
    remove(*arguments, **keywords)
shutil.rmtree = interrupted
"""


@posix_only
def test_signals_do_not_cut_the_tidying_short(tmp_path):
    with writing(tmp_path, SIGNAL_AS_PARTITIONS_ARE_REMOVED) as process:
        last_words(process)
    assert (process.returncode, files(tmp_path)) == (128 + signal.SIGTERM, ["out.parquet"])


@posix_only
def test_a_run_that_cannot_finish_stopping_is_ended(tmp_path):
    stuck = (
        STALL.replace("1.5", "3600") + "from wakeline.cli import signals\nsignals.GRACE_SECONDS = 1"
    )
    with writing(tmp_path, stuck) as process:
        process.terminate()
        last_words(process)
    assert process.returncode == -signal.SIGALRM


@posix_only
def test_a_hangup_is_ignored_under_nohup(tmp_path):
    with writing(tmp_path, hangup="SIG_IGN") as process:
        process.send_signal(signal.SIGHUP)
        last_words(process)
    assert (process.returncode, files(tmp_path)) == (0, ["out.parquet"])


@posix_only
@pytest.mark.parametrize(
    ("room", "name", "said"),
    [(500_000, "out.csv", "Cannot keep partitions"), (12_000_000, "out.csv", "Could not write")],
)
def test_a_full_disk_is_one_sentence_and_leaves_nothing(tmp_path, room, name, said):
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room},) * 2)"
    words = [*command(tmp_path, prelude), "-o", tmp_path / name]
    result = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert (result.returncode, files(tmp_path)) == (1, [])
    assert said in result.stderr.splitlines()[-1]

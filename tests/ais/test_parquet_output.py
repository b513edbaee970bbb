import os
import subprocess
import sys

import polars as pl
import pytest

from wakeline import WakelineError
from wakeline.output.tables import write_table


@pytest.mark.parametrize("error", [WakelineError("no workers"), MemoryError()])
def test_a_failure_among_the_frames_arrives_as_itself_and_leaves_no_file(tmp_path, error):
    def frames():
        yield pl.DataFrame({"a": [1]})
        raise error

    with pytest.raises(type(error)) as raised:
        write_table(frames(), tmp_path / "out.parquet")
    assert (raised.value, list(tmp_path.iterdir())) == (error, [])


def written_with_one_thread(folder, prelude=""):
    """Forty frames, which themselves need Polars, in a process of their own."""
    code = f"""
import polars as pl
from wakeline.output.tables import write_table
def frames():
    for seed in range(40):
        print(seed)
        yield pl.LazyFrame().select(a=pl.int_range(150_000).hash(seed)).collect(engine="streaming")
{prelude}
write_table(frames(), "out.parquet")
"""
    environment = os.environ | {"POLARS_MAX_THREADS": "1"}
    options = {"capture_output": True, "text": True, "timeout": 60}
    return subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, **options)


def test_the_writer_leaves_polars_free_for_the_frames(tmp_path):
    assert written_with_one_thread(tmp_path).returncode == 0
    assert len(pl.read_parquet(tmp_path / "out.parquet")) == 40 * 150_000


@pytest.mark.skipif(os.name != "posix", reason="uses resource limits")
def test_a_full_disk_is_said_and_few_frames_are_made_ahead(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)"
    result = written_with_one_thread(tmp_path, limit)
    assert "WakelineError: Could not write" in result.stderr
    assert len(result.stdout.split()) < 30
    assert not list(tmp_path.iterdir())

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

import wakeline
from wakeline import sample

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_help_imports_nothing_heavy():
    code = "import sys, wakeline.cli.app; print({'polars', 'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "set()\n"


def test_every_public_name_loads():
    assert all(getattr(wakeline, name) for name in wakeline.__all__)


@pytest.mark.parametrize(
    ("command", "function"),
    [
        ("clean", "clean"),
        ("tracks", "cut_tracks"),
        ("classify", "classify"),
        ("anomalies", "find_anomalies"),
    ],
)
def test_a_command_writes_what_its_function_returns(run, tmp_path, command, function):
    expected = getattr(wakeline, function)(sample.hour)
    for suffix in ("parquet", "csv", "geojson"):
        result = run(command, sample.hour, "-o", tmp_path / f"out.{suffix}")
        assert (result.exit_code, result.stdout) == (0, "")
        assert "Read 8,689 rows" in result.stderr
    assert_frame_equal(
        pl.read_parquet(tmp_path / "out.parquet").drop("geometry", strict=False), expected
    )
    assert_frame_equal(pl.read_csv(tmp_path / "out.csv", schema=expected.schema), expected)
    features = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert [feature["properties"]["mmsi"] for feature in features] == expected["mmsi"].to_list()
    assert run(command, sample.hour).stdout


def test_evaluate_prints_every_score(run):
    printed = run("evaluate", sample.hour).stdout
    for word in ("balanced accuracy", "precision", "recall", "f1", "Confusion", "training data"):
        assert word in printed


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("ais.csv", "one of the inputs"),
        ("out.docx", "end it in"),
        ("no/out.csv", "create the folder"),
    ],
)
def test_a_wrong_output_is_refused(run, tmp_path, output, said):
    sail().write_csv(data := tmp_path / "ais.csv")
    result = run("clean", data, "-o", tmp_path / output)
    assert (result.exit_code, data.read_text()) == (1, sail().write_csv())
    assert said in result.stderr


def test_a_name_cannot_drive_the_terminal(run, tmp_path):
    sail(name="[bold]\x1b[2JA").write_csv(data := tmp_path / "ais.csv")
    assert "[bold]?[2JA" in run("classify", data).stdout


@pytest.mark.parametrize(
    ("command", "option", "name", "content"),
    [
        ("clean", "--area", "own.geojson", b"precious"),
        ("classify", "--model", "own.csv", (FIXTURES / "vessel-types-v1.model").read_bytes()),
        ("train", "--labels", "own.txt", b"mmsi,label\n1,a\n2,b\n"),
        (
            "routes learn",
            "--from",
            "own.json",
            b'{"type":"LineString","coordinates":[[0,0],[1,1]]}',
        ),
        ("routes train", "--routes", "own.routes", (FIXTURES / "routes-v1.routes").read_bytes()),
    ],
    ids=["area", "model", "labels", "from", "routes"],
)
def test_no_input_of_any_kind_is_overwritten(run, tmp_path, command, option, name, content):
    (path := tmp_path / name).write_bytes(content)
    result = run(*command.split(), sample.hour, option, path, "-o", path)
    assert (result.exit_code, path.read_bytes()) == (1, content)
    assert "one of the inputs" in result.stderr


def test_a_report_never_takes_a_tables_name(tmp_path):
    with pytest.raises(wakeline.WakelineError, match=r"\.html"):
        wakeline.write_report(sample.hour, tmp_path / "ais.csv")

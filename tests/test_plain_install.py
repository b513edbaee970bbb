"""The commands, in a process that cannot import what only the extras bring."""

import json
import subprocess
import sys
from pathlib import Path

from builders import two_lanes

from wakeline import WaterwayClassifier, learn_routes, sample

FIXTURES = Path(__file__).parent / "fixtures"
WITHOUT_EXTRAS = """
import json, sys

extras = "torch onnx sklearn scipy dask distributed pandas pyarrow duckdb pyogrio"
sys.modules.update(dict.fromkeys(extras.split()))

from typer.testing import CliRunner
from wakeline.cli.app import app

results = [CliRunner().invoke(app, words, catch_exceptions=False) for words in json.load(sys.stdin)]
print(json.dumps([(result.exit_code, result.stderr) for result in results]))
"""


def test_only_training_needs_an_extra_and_it_says_which(tmp_path):
    lanes, hour, routes = two_lanes(12), sample.hour, ("--routes", "map")
    lanes.write_csv(tmp_path / "lanes.csv")
    learn_routes(lanes).save(tmp_path / "map")
    WaterwayClassifier("svm").fit(lanes, tmp_path / "map").save(tmp_path / "svm")
    using = [
        ["clean", hour, "-o", "clean.parquet"],
        ["tracks", hour],
        ["classify", hour],
        ["classify", hour, "--model", FIXTURES / "vessel-network-v1.model"],
        ["stops", hour, "--per", "call", "-o", "calls.parquet"],
        ["count", hour, "--grid", "500", "-o", "cells.geojson"],
        ["evaluate", hour],
        ["routes", "learn", "lanes.csv", "-o", "learned"],
        ["routes", "assign", "lanes.csv", *routes, "--model", "svm"],
        ["routes", "export", "map", "-o", "map.geojson"],
        ["anomalies", "lanes.csv", *routes],
        ["report", hour],
    ]
    training = [
        ["train", hour, "-o", "model"],
        ["routes", "train", "lanes.csv", *routes, "--network", "svm", "-o", "model"],
        ["reproduce", "waterways", hour, "-o", "results"],
    ]
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_EXTRAS],
        input=json.dumps(using + training, default=str),
        cwd=tmp_path,
        text=True,
        timeout=300,
    )
    for words, (code, errors) in zip(using + training, json.loads(printed), strict=True):
        refused = words in training
        assert (code, "'train' extra" in errors) == (int(refused), refused), (words, errors)

"""Ten times the days of the same synthetic traffic cost no more than ten times as much."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(("traffic", "days"), [("ferry", 20), ("harbour", 3)])
def test_work_and_memory_grow_linearly_with_the_days(traffic, days, tmp_path):
    probe = Path(__file__).with_name("growth_probe.py")
    printed = subprocess.check_output(
        [sys.executable, probe, traffic, str(days), str(10 * days), tmp_path],
        env=os.environ | {"POLARS_MAX_THREADS": "2"},
    )
    _, few, many = json.loads(printed)
    # Fixed costs bring linear growth to about 4 times the CPU time and 1.5 times the memory.
    for short, long in zip(few["seconds"], many["seconds"], strict=True):
        assert long / short < 10
    assert many["megabytes"] / few["megabytes"] < 2.2

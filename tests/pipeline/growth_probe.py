"""Prints the CPU seconds and peak memory of anomalies and a report, for few days and for many.

Run as `growth_probe.py ferry|harbour FEW MANY FOLDER`, in a process of its own.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

from wakeline import find_anomalies, write_report

CROSSING, ALONGSIDE = 30, 30  # minutes


def shuttle(number, days):
    """Synthetic: a passenger ship between two berths six miles apart, reporting every minute."""
    random, minute = np.random.default_rng(number), np.arange(days * 1440)
    corners = np.cumsum([0, CROSSING, ALONGSIDE, CROSSING, ALONGSIDE])
    share = np.interp((minute + 17 * number) % corners[-1], corners, [0, 1, 1, 0, 0])
    noise = random.normal(0, 2e-5, (2, len(minute)))
    columns = {
        "mmsi": 219000001 + number,
        "time": pl.from_epoch(pl.Series(1_700_000_000 + 60 * minute)),
        "lon": -30 + 0.13 * share + noise[0],
        "lat": 40 + 0.04 * (number % 2) * share + noise[1],
        "sog": 12.0 * (np.diff(share, append=share[-1]) != 0),
        "cog": np.where(np.diff(share, append=share[-1]) < 0, 270.0, 90.0),
        "ship_type": 60,
    }
    return pl.DataFrame(columns)


def peak_megabytes():
    """`getrusage` would count the peak of the process that started this one."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def measure(ships, days, page):
    rows, seconds = pl.concat(shuttle(number, days) for number in range(ships)), []
    for answer in (lambda: find_anomalies(rows), lambda: write_report(rows, page)):
        began = time.process_time()
        answer()
        seconds.append(time.process_time() - began)
    return {"seconds": seconds, "megabytes": peak_megabytes()}


if __name__ == "__main__":
    ships, page = {"ferry": 1, "harbour": 6}[sys.argv[1]], Path(sys.argv[4], "page.html")
    # The first run only pays for imports and compiling.
    print(json.dumps([measure(ships, int(days), page) for days in (1, *sys.argv[2:4])]))

"""Print the benchmark table: `python -m benchmarks [TOPIC ...]`."""

import argparse
import os
import platform
from importlib import import_module

from benchmarks.harness import HEADER

TOPICS = (
    *("commands", "windows", "reading", "downloads", "nmea", "networks", "classifier"),
    *("stops", "quickbundles", "routes", "anomalies", "scale"),
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
topics = parser.parse_args().topics or TOPICS
if unknown := set(topics) - set(TOPICS):
    parser.error(f"no topic named {', '.join(sorted(unknown))}")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print(HEADER)
for topic in topics:
    for comparison in import_module(f"benchmarks.{topic}").run():
        print(comparison.row(), flush=True)

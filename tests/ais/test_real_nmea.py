"""Real logs checked against pyais, and made-up ones with known results."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pyais
import pytest

from wakeline import WakelineError, clean, read

YEARS = {
    "gatehouse.txt": 2010,
    "gatehouse-out-of-step.txt": 2012,
    "logger-prefix.log": 2019,
    "tag-block.nm4": 2019,
    "trailing-epoch.txt": 2014,
}
START = datetime(2024, 5, 17, 10, tzinfo=UTC)


def cleaned(path):
    traffic = read(path)
    rows, tally = clean(traffic), traffic.tally
    assert tally.read == len(rows) + tally.dropped.total()
    return rows, tally.dropped


@pytest.mark.parametrize("name", YEARS)
def test_every_kept_position_is_in_the_log_and_next_to_no_ship_is_lost(reference, name):
    path, places = reference / f"samples/nmea-{name}", defaultdict(set)
    for line in path.read_text(errors="replace").splitlines():
        if sentence := re.search(r"!..VD[MO],1,1,\d*,\w?,[123BCK].*?\*..", line):
            report = pyais.decode(sentence[0])
            if abs(report.lat) <= 90:
                places[report.mmsi].add((report.lon, report.lat))
    rows, dropped = cleaned(path)
    assert all((lon, lat) in places[mmsi] for mmsi, lon, lat in rows["mmsi", "lon", "lat"].rows())
    # The satellite log has a few reports that are left without a Gatehouse line.
    assert dropped["no time"] <= (3 if "out-of-step" in name else 0)
    assert rows["mmsi"].n_unique() >= 0.99 * len(places) - dropped["no time"]
    assert set(rows["time"].dt.year()) == {YEARS[name]}


def test_a_satellite_log_is_timed_by_reception_not_by_delivery(reference):
    rows, dropped = cleaned(reference / "samples/nmea-gatehouse-out-of-step.txt")
    assert rows["time"].max() < datetime(2012, 2, 1, 22, tzinfo=UTC)  # the first delivery
    assert dropped["position jump"] < len(rows) / 100


def test_a_log_without_times_is_refused(reference):
    with pytest.raises(WakelineError, match="Time stamps are needed"):
        read(reference / "samples/nmea-no-time.txt")


@pytest.mark.parametrize(
    ("name", "count", "minutes"),
    [("gatehouse_out_of_step", 8, 2), ("gps_clock_only", 6, 1), ("tag_checksum_zero", 6, 1)],
)
def test_clocks(reference, name, count, minutes):
    rows, _ = cleaned(reference / f"cases/{name}.nmea")
    assert rows["time"].to_list() == [START + timedelta(minutes=minutes * n) for n in range(count)]


def test_a_lost_part(reference):
    rows, dropped = cleaned(reference / "cases/orphan_part_reused_id.nmea")
    ship = rows.filter(mmsi=219900102)["name", "declared_type", "length"]
    assert (ship.row(0), dropped["incomplete message"]) == (("TEST TWO", "tanker", 100), 1)


def test_coarse_fixes_among_precise_ones(reference):
    rows, _ = cleaned(reference / "cases/msg27_among_precise.nmea")
    assert rows["time"].to_list() == [START + timedelta(seconds=10 * n) for n in range(30)]

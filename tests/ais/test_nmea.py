from datetime import UTC, datetime
from functools import reduce

import pytest
from pyais import encode_dict

from wakeline import WakelineError, clean, read

EPOCH = 1_715_947_200  # 2024-05-17 12:00 UTC
GPS = "$GPGLL,5530.0,N,01030.0,E,120000,A"


def summed(text):
    return f"{text}*{reduce(int.__xor__, text.lstrip('!$').encode()):02X}"


def sentences(kind, mmsi=219000001, **fields):
    encoded = encode_dict({"type": kind, "mmsi": mmsi, **fields}, sentence_type="VDM")
    return [line.partition("*")[0] for line in encoded]


def tagged(sentence, minute=0, station="a"):
    return f"\\{summed(f's:{station},c:{EPOCH + 60 * minute}')}\\{summed(sentence)}"


def position(minute=0, kind=1, mmsi=219000001):
    return tagged(sentences(kind, mmsi, lon=10.5, lat=55.5, speed=0, course=90)[0], minute)


def static(mmsi, name, ship_type, station="a"):
    parts = sentences(5, mmsi, shipname=name, ship_type=ship_type)
    numbered = (",".join([*p.split(",")[:3], "7", *p.split(",")[4:]]) for p in parts)
    return [tagged(part, station=station) for part in numbered]


@pytest.fixture
def log(tmp_path):
    def cleaned(*lines):
        (path := tmp_path / "log.nmea").write_text("\n".join(lines) + "\n")
        traffic = read(path)
        rows, tally = clean(traffic), traffic.tally
        assert tally.read == len(rows) + tally.dropped.total()
        return rows, tally.dropped

    return cleaned


@pytest.mark.parametrize("kind", [1, 2, 3, 18, 19, 27])
def test_position_reports(log, kind):
    rows, _ = log(position(kind=kind))
    noon = datetime(2024, 5, 17, 12, tzinfo=UTC)
    assert rows["mmsi", "time", "lon", "lat", "cog"].rows() == [(219000001, noon, 10.5, 55.5, 90)]


def test_each_way_of_stamping_the_time(log):
    (sentence,) = sentences(1, lon=10.5, lat=55.5)
    gatehouse = summed("$PGHP,1,2024,5,17,12,2,0,0,219,219,2190047,1,00")
    rows, _ = log(
        *(tagged(sentence), f"{summed(sentence)},{EPOCH + 60}", gatehouse, summed(sentence)),
        f"2024-05-17 12:03:00 {summed(sentence)}",
    )
    assert rows["time"].dt.epoch("s").to_list() == [EPOCH + 60 * n for n in range(4)]


def test_types_come_from_messages_5_19_and_24(log):
    rows, _ = log(
        *(position(mmsi=219000001), *static(219000001, "ONE", 80)),
        tagged(sentences(19, 219000002, lon=10, lat=55, ship_type=30)[0]),
        position(kind=18, mmsi=219000003),
        tagged(sentences(24, 219000003, partno=1, ship_type=36)[0]),
    )
    assert rows["declared_type"].to_list() == ["tanker", "fishing", "sailing"]


def test_stations_aids_and_aircraft_are_set_aside(log):
    rows, dropped = log(position(), *(position(kind=kind, mmsi=2190047) for kind in (4, 9, 21)))
    assert (len(rows), dropped) == (1, {"not a ship": 3})


def test_parts_are_joined_across_other_sentences_and_orphans_counted(log):
    first, second = static(219000001, "ONE", 70)
    rows, dropped = log(position(), first, summed(GPS), second, second, position(1))
    assert rows["name"].to_list() == ["ONE", "ONE"]
    assert dropped["incomplete message"] == 1


def test_an_empty_last_part_is_accepted(log):
    first, second = (part.split(",") for part in sentences(5, shipname="ONE", ship_type=70))
    parts = f"!AIVDM,2,1,7,A,{first[5]}{second[5]},0", "!AIVDM,2,2,7,A,,0"
    assert log(position(), *map(tagged, parts))[0]["name"].to_list() == ["ONE"]


def test_two_stations_with_one_sequence_number_are_never_spliced(log):
    a, b = static(219000001, "ONE", 70, "a"), static(219000002, "TWO", 80, "b")
    rows, dropped = log(a[0], b[0], a[1], b[1], position(), position(mmsi=219000002))
    assert rows["name", "declared_type"].rows() == [("ONE", "cargo"), ("TWO", "tanker")]
    assert "incomplete message" not in dropped


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (position(9).replace("VDM,1,1,,A", "VDM,1,1,,B"), "wrong checksum"),
        (position(9).replace("c:17", "c:16"), "wrong checksum"),
        (tagged(f"!AIVDM,1,1,,A,{sentences(1)[0].split(',')[5][:12]},0"), "incomplete message"),
        ("receiver started", "malformed line"),
    ],
)
def test_a_bad_first_line_is_counted_and_the_rest_read(log, line, reason):
    rows, dropped = log(line, position(), position(1))
    assert (len(rows), dropped) == (2, {reason: 1})


def test_the_own_ship_counts_too(log):
    own = sentences(1, lon=10.5, lat=55.5)[0].replace("VDM", "VDO")
    assert len(log(tagged(own), position(1))[0]) == 2


def test_a_log_without_times_is_refused(log):
    with pytest.raises(WakelineError, match=r"(?i)time stamps are needed"):
        log(summed(sentences(1, lon=10.5, lat=55.5)[0]))

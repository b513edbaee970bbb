"""Each provider's own names and units give the same ship, in any format."""

import json

import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal

from wakeline import WakelineError, clean, read
from wakeline.ais.formats.frames import frame_table
from wakeline.ais.schema.providers import Provider, recognise

MMSI = 230000001
SHIP = sail(MMSI, (-4.9, 60.1), [(80, 9.1, 10)], name="SISU", ship_type=70)
ROWS, EXPECTED = SHIP.to_dicts(), clean(SHIP)
MOTION = ["mmsi", "time", "lon", "lat", "sog", "cog"]


def seconds(row):
    return int(row["time"].timestamp())


def named(row, names):
    """The row's id, position, speed and course under a provider's names. `-` leaves one out."""
    values = (row[key] for key in MOTION if key != "time")
    return {name: value for name, value in zip(names.split(), values, strict=True) if name != "-"}


def in_message_units(row):
    factors = {"lon": 600_000, "lat": 600_000, "sog": 10, "cog": 10}
    return row | {key: round(row[key] * factor) for key, factor in factors.items()}


def flat(record, prefix=""):
    cells = {}
    for key, value in record.items():
        cells |= flat(value, f"{prefix}{key}.") if type(value) is dict else {prefix + key: value}
    return cells


def frame(records):
    return pl.DataFrame([flat(record) for record in records], infer_schema_length=None)


def seen(records):
    """What the schema layer is given."""
    table = recognise(frame_table(frame(records)))[1]
    return pl.concat(load().frame for load in table.chunks(table.header, ()))


def stream(kind, row, **fields):
    known = named(row, "MMSI longitude latitude - -") | {"ShipName": "SISU   "}
    known["time_utc"] = f"{row['time']:%F %T}.000000004 +0000 UTC"
    message = {"UserID": MMSI, "Timestamp": 7, **fields}
    return {"MessageType": kind, "MetaData": known, "Message": {kind: message}}


def aisstream():
    kinds = ["PositionReport", "StandardClassBPositionReport", "ExtendedClassBPositionReport"]
    for number, row in enumerate(ROWS):
        yield stream(kinds[number % 3], row, **named(row, "- Longitude Latitude Sog Cog"))
    later = ROWS[-1] | {"time": ROWS[-1]["time"].replace(minute=30)}
    yield stream("ShipStaticData", later, Type=70, Dimension={"A": 80}, MaximumStaticDraught=5.5)
    for _ in range(3):
        yield stream("StaticDataReport", later, ReportA={"Name": "SISU"}, ReportB={"ShipType": 0})
    yield stream("AidsToNavigationReport", later, Type=30, Name="BUOY", Latitude=1, Longitude=2)
    yield stream("UnknownMessage", later)


def digitraffic_mqtt():
    for row in ROWS:
        payload = named(row, "- lon lat sog cog") | {"time": seconds(row), "navStat": 0}
        yield {"topic": f"vessels-v2/{MMSI}/location", "payload": payload}
    ship = {"timestamp": seconds(ROWS[0]) * 1000, "name": "SISU", "type": 70, "refA": 80}
    yield {"topic": f"vessels-v2/{MMSI}/metadata", "payload": ship | {"draught": 55}}
    yield {"topic": "vessels-v2/status", "payload": {"readErrors": 0}}


def aishub(clock):
    """Answers in both formats, one after the other."""
    for number, row in enumerate(ROWS):
        raw = number % 2
        record = named(in_message_units(row) if raw else row, "MMSI LONGITUDE LATITUDE SOG COG")
        record[clock] = str(seconds(row)) if raw else f"{row['time']:%F %T} GMT"
        yield record | {"NAME": "SISU", "TYPE": 70, "DRAUGHT": 55 if raw else 5.5, "DEST": "OULU"}


def barentswatch():
    for row in ROWS:
        record = named(row, "mmsi longitude latitude speedOverGround courseOverGround")
        yield record | {"type": "Position", "msgtime": row["time"].isoformat()}
    ship = {"mmsi": MMSI, "name": "SISU", "shipType": 70, "draught": 55}
    yield ship | {"type": "Staticdata", "msgtime": ROWS[0]["time"].isoformat()}


def decoded(clock, scaled=True):
    """As AIS-catcher and gpsd write, where `type` is the message's."""
    for row in ROWS:
        record = named(row if scaled else in_message_units(row), "mmsi lon lat speed course")
        yield {"class": "AIS", "type": 1, "scaled": scaled, **record, **clock(row)}
    ship = {"mmsi": MMSI, "shipname": "SISU", "shiptype": 70, "draught": 5.5 if scaled else 55}
    yield {"class": "AIS", "type": 5, "scaled": scaled, **ship, **clock(ROWS[0])}
    station = {"mmsi": 2300001, "lon": 1, "lat": 2, "timestamp": "2024-05-17T12:00:00Z"}
    yield {"class": "AIS", "type": 4, "scaled": scaled, **station}


def gpsd(**options):
    yield {"class": "TPV", "time": "2024-05-17T12:00:00Z", "lon": 1.5, "lat": 2.5}
    yield from decoded(**options)


def spire():
    for row in ROWS:
        times = {"created_at": f"{row['time']:%FT23:%M:00Z}", "timestamp": row["time"].isoformat()}
        record = times | named(row, "mmsi longitude latitude speed course") | {"msg_type": 1}
        yield record | {"name": "SISU", "ship_and_cargo_type": 70}


FEEDS = {
    "aisstream": list(aisstream()),
    "Digitraffic MQTT": list(digitraffic_mqtt()),
    "AISHub": list(aishub("TIME")),
    "AISHub CSV": list(aishub("TSTAMP")),
    "BarentsWatch": list(barentswatch()),
    "AIS-catcher": list(decoded(lambda row: {"rxuxtime": 1.8e9, "toa": seconds(row)})),
    "gpsd": list(gpsd(clock=lambda row: {"time": row["time"].isoformat()})),
    "gpsd unscaled": list(gpsd(clock=lambda row: {"time": row["time"].isoformat()}, scaled=False)),
    "Spire": list(spire()),
}
WRITERS = {
    "jsonl": lambda records, path: path.write_text("\n".join(map(json.dumps, records))),
    "csv": lambda records, path: frame(records).write_csv(path),
    "parquet": lambda records, path: frame(records).write_parquet(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("provider", FEEDS)
def test_the_same_ship_from_every_provider(provider, suffix, tmp_path):
    WRITERS[suffix](FEEDS[provider], path := tmp_path / f"feed.{suffix}")
    traffic, columns = read(path), [*MOTION, "name", "declared_type"]
    assert_frame_equal(clean(traffic)[columns], EXPECTED[columns], abs_tol=1e-6, rel_tol=0)
    assert traffic.tally.read == len(FEEDS[provider])
    assert not {"invalid id", "unreadable time", "duplicate"} & set(+traffic.tally.dropped)


@pytest.mark.parametrize("provider", [name for name in FEEDS if name != "Spire"])
def test_draught_is_in_metres(provider):
    rows = seen(FEEDS[provider])
    (name,) = (name for name in rows.columns if name.lower().endswith("draught"))
    assert set(rows[name].drop_nulls().cast(pl.Float64)) == {5.5}


def test_aisstream_positions_come_only_from_position_reports():
    assert seen(FEEDS["aisstream"])["lat"].count() == len(ROWS)


def test_aishub_xml_with_unknown_values(tmp_path):
    records = FEEDS["AISHub"][1::2]
    records[0] = records[0] | {"SOG": 1023, "COG": 3600}
    vessels = (" ".join(f'{key}="{value}"' for key, value in row.items()) for row in records)
    (path := tmp_path / "hub.xml").write_text(
        f"<vessels>{''.join(f'<vessel {vessel}/>' for vessel in vessels)}</vessels>"
    )
    found = clean(path)
    assert found["lat"].to_list() == pytest.approx(EXPECTED["lat"][1::2].to_list(), abs=1e-6)
    assert found["sog", "cog"].rows() == [(None, None), *[(9.1, 80)] * 4]


def test_a_wrong_longitude_is_not_taken_for_raw_units():
    assert seen([FEEDS["AISHub"][0] | {"LONGITUDE": 200, "LATITUDE": 60}])["LONGITUDE"][0] == 200


def test_digitraffic_as_a_subscriber_prints_it(tmp_path):
    lines = (f"{row['topic']} {json.dumps(row['payload'])}\n" for row in FEEDS["Digitraffic MQTT"])
    (path := tmp_path / "mqtt.log").write_text("".join(lines))
    assert_frame_equal(clean(path)[*MOTION, "declared_type"], EXPECTED[*MOTION, "declared_type"])


def test_digitraffic_locations_and_vessels(tmp_path):
    features = [
        {
            "mmsi": MMSI,
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row["lon"], row["lat"]]},
            "properties": named(row, "- - - sog cog")
            | {"timestamp": 7, "timestampExternal": seconds(row) * 1000},
        }
        for row in ROWS
    ]
    answer = {"type": "FeatureCollection", "dataUpdatedTime": "2024-05-18", "features": features}
    (path := tmp_path / "locations.json").write_text(json.dumps(answer))
    assert_frame_equal(clean(path)[MOTION], EXPECTED[MOTION])
    vessel = seen([{"mmsi": MMSI, "shipType": 70, "referencePointA": 80, "draught": 55}])
    assert vessel["ship_type", "to_bow", "draught"].row(0) == (70, 80, 5.5)


def test_gpsd_long_range_units():
    record = {"class": "AIS", "type": 27, "scaled": False, "mmsi": MMSI}
    rows = seen([record | {"lon": 300, "lat": -900, "speed": 9, "course": 80}])
    assert rows["lon", "lat", "speed", "course"].row(0) == (0.5, -1.5, 9, 80)


def test_gpsd_without_a_time_is_refused():
    with pytest.raises(WakelineError, match="time stamps are needed"):
        clean(frame(gpsd(clock=lambda row: {})))


@pytest.mark.parametrize(
    ("names", "more", "knots"),
    [
        ("MMSI LON LAT SPEED COURSE", {"STATUS": 0, "SHIP_ID": 1}, 1.2),
        ("MMSI LONGITUDE LATITUDE SPEED COURSE", {"NAVSTAT": 0}, 12),
    ],
    ids=["MarineTraffic", "VesselFinder"],
)
def test_speed_in_a_snapshot(names, more, knots):
    record = named(ROWS[0] | {"sog": 12}, names) | {"TIMESTAMP": "2024-05-17T12:00:00", **more}
    assert clean(frame([record]))["sog"].to_list() == [knots]


@pytest.mark.parametrize(("start", "vessel"), [(str(MMSI), MMSI), ("a41f", "Sisu 2024.05")])
def test_a_map_track_is_one_vessel(start, vessel, tmp_path):
    track = SHIP.select("lon", "lat", course="cog", timestamp="time", speed="sog")
    segment = pl.format("{}-2024-05-17T12:00:00Z-{}", pl.lit(start), pl.row_index() // 4)
    track.with_columns(seg_id=segment).write_csv(path := tmp_path / "Sisu 2024.05.csv")
    traffic = read(path)
    assert clean(traffic)["mmsi"].to_list() == [vessel] * len(ROWS)
    assert any("seg_id" in note for note in traffic.tally.notes)


@pytest.mark.parametrize("more", ["seg_id timestamp", "msgtime type", "topic", "created_at"])
def test_other_tables_are_left_alone(more):
    table = frame_table(SHIP.with_columns(draught=5.5, **dict.fromkeys(more.split(), 1)))
    provider, same = recognise(table)
    assert provider == Provider()
    assert same is table


@pytest.mark.parametrize(
    ("name", "positions"), [("aisstream.jsonl", 91), ("digitraffic.json", 800)]
)
def test_real_samples(name, positions, reference):
    tally = read(reference / "samples" / name).tally
    odd_numbers = tally.dropped["not a ship"] if name.startswith("digi") else 0
    assert len(clean(reference / "samples" / name)) + odd_numbers == positions

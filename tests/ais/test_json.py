"""JSON and XML, however the records are wrapped."""

import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from builders import sail
from polars.testing import assert_frame_equal
from pyais import encode_dict

from wakeline import WakelineError, clean, read
from wakeline.ais.files import File
from wakeline.ais.formats.json import documents, is_json, json_tables
from wakeline.ais.formats.xml import xml_tables
from wakeline.ais.table import EmptyError, NotAisError

SHIPS = [
    sail(219000001, (10, 55), [(80, 12.3, 12)], name="ÆGIR", ship_type=70),
    sail(366000002, (-74, 40), [(200, 6.5, 9)], name='THE "TWO"', ship_type=52),
]
FRAME = pl.concat(SHIPS).with_columns(pl.col("time").dt.strftime("%FT%TZ"))
ROWS, EXPECTED = FRAME.to_dicts(), clean(FRAME)
FIX = ("time", "lon", "lat", "sog", "cog")


def lines(values, **options):
    return "".join(json.dumps(value, **options) + "\n" for value in values)


def only(row, *keys):
    return {key: row[key] for key in keys}


def without(row, *keys):
    return {key: value for key, value in row.items() if key not in keys}


def point(row):
    return {"type": "Point", "coordinates": [row["lon"], row["lat"]]}


def feature(row):
    return {"type": "Feature", "geometry": point(row), "properties": without(row, "lon", "lat")}


def collection(features, **members):
    return {"type": "FeatureCollection", **members, "features": list(features)}


def crs(name):
    return {"type": "name", "properties": {"name": name}}


def rows_of(mmsi):
    return [row for row in ROWS if row["mmsi"] == mmsi]


def ships(key="track"):
    for rows in map(rows_of, FRAME["mmsi"].unique()):
        yield without(rows[0], *FIX) | {key: [only(row, *FIX) for row in rows]}


def attributes(row):
    return " ".join(f"{key}='{value}'" for key, value in row.items())


def children(row):
    return "".join(f"<{key}>{value}</{key}>" for key, value in row.items())


def table_of(path):
    file, head = File(path.name, lambda: path.open("rb"), path, False), path.read_bytes()[: 2**20]
    (table,) = json_tables(file, head) if is_json(head) else xml_tables(file)
    return table


def frame_of(table):
    chunks = [load().frame for load in table.chunks(table.header, ())]
    return pl.concat(chunks, how="vertical_relaxed")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="input.json"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture(params=[2**20, 512], ids=["decoded whole", "streamed"])
def window(request, monkeypatch):
    monkeypatch.setattr(documents, "_WINDOW", request.param)


PANDAS = pd.DataFrame(ROWS)
ARRANGEMENTS = {
    "lines": lines(ROWS, ensure_ascii=False),
    "lines with gaps": lines(ROWS).replace("\n", "\r\n\r\n"),
    "lines with commas": lines(ROWS).replace("\n", ",\n"),
    "lines with NaN": lines(row | {"rot": float("nan")} for row in ROWS),
    "lines run together": lines(ROWS).replace("\n", "", 1),
    "objects without line ends": lines(ROWS).replace("\n", ""),
    "numbers as text": lines([*ROWS[:5], *({k: str(v) for k, v in r.items()} for r in ROWS[5:])]),
    "payloads as text": lines({"payload": json.dumps(row)} for row in ROWS),
    "a time before each": "".join(
        f"{row['time']} {json.dumps(without(row, 'time'))}\n" for row in ROWS
    ),
    "nested": lines({"ship": without(row, *FIX), "position": only(row, *FIX)} for row in ROWS),
    "details in arrays": lines(row | {"heard": [{"lat": 1, "lon": 2}], "tags": []} for row in ROWS),
    "array": json.dumps(ROWS),
    "pretty array": json.dumps(ROWS, indent=2),
    "pretty objects": lines(ROWS, indent=2),
    "wrapper": {"name": "Export", "timestamp": 1.8e9, "result": {"data": ROWS}, "errors": []},
    "header and rows": [{"ERROR": False, "RECORDS": len(ROWS)}, ROWS],
    "two arrays": {"classA": ROWS[:12], "classB": ROWS[12:]},
    "polls by line": lines({"data": rows} for rows in (ROWS[:7], [], ROWS[7:])),
    "pretty polls": lines(([{"ERROR": False}, rows] for rows in (ROWS[:7], ROWS[7:])), indent=1),
    "polls that hold the time": lines(
        {"time": row["time"], "ships": [without(row, "time")]} for row in ROWS
    ),
    "ships with tracks": {"status": "ok", "ships": list(ships())},
    "ships named last": json.dumps(list(ships("fixes")), sort_keys=True),
    "ships by line, with a last fix": lines(only(ROWS[-1], *FIX) | ship for ship in ships()),
    "tracks by MMSI": {m: [without(row, "mmsi") for row in rows_of(m)] for m in FRAME["mmsi"]},
    "by column": FRAME.to_dict(as_series=False),
    **{
        f"pandas {orient}": PANDAS.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table")
    },
    "GeoJSON": collection(map(feature, ROWS), crs=crs("urn:ogc:def:crs:OGC:1.3:CRS84")),
    "features by line": lines(map(feature, ROWS)),
    "a point in each row": [without(row, "lon", "lat") | {"location": point(row)} for row in ROWS],
    "XML attributes": "<?xml version='1.0' encoding='ISO-8859-1'?>\n<vessels name='all'>"
    + "".join(f"<vessel {attributes(row)}/>\n" for row in ROWS)
    + "</vessels>",
    "XML children": "<a xmlns='urn:x'><b>"
    + "".join(f"<report>\n{children(row)}</report>" for row in ROWS)
    + "</b></a>",
    "XML tracks": "<fleet>"
    + "".join(
        f"<ship>{children(without(ship, 'track'))}"
        + "".join(f"<fix {attributes(fix)}/>" for fix in ship["track"])
        + "</ship>"
        for ship in ships()
    )
    + "</fleet>",
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_every_arrangement_gives_the_same_rows(arrangement, saved, window):
    traffic = read(saved(ARRANGEMENTS[arrangement]))
    assert_frame_equal(clean(traffic), EXPECTED)
    assert traffic.tally.read == len(ROWS)


def test_a_layer_is_no_ship_and_a_feature_no_ship_type(saved, window):
    features = (feature(only(row, "mmsi", *FIX)) for row in ROWS)
    assert set(table_of(saved(collection(features, name="layer"))).header) == {"mmsi", *FIX}


def test_own_geojson_reads_back(run, saved, tmp_path):
    assert run("clean", saved(ROWS), "-o", tmp_path / "out.geojson").exit_code == 0
    assert_frame_equal(clean(tmp_path / "out.geojson"), EXPECTED)


def test_records_are_found_under_keys_in_any_language(saved):
    names = dict(zip(("mmsi", *FIX[:3]), ("schiff", "zeit", "laenge", "breite"), strict=True))
    path = saved({"daten": FRAME.select(*names, orte=[]).rename(names).to_dicts()})
    assert clean(path, columns=names)["lat"].equals(EXPECTED["lat"])


def test_other_shapes_among_points_are_counted(saved, window):
    line = {"type": "LineString", "coordinates": [[1.5, 2.5]] * 200}
    others = [feature(ROWS[0]) | {"geometry": geometry} for geometry in (line, None)]
    traffic = read(saved(collection([*others, *map(feature, ROWS)])))
    assert_frame_equal(clean(traffic), EXPECTED)
    assert traffic.tally.dropped == {"no position": 2}


@pytest.mark.parametrize("wrap", [lines, json.dumps])
def test_a_key_counts_wherever_it_first_occurs(wrap, saved):
    rows = [only(ROWS[0], "mmsi", *FIX)] * 12_000 + [ROWS[1] | {"size": {"length": 91.5}}]
    late, early = (table_of(saved(wrap(rows[::step]), f"{step}.json")) for step in (1, -1))
    assert late.header == early.header
    assert frame_of(late)["name", "size.length"].row(-1) == ("ÆGIR", 91.5)
    assert_frame_equal(frame_of(late), frame_of(early).reverse())


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_array_keeps_its_order_and_its_odd_items(indent, saved):
    rows = [{"mmsi": n, "lat": 1.5, "name": 'É},{"mmsi":0},'} for n in range(40_000)]
    rows[20_000] = rows[20_000] | {"lat": float("nan")}
    rows[30_000] = {"mmsi": 30_000, "track": [{"lat": 2.5}]}
    path = saved(json.dumps({"data": rows}, indent=indent, ensure_ascii=False))
    frame = frame_of(table_of(path))
    assert frame["mmsi"].to_list() == list(range(40_000))
    assert frame["lat"].gather([19_999, 20_000, 30_000]).to_list() == [1.5, None, 2.5]
    assert frame["name"].drop_nulls().unique().to_list() == [rows[0]["name"]]


def test_a_key_may_change_in_kind(saved):
    values = [{"at": 1.5, "note": 'a\\ "b"\n'}, "unknown", None, [4, 5], 7]
    frame = frame_of(table_of(saved(lines({"mmsi": 1, "^odd.*$": value} for value in values))))
    assert frame.rename(lambda name: name.removeprefix("odd.*$")).to_dict(as_series=False) == {
        "mmsi": [1] * 5,
        "": [None, "unknown", None, None, "7"],
        ".0": [None, None, None, "4", None],
        ".1": [None, None, None, "5", None],
        ".at": [1.5, None, None, None, None],
        ".note": ['a\\ "b"\n', None, None, None, None],
    }


def test_lines_that_are_no_report_are_counted(saved):
    good = lines(ROWS)
    bad = [good[20 : good.index("\n")], '{"mmsi": 1 "lon": 2}', "42", '{"lon": 1e999}', "[" * 5000]
    others = lines([{"error": "Too many requests"}, {"ping": 1}])
    traffic = read(saved("\n".join(bad) + "\n" + others + good + good[:30]))
    assert_frame_equal(clean(traffic), EXPECTED)
    counts = {"malformed line": 6, "error answer": 1, "other kind of message": 1}
    assert traffic.tally.dropped == counts


def test_a_long_document_may_follow_short_ones(saved):
    polls = [{"data": [row]} for row in ROWS[1:]] + [{"data": [ROWS[0]] * 9_000}]
    assert_frame_equal(clean(saved(lines(polls))), EXPECTED)


def sentences(row):
    fix = {"type": 1, "speed": row["sog"], "course": row["cog"], **only(row, "mmsi", "lon", "lat")}
    return encode_dict(fix, sentence_type="VDM")


@pytest.mark.parametrize(
    "record",
    [
        lambda nmea, at: {"type": 1, "rxuxtime": at + 9e5, "toa": at, "nmea": nmea},
        lambda nmea, at: {"rxuxtime": at, "nmea": nmea if len(nmea) > 1 else nmea[0]},
        lambda nmea, at: {"meta": {"received_ms": at * 1000}, "line": "\r\n".join(nmea)},
        lambda nmea, at: {"station": "pier", "msgs": [{"rxuxtime": at, "nmea": nmea}]},
    ],
)
def test_sentences_inside_json(record, saved):
    times = SHIPS[0]["time"].dt.epoch("s").to_list()
    static = encode_dict({"type": 5, "mmsi": 219000001, "shipname": "ONE"}, sentence_type="VDM")
    assert len(static) == 2
    records = [record(sentences(row), at) for row, at in zip(ROWS, times, strict=False)]
    traffic = read(saved(lines([*records, record(static, times[0])]) + '{"nmea": ["!AI'))
    found = clean(traffic)
    assert found["time", "sog"].equals(EXPECTED["time", "sog"].head(12))
    assert found["name"].unique().to_list() == ["ONE"]
    assert traffic.tally.dropped == {"static report": 1, "malformed line": 1}


COAST = {"type": "Polygon", "coordinates": [[[1.5, 2.5]] * 200]}
REFUSALS = {
    "cut off or damaged": [
        json.dumps(ROWS)[:-40],
        json.dumps({"data": ROWS}, indent=1)[:-2],
        ARRANGEMENTS["XML attributes"][:-30],
    ],
    "error answer .Too frequent": [
        [{"ERROR": True, "USERNAME": "U", "ERROR_MESSAGE": "Too frequent requests!"}],
        lines([{"error": "Too frequent"}] * 3),
        {"errors": [{"detail": "Too frequent", "code": 429}]},
        "<vessels><ERROR_MESSAGE>Too frequent requests!</ERROR_MESSAGE></vessels>",
    ],
    "EPSG::3067; save it in WGS 84": [
        collection(map(feature, ROWS), crs=crs("urn:ogc:def:crs:EPSG::3067")),
        collection(map(feature, ROWS)) | {"crs": crs("EPSG::3067")},
        lines(feature(row) | {"crs": crs("EPSG::3067")} for row in ROWS),
    ],
    "past the limit": ['[{"a":' * 200_000, [ROWS[0] | dict.fromkeys(map(str, range(3000)), 1)]],
}


@pytest.mark.parametrize(
    ("words", "content"),
    [(words, content) for words, contents in REFUSALS.items() for content in contents],
    ids=lambda value: str(value)[:20],
)
def test_what_may_be_ais_is_refused_clearly(words, content, saved, window):
    with pytest.raises(WakelineError, match=words) as refusal:
        table_of(saved(content))
    assert not isinstance(refusal.value, NotAisError)


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (NotAisError, collection([feature(ROWS[0]) | {"geometry": COAST}], crs=crs("EPSG:3067"))),
        (NotAisError, collection([feature(ROWS[0]) | {"geometry": None}])),
        (NotAisError, "<!DOCTYPE html><html><body><p>MMSI<br></body></html>"),
        (NotAisError, "<about><northBoundLatitude>5</northBoundLatitude><date>1</date></about>"),
        (NotAisError, '<!DOCTYPE a [<!ENTITY b "c">]><a><v mmsi="&b;"/></a>'),
        (EmptyError, []),
        (EmptyError, collection([])),
        (EmptyError, [{"ERROR": False, "RECORDS": 0}, []]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_ais(kind, content, saved, window):
    with pytest.raises(kind):
        table_of(saved(content))


@pytest.mark.parametrize(
    "head",
    [
        'mmsi,extra\n1,{"a": 1}\n2,{"a": 2}\n',
        f"[2024-05-17 12:00:00] {sentences(ROWS[0])[0]}\n" * 3,
        '{"class":"VERSION"}\n' + f"{sentences(ROWS[0])[0]}\n" * 3,
    ],
)
def test_other_text_is_not_taken_for_json(head):
    assert not is_json(head.encode())


def test_a_table_by_column_has_a_limit(saved, monkeypatch):
    monkeypatch.setattr(documents, "_WINDOW", 64)
    monkeypatch.setattr(documents, "_MOST_HELD", 500)
    with pytest.raises(WakelineError, match="past the limit"):
        table_of(saved(ARRANGEMENTS["pandas columns"]))


CAPPED = """
import os, resource, sys
os.environ.update(POLARS_MAX_THREADS="2", OMP_NUM_THREADS="1")
from wakeline.ais.files import File
from wakeline.ais.formats.json import json_tables
file = File("large", lambda: open(sys.argv[1], "rb"), None, False)
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20,) * 2)
before = peak()
(table,) = json_tables(file, open(sys.argv[1], "rb").read(2**20))
print(sum(len(load().frame) for load in table.chunks(["mmsi"], ())), peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")
def test_one_endless_line_is_read_in_less_memory_than_its_size(tmp_path):
    megabyte = json.dumps([ROWS[0] | {"remark": "x" * 10_000}] * 100)[1:-1]
    with (path := tmp_path / "large.json").open("w") as file:
        file.writelines(['{"data":[', megabyte, *[f",{megabyte}"] * 299, "]}"])
    command = [sys.executable, "-c", CAPPED, path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    path.unlink()
    rows, megabytes = map(int, result.stdout.split())
    assert rows == 30_000
    assert megabytes < 200

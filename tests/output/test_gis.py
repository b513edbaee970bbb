"""What is written opens in GeoPandas, and what GeoPandas writes is read as shapes."""

import json

import geopandas as gpd
import pytest
import shapely
from builders import sail, two_lanes

import wakeline
from wakeline import WakelineError, sample
from wakeline.ais.shape_file import read_shapes

FORMATS = ["geojson", "parquet", "gpkg"]
GATE = "--at=-74.1,40.7,-73.9,40.7"


def opened(path):
    return gpd.read_parquet(path) if path.suffix == ".parquet" else gpd.read_file(path)


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    path = tmp_path_factory.mktemp("map") / "harbour.routes"
    wakeline.learn_routes(sample.week, end="2020-12-01").save(path)
    return path


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("command", "function", "keywords", "kind"),
    [
        ("tracks", "cut_tracks", {}, "Point"),
        (
            "tracks --cut trips --per track",
            "cut_tracks",
            {"cut": "trips", "per": "track", "geometry": True},
            "LineString",
        ),
        ("classify --per window", "classify", {"per": "window", "geometry": True}, "LineString"),
        ("routes assign --routes MAP", "assign_routes", {"geometry": True}, "LineString"),
        ("stops", "find_stops", {}, "Point"),
        ("stops --per call", "find_stops", {"per": "call"}, "Point"),
        (f"count {GATE}", "count_traffic", {"at": GATE[5:]}, "Point"),
        (
            "count --grid 900 --by day",
            "count_traffic",
            {"grid": 900, "by": "day", "geometry": True},
            "Polygon",
        ),
    ],
)
def test_outputs(run, tmp_path, routes, suffix, command, function, keywords, kind):
    words = [routes if word == "MAP" else word for word in command.split()]
    assert run(*words, sample.hour, "-o", tmp_path / f"command.{suffix}").exit_code == 0
    table = getattr(wakeline, function)(sample.hour, *[routes] * (routes in words), **keywords)
    wakeline.write_table(table, tmp_path / f"api.{suffix}")
    ours, theirs = (opened(tmp_path / f"{name}.{suffix}") for name in ("command", "api"))
    assert ours.equals(theirs) and len(ours) == len(table) > 10
    assert set(ours.geom_type) == {kind} and ours.crs.equals(4326, ignore_axis_order=True)
    assert ours.within(shapely.box(-74.5, 40.2, -73.4, 41)).all()
    if "distance_m" in ours:
        assert ours.to_crs(32618).length.to_numpy() == pytest.approx(ours["distance_m"], rel=0.01)


def test_outputs_may_lie_among_the_inputs(run, tmp_path):
    two_lanes(6).write_csv(tmp_path / "ais.csv")
    wakeline.clean(sample.hour).write_csv(tmp_path / "harbour.csv")
    expected = wakeline.find_stops(tmp_path)
    commands = ["stops", "stops --per call", f"count {GATE}", f"count {GATE} --by type"]
    commands += ["count --grid 900", "tracks --per track", "tracks"]
    for number, command in enumerate(commands):
        for suffix in ("csv", *FORMATS):
            output = tmp_path / f"out{number}.{suffix}"
            assert run(*command.split(), tmp_path / "harbour.csv", "-o", output).exit_code == 0
    assert wakeline.find_stops(tmp_path).equals(expected)


@pytest.mark.parametrize("suffix", FORMATS)
def test_empty_tables_and_the_antimeridian(tmp_path, suffix):
    ship, path = sail(start=(179.95, 10)), tmp_path / f"out.{suffix}"
    wakeline.write_table(wakeline.cut_tracks(ship, "trips", per="track", geometry=True), path)
    (line,) = opened(path).geometry
    assert len(line.geoms) == 2 and line.length < 0.1
    for empty in (
        wakeline.find_stops(ship),
        wakeline.cut_tracks(ship[:2], per="track", geometry=True),
    ):
        wakeline.write_table(empty, path)
        assert opened(path).empty


@pytest.mark.parametrize("crs", [4326, 32618])
@pytest.mark.parametrize("suffix", [*FORMATS, "shp", None])
def test_shapes_are_read_in_every_format_and_coordinate_system(tmp_path, suffix, crs):
    boxes = [shapely.box(-74.05, 40.65, -74, 40.7), None, shapely.box(-74.2, 40.6, -74.1, 40.7)]
    frame = gpd.GeoDataFrame({"Name": ["Bay", "x", "Æøå"]}, geometry=boxes, crs=4326)
    source = frame = frame.to_crs(crs)
    if suffix:
        source = tmp_path / f"shapes.{suffix}"
        (frame.to_parquet if suffix == "parquet" else frame.to_file)(source)
    shapes = read_shapes(source)
    assert shapes.field("name").to_list() == ["Bay", "Æøå"]
    assert shapely.equals_exact(
        shapely.normalize(shapes.geometry), shapely.normalize(boxes[::2]), 1e-7
    ).all()
    inside = wakeline.clean(sample.hour, area=source)
    assert len(inside) == len(wakeline.clean(sample.hour, area=shapely.union_all(boxes))) > 100


def test_ports_as_a_spreadsheet_saves_them(tmp_path):
    text = "Port;Code;Latitude;Longitude\r\nÅrhus;DKAAR;56,15;10,22\r\nNowhere;;;\r\n"
    (path := tmp_path / "ports.csv").write_bytes(text.encode("cp1252"))
    shapes = read_shapes(path)
    assert (shapes.field("port").to_list(), shapes.geometry[0].wkt) == (
        ["Århus"],
        "POINT (10.22 56.15)",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("{", "cut off or damaged"),
        ('{"type": "Topology"}', "not GeoJSON"),
        (json.dumps({"type": "Point", "coordinates": [5e5, 6e6]}), "not in degrees"),
        ("name,size\nA,1\n", "has no shapes"),
        ("name,lon,lat\nA,1,2\nB,east,2\n", "Row 2"),
        ("name,wkt\nA,POLYGON\n", "Row 1"),
    ],
)
def test_bad_shapes_are_refused(tmp_path, content, message):
    (path := tmp_path / "shapes").write_text(content)
    with pytest.raises(WakelineError, match=message):
        read_shapes(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_routes_come_back_from_every_format(tmp_path, suffix):
    learned, path = wakeline.learn_routes(two_lanes()), tmp_path / f"routes.{suffix}"
    learned.export(path)
    assert set(opened(path)["name"]) == set(learned.names)
    back = wakeline.learn_routes(two_lanes(), drawn=path).table()
    assert back["route", "name", "transits"].equals(learned.table()["route", "name", "transits"])


def test_positions_are_read_from_a_geopackage(tmp_path):
    expected = wakeline.clean(two_lanes(4))
    wakeline.write_table(expected, tmp_path / "positions.gpkg")
    assert wakeline.clean(tmp_path / "positions.gpkg").equals(expected)

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Transformer

from wakeline import WakelineError
from wakeline.ais.shape_file import read_shapes
from wakeline.geo.area import Area
from wakeline.geo.cells import Cells
from wakeline.geo.mercator import Mercator
from wakeline.geo.open_sea import at_sea
from wakeline.geo.projection import LocalProjection, distance_to_path
from wakeline.geo.sphere import bearings, distances

SPHERE = Geod(a=6_371_000, b=6_371_000)
lons, lats = st.floats(-180, 180), st.floats(-84, 84)


@given(lons, lats, st.floats(0, 359), st.floats(10, 5e6))
def test_distances_and_bearings_agree_with_proj(lon, lat, course, metres):
    there = SPHERE.fwd(lon, lat, course, metres)[:2]
    assert distances(lon, lat, *there) == pytest.approx(metres, rel=1e-6)
    assert (bearings(lon, lat, *there) - course + 180) % 360 == pytest.approx(180, abs=1e-4)


@given(lons, lats, st.floats(0, 359), st.floats(10, 1e5))
def test_a_local_projection_keeps_lengths_and_inverts(lon, lat, course, metres):
    flat, there = LocalProjection(lon, lat), SPHERE.fwd(lon, lat, course, metres)[:2]
    x, y = flat.to_metres(*there)
    assert math.hypot(x, y) == pytest.approx(metres, rel=1e-4)
    assert distances(*flat.to_degrees(x, y), *there) < 0.01


@given(st.floats(-179, 179), lats)
def test_mercator_is_that_of_street_maps(lon, lat):
    expected = Transformer.from_crs(4326, 3857, always_xy=True).transform(lon, lat)
    assert Mercator().project(np.array(lon), np.array(lat)) == pytest.approx(expected, abs=0.01)


def test_mercator_keeps_waters_across_the_antimeridian_whole():
    x, _ = Mercator.around(Area.from_bbox("179,0,-179,1")).project(np.array([179.99, -179.99]), 0)
    assert x[1] - x[0] == pytest.approx(2226.4, abs=0.1)


@given(lons, lats)
def test_a_point_is_near_the_centre_of_its_cell(lon, lat):
    cells = Cells(1000.0)
    assert distances(lon, lat, *cells.centre(cells.of(np.array([lon]), np.array([lat])))) < 720


def test_distance_to_a_path_is_to_its_legs_not_its_points():
    metres = distance_to_path(0.5, 0.01, np.array([0.0, 1.0]), np.zeros(2))
    assert metres == pytest.approx(1112, abs=1)


def test_open_sea_excludes_land_and_harbours():
    ushant_lane, paris, upper_bay = (-5.5, 49.0), (2.35, 48.85), (-74.04, 40.67)
    assert at_sea(*np.transpose([ushant_lane, paris, upper_bay])).tolist() == [True, False, False]


def test_a_polygon_is_more_than_its_box(tmp_path):
    triangle = {"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [0, 2], [0, 0]]]}
    (path := tmp_path / "area.geojson").write_text(json.dumps(triangle))
    inside = Area.from_shapes(read_shapes(path)).contains(
        np.array([0.5, 1.9]), np.array([0.5, 1.9])
    )
    assert inside.tolist() == [True, False]


@pytest.mark.parametrize("box", ["1,2,3", "a,b,c,d", "0,10,1,5", "0,0,1,95", "nan,0,1,1"])
def test_a_wrong_box_is_refused(box):
    with pytest.raises(WakelineError, match="west,south,east,north"):
        Area.from_bbox(box)

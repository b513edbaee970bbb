import numpy as np
import polars as pl
import pytest
import shapely

from wakeline.geo.area import Area
from wakeline.geo.coastline import COASTLINE_FILE, land_in, shore_distance
from wakeline.geo.projection import LocalProjection
from wakeline.geo.sphere import distances
from wakeline.geo.towns import PORT, TOWNS_FILE, nearest_towns, place_name


def test_the_geography_is_small():
    assert COASTLINE_FILE.stat().st_size + TOWNS_FILE.stat().st_size < 12e6


def test_seas_and_lakes_are_water():
    places = {"Paris": (2.35, 48.85), "Lake Michigan": (-87, 43.5), "mid-Atlantic": (-30, 30)}
    places |= {"South Pole": (0, -90), "North Pole": (180, 90)}
    paris, lake, ocean, south, north = shore_distance(*np.transpose(list(places.values())).copy())
    assert paris == south == -100_000 and ocean == north == 100_000
    assert 30_000 < lake < 65_000  # it is some 120 km wide there


@pytest.mark.parametrize("middle", [(-74.0, 40.6), (5.0, 61.0), (180.0, -16.8), (0.0, 50.8)])
def test_shore_distances_are_shapelys_across_the_corners_of_tiles(middle):
    flat, (lon, lat) = LocalProjection(*middle), middle
    land = land_in(Area.from_bbox([lon - 1.5, lat - 1, lon + 1.5, lat + 1]))
    land = shapely.segmentize(shapely.union_all(land), 0.01)
    land = shapely.transform(land, flat.to_metres, interleaved=False)
    x, y = np.random.default_rng(0).uniform(-20_000, 20_000, (2, 200))
    expected = shapely.distance(land.boundary, shapely.points(x, y))
    expected[shapely.contains_xy(land, x, y)] *= -1
    assert shore_distance(*flat.to_degrees(x, y)) == pytest.approx(expected, rel=0.005, abs=2)


def test_places_are_named_from_their_own_side_of_the_water():
    places = {
        "Clinton": (-122.349, 47.975),
        "Mukilteo": (-122.304, 47.950),
        "Vashon": (-122.464, 47.511),  # Southworth is nearer, across a strait
        "Helsingør": (12.617, 56.033),
        "35 km S of Galliano": (-90.21, 29.14),
        "off Ouessant": (-5.4, 48.9),
        "30.0N 40.0W": (-40, 30),
    }
    towns = nearest_towns(*np.transpose(list(places.values())).copy())
    assert towns.select(place_name()).to_series().to_list() == list(places)


def test_a_berth_is_named_after_its_suburb_and_its_port_after_the_city():
    lon, lat = np.array([-95.12]), np.array([29.735])
    assert nearest_towns(lon, lat)["town"].item() == "Deer Park"
    assert nearest_towns(lon, lat, PORT)["town"].item() == "Houston"


def test_at_sea_the_unweighted_town_is_the_nearest_of_all():
    random, towns = np.random.default_rng(1), pl.read_parquet(TOWNS_FILE)
    lon = np.append(random.uniform(-10, 30, 150), random.uniform(179, 181, 50))
    lat = np.append(random.uniform(35, 70, 150), random.uniform(-18, -16, 50))
    found = (
        nearest_towns(lon, lat, 0.0).with_columns(lon=lon, lat=lat).filter(pl.col("shore_m") > 2e3)
    )
    for metres, x, y in found["town_m", "lon", "lat"].rows():
        nearest = distances(x, y, towns["lon"] / 1000, towns["lat"] / 1000).min()
        assert metres == (pytest.approx(nearest, rel=0.01) if nearest < 100_000 else None)
    assert found["town_m"].count() > 20 < found["town_m"].null_count() + 15

"""The short cuts that make tracing fast, against Shapely and against tracing everything."""

import numpy as np
import pytest
import shapely

from wakeline.geo.projection import LocalProjection
from wakeline.routes.corridor import Corridor, Demand
from wakeline.routes.path_index import PathIndex
from wakeline.tracks.paths import Paths
from wakeline.tracks.resample import to_lon_lat, to_space

FLAT = LocalProjection(10.0, 0.0)
HAIRPIN = shapely.LineString([(0, 0), (9000, 0), (10_000, 700), (9000, 1400), (0, 1400)])


def in_space(metres):
    return to_space(*FLAT.to_degrees(*metres.T))


def corridor_along(line, width):
    return Corridor.around(in_space(shapely.get_coordinates(line.segmentize(100))), width)


@pytest.fixture(scope="module")
def wanderers():
    """Paths of 40 points and about 4 km, on slowly changing courses around the hairpin."""
    rng = np.random.default_rng(0)
    course = rng.uniform(0, 2 * np.pi, (3000, 1)) + rng.normal(0, 0.04, (3000, 40)).cumsum(axis=1)
    steps = 100 * np.stack([np.cos(course), np.sin(course)], axis=-1)
    metres = rng.uniform((-1000, -1500), (11_000, 3000), (3000, 1, 2)) + steps.cumsum(axis=1)
    return metres, Paths.through(in_space(metres.reshape(-1, 2)), np.arange(3001) * 40)


def test_a_path_is_placed_on_the_arm_of_a_hairpin_that_it_is_in(wanderers):
    metres, paths = wanderers
    place = corridor_along(HAIRPIN, 400.0).follow(paths, np.arange(300)).place
    points = shapely.points(metres[:300].reshape(-1, 2))
    distance = shapely.distance(points, HAIRPIN)
    inside = (distance < 390) & (shapely.get_x(points) < 8400)  # at the tip the arms overlap
    assert inside.sum() > 1000
    assert np.hypot(place.offset, place.beyond)[inside] == pytest.approx(distance[inside], abs=3)


@pytest.mark.parametrize("cell_m", [400.0, 1000.0])
def test_the_index_and_giving_up_early_lose_no_path_that_meets_the_demand(wanderers, cell_m):
    paths, corridor = wanderers[1], corridor_along(HAIRPIN, 400.0)
    full = corridor.follow(paths, np.arange(len(paths)))
    wanted = np.flatnonzero((full.inside >= paths.length / 3) & (full.inside >= full.alongside / 2))
    assert len(wanted) > 50

    index, demand = PathIndex(paths, cell_m), Demand(1 / 3, share_alongside=0.5)
    for removed in (0, 20, 20):
        index.remove(wanted[:removed])
        near, most_inside = index.near(corridor, demand)
        found = corridor.follow(paths, near, demand, most_inside).paths
        assert found.tolist() == wanted[removed:].tolist()
    assert len(near) < len(paths) * 0.4


def test_a_simplified_path_keeps_its_ends_and_its_shape():
    x = np.arange(0, 40_000, 20.0)
    metres = np.column_stack([x, 800 * np.sin(x / 900) * (x < 20_000)])
    simple = Paths.through(in_space(metres), np.array([0, len(x)])).simplified()
    kept = np.column_stack(FLAT.to_metres(*to_lon_lat(simple.points)))
    assert len(kept) < len(x) / 20
    assert kept[[0, -1]] == pytest.approx(metres[[0, -1]], abs=0.01)
    assert shapely.distance(shapely.points(metres), shapely.LineString(kept)).max() < 40

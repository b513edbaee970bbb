"""A map of five distinct routes off Ushant, for the waterways paper's classifiers.

`python -m benchmarks.ushant_five five.routes` learns all the routes, and keeps the two lanes, the
two directions of the inshore passage and the way round the outside, as a user would in a GIS.
"""

import json
import sys

import numpy as np

from benchmarks.harness import reference, scratch
from wakeline import RouteMap, learn_routes, read
from wakeline.geo.angles import angle_between
from wakeline.geo.sphere import distances

BBOX = (-6.3, 48.3, -4.7, 49.3)
# A place on each route, and the course there.
PLACES = [
    (-5.3, 48.89, 60),
    (-5.4, 49.05, 240),
    (-5.39, 48.5, 10),
    (-5.39, 48.5, 190),
    (-5.55, 49.14, 240),
]
COURSE_TOLERANCE = 45.0  # degrees


def route_at(route_map: RouteMap, lon: float, lat: float, course: float) -> str:
    """The route on this course whose corridor is nearest; of those that hold it, the busiest."""
    stations = route_map.stations
    apart = distances(lon, lat, stations.lon, stations.lat)
    outside = np.maximum(apart - np.maximum(stations.left, stations.right), 0)
    outside[angle_between(stations.bearing, course) > COURSE_TOLERANCE] = np.inf
    return route_map.ids[stations.route[np.lexsort((-stations.flow, outside))[0]]]


if __name__ == "__main__":
    traffic = read(reference("ushant.parquet"), bbox=BBOX)
    everything = learn_routes(traffic)
    wanted = {route_at(everything, *place) for place in PLACES}
    assert len(wanted) == len(PLACES), wanted
    drawing = everything.to_geojson()
    drawing["features"] = [f for f in drawing["features"] if f["properties"]["route"] in wanted]
    (path := scratch("five.geojson")).write_text(json.dumps(drawing))
    five = learn_routes(traffic, drawn=path)
    five.save(sys.argv[1])
    print(five.table())

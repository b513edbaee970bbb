"""`python -m benchmarks.ports` prints how stops, transits and ferry lines agree with what is known.

The waters and terminals were read from plots of the raw positions.
"""

import logging
from collections.abc import Iterator

import numpy as np
import polars as pl
import shapely

from benchmarks.harness import reference
from wakeline import assign_routes, clean, count_traffic, find_stops, learn_routes, read, sample
from wakeline.geo.projection import LocalProjection
from wakeline.geo.sphere import distances

WATERS = {
    "Houston": (-95.35, 29.1, -94.4, 29.85),
    "Puget Sound": (-123.3, 47.0, -122.1, 48.7),
    "Mississippi": (-91.3, 28.8, -89.1, 30.6),
}
AT_REST = {"berth": (-95.32, 29.66, -94.98, 29.8), "anchorage": (-94.68, 28.9, -94.2, 29.45)}
TERMINALS = {
    "Galveston": (-94.773, 29.327),
    "Bolivar": (-94.779, 29.362),
    "Clinton": (-122.349, 47.975),
    "Mukilteo": (-122.304, 47.950),
    "Seattle": (-122.340, 47.602),
    "Bainbridge": (-122.509, 47.622),
    "Bremerton": (-122.624, 47.562),
    "Fauntleroy": (-122.396, 47.523),
    "Vashon": (-122.464, 47.511),
    "Southworth": (-122.495, 47.513),
    "Point Defiance": (-122.514, 47.306),
    "Tahlequah": (-122.507, 47.332),
    "Steilacoom": (-122.604, 47.173),
    "Anderson Island": (-122.677, 47.179),
    "Anacortes": (-122.678, 48.507),
    "Lopez": (-122.883, 48.571),
    "Friday Harbor": (-123.014, 48.536),
    "Guemes ferry, south": (-122.623, 48.519),
    "Guemes ferry, north": (-122.625, 48.528),
}
_AT_TERMINAL_M, _FEWEST_CROSSINGS = 400.0, 6
STATUSES = {1: "at anchor", 5: "moored"}


def sparse(positions: pl.DataFrame) -> pl.DataFrame:
    """Positions alone, one in each quarter of an hour."""
    quarter = pl.col("time").dt.truncate("15m").alias("quarter")
    firsts = positions.group_by("mmsi", quarter, maintain_order=True).first()
    return firsts["mmsi", "time", "lon", "lat", "declared_type"]


def merchant_kinds(stops: pl.DataFrame) -> dict[str, tuple[int, int]]:
    """For the upper ship channel and the sea off Galveston: stops of the expected kind, and all."""
    long = stops.filter(pl.col("declared_type").is_in(["cargo", "tanker"]), pl.col("hours") >= 3)
    counts = {}
    for kind, (west, south, east, north) in AT_REST.items():
        here = long.filter(
            pl.col("lon").is_between(west, east), pl.col("lat").is_between(south, north)
        )
        named = here.filter(~pl.col("place").str.contains(r"\d"), kind=kind)
        counts[kind] = len(named), len(here)
    return counts


def against_status(source) -> pl.DataFrame:
    """Stops of over 20 minutes, by the status that was hidden from them and the kind found."""
    positions = clean(source)
    stops = find_stops(positions.drop("nav_status")).filter(pl.col("hours") > 1 / 3)
    during = stops.join(positions, "mmsi").filter(pl.col("time").is_between("start", "end"))
    status = pl.col("nav_status").replace_strict(STATUSES, default="other or none")
    said = during.group_by("stop", "kind").agg(status=status.mode().min())
    return said.pivot("kind", index="status", values="stop", aggregate_function="len").sort(
        "status"
    )


def ferry_crossings(traffic, route_map) -> pl.DataFrame:
    """For each pair of terminals: passenger ships' crossings, and those on the main routes."""
    trips = assign_routes(traffic, route_map, geometry=True).filter(declared_type="passenger")
    lines, names = shapely.from_wkb(trips["geometry"]), np.array(list(TERMINALS))
    ends = []
    for at in (0, -1):
        lon, lat = shapely.get_coordinates(shapely.get_point(lines, at)).T
        apart = distances(lon[:, None], lat[:, None], *np.transpose(list(TERMINALS.values())))
        ends.append(np.where(apart.min(axis=1) <= _AT_TERMINAL_M, names[apart.argmin(axis=1)], ""))
    one, other = pl.col("from"), pl.col("to")
    trips = trips.with_columns(**dict(zip(("from", "to"), ends, strict=True)))
    ways = (
        trips.filter(one != "", other != "", one != other)
        .group_by("from", "to")
        .agg(crossings=pl.len(), on_route=pl.col("route").drop_nulls().unique_counts().max())
    )
    line = pl.concat_list("from", "to").list.sort().list.join(" and ").alias("line")
    both = ways.group_by(line).agg(pl.sum("crossings", "on_route")).sort("line")
    return both.filter(pl.col("crossings") >= _FEWEST_CROSSINGS)


def middle_counts(traffic, route_map, widths: float) -> Iterator[tuple[int, int]]:
    """Each route's transits, and `count` in its direction at a line so many corridors wide."""
    lines, wanted = [], []
    for route in route_map.routes:
        x, y = (flat := LocalProjection.around(route.lon, route.lat)).to_metres(
            route.lon, route.lat
        )
        path = shapely.LineString(np.column_stack([x, y]))
        points = shapely.line_interpolate_point(path, path.length / 2 + np.array([-50, 0, 50]))
        before, middle, after = shapely.get_coordinates(points) @ [1, 1j]
        way = (after - before) / abs(after - before)
        width = (route.left + route.right)[np.abs(x + 1j * y - middle).argmin()]
        ends = middle + 1j * way * width * widths / 2 * np.array([-1, 1])
        lines.append(shapely.LineString(np.column_stack(flat.to_degrees(ends.real, ends.imag))))
        across = (
            ("eastbound", "westbound")[int(way.real < 0)],
            ("northbound", "southbound")[int(way.imag < 0)],
        )
        wanted.append(across)
    counts = count_traffic(traffic, pl.DataFrame({"wkt": shapely.to_wkt(lines).tolist()}))
    for number, (route, ways) in enumerate(zip(route_map.routes, wanted, strict=True), 1):
        ours = counts.filter(pl.col("direction").is_in(ways), shape=str(number))
        yield route.transits, len(ours)


def main() -> None:
    logging.disable(logging.WARNING)
    pl.Config(tbl_rows=50, tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True)
    day = clean(reference("us-2020-01-01.parquet"))
    print("As reported:", merchant_kinds(find_stops(day)))
    print("Positions alone, every 15 minutes:", merchant_kinds(find_stops(sparse(day))))
    for source in (reference("north-sea-2022-hour.parquet"), sample.hour):
        print(source.name, against_status(source))
    for name, bbox in WATERS.items():
        route_map = learn_routes(traffic := read(day, bbox=bbox))
        print(name, len(route_map.routes), "routes", ferry_crossings(traffic, route_map))
        for widths in (1, 2):
            transits, counted = np.transpose(list(middle_counts(traffic, route_map, widths)))
            busy = counted >= 10
            close = np.abs(transits - counted)[busy] <= 0.1 * counted[busy]
            print(f"{widths} corridors wide: {close.sum()} of {busy.sum()} busy routes within 10%")


if __name__ == "__main__":
    main()

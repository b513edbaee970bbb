"""Routes out to a GIS, and back."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wakeline.atomic import atomic_output
from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.routes.route import Route

_DIGITS = 6  # a tenth of a metre
_NAMES = ("route", "id", "name")  # the properties that may name a drawn route


class Drawn(NamedTuple):
    """A route as it comes from a GIS: rows of longitude and latitude."""

    id: str | None
    line: Floats
    outline: list[Floats]  # the rings of its corridor, if it has one


def feature_collection(routes: Sequence[Route], rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Corridors first, so that centre lines are drawn over them."""
    features = [
        {"type": "Feature", "properties": {**row, "kind": kind}, "geometry": geometry(route)}
        for kind, geometry in (("corridor", _corridor), ("centre_line", _centre_line))
        for route, row in zip(routes, rows, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def write(collection: dict[str, Any], path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".geojson", ".json"):
        raise WakelineError(f"Routes are exported as GeoJSON; end the name {path} in .geojson.")
    with atomic_output(path) as draft:
        draft.write_text(json.dumps(collection, ensure_ascii=False), encoding="utf-8")


def read(path: str | os.PathLike[str]) -> list[Drawn]:
    """Each line in the file, with the polygon of the same name as its corridor."""
    try:
        content = json.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
        features = content["features"] if content["type"] == "FeatureCollection" else [content]
        shapes = [_shape(feature) for feature in features]
    except OSError as error:
        raise WakelineError(f"Cannot read {path}: {error.strerror}.") from error
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise WakelineError(
            f"{path} is not GeoJSON with lines in it; start from `wakeline routes export`."
        ) from error
    if not all((np.abs(part) <= (360, 90)).all() for *_, parts in shapes for part in parts):
        raise WakelineError(f"{path} is not in degrees; save it as WGS 84 (EPSG:4326).")
    outlines = {name: parts for name, kind, parts in shapes if name and kind == "Polygon"}
    drawn = [
        Drawn(name, np.concatenate(parts), outlines.get(name or "", []))
        for name, kind, parts in shapes
        if kind == "LineString" and parts
    ]
    if not drawn:
        raise WakelineError(f"{path} holds no line; draw each route as one, in its direction.")
    for name, count in Counter(route.id for route in drawn).items():
        if name and count > 1:
            raise WakelineError(f"{count} lines in {path} are named {name!r}; rename all but one.")
    return drawn


def _shape(feature: dict[str, Any]) -> tuple[str | None, str, list[Floats]]:
    properties, geometry = feature.get("properties") or {}, feature.get("geometry", feature) or {}
    names = (str(properties[key]).strip() for key in _NAMES if properties.get(key) is not None)
    kind = geometry.get("type", "")
    parts = geometry.get("coordinates", [])
    parts = parts if kind.startswith("Multi") else [parts]
    kind = kind.removeprefix("Multi")
    if kind == "Polygon":
        parts = [rings[0] for rings in parts if rings]
    elif kind != "LineString":
        parts = []
    arrays = [np.array([(x, y) for x, y, *_ in part], np.float64) for part in parts if part]
    return next(filter(None, names), None), kind, arrays


def _centre_line(route: Route) -> dict[str, Any]:
    """Cut in two at the antimeridian, as RFC 7946 asks."""
    points = np.column_stack([route.lon, route.lat]).round(_DIGITS).tolist()
    parts = [points[:1]]
    for lon, lat in points[1:]:
        last_lon, last_lat = parts[-1][-1]
        if abs(lon - last_lon) > 180:
            edge = 180.0 if last_lon > 0 else -180.0
            share = (edge - last_lon) / ((lon + 2 * edge - last_lon) or 1)
            crossing = round(last_lat + share * (lat - last_lat), _DIGITS)
            parts[-1].append([edge, crossing])
            parts.append([[-edge, crossing]])
        parts[-1].append([lon, lat])
    if len(parts) == 1:
        return {"type": "LineString", "coordinates": parts[0]}
    return {"type": "MultiLineString", "coordinates": parts}


def _corridor(route: Route) -> dict[str, Any]:
    import shapely
    from shapely.affinity import translate

    lon, lat = route.corridor()
    ring = shapely.Polygon(np.column_stack([np.unwrap(lon, period=360), lat]))
    # The inner edge of a tight bend crosses itself.
    shape = shapely.make_valid(ring, method="structure", keep_collapsed=False)
    if np.abs(np.diff(lon)).max() > 180:
        world = shapely.box(-180, -90, 180, 90)
        shape = shapely.union_all([translate(shape, lap) & world for lap in (-360, 0, 360)])
    shape = shapely.orient_polygons(shapely.set_precision(shape, 10**-_DIGITS))
    return dict(json.loads(shapely.to_geojson(shape)))

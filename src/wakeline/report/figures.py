"""Matplotlib figures for notebooks, in the colours of the report."""

import os
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import Bbox

from wakeline.errors import WakelineError
from wakeline.geo.area import Area
from wakeline.geo.coastline import land_in
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.passes import Collector, collect
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.pipeline.simplified_tracks import simplified_tracks
from wakeline.pipeline.waters import Extent
from wakeline.report.colours import BLUE, GREY, LAND, ORANGE, PALETTE, PINK, TRAFFIC, colours_of
from wakeline.report.learning_figures import confusion_matrix, panels, training_curves
from wakeline.routes.extent import covered_cells, enclosing
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, Traffic, opened
from wakeline.vessels.api import Model, as_classifier
from wakeline.vessels.judging import vessel_types

__all__ = ["confusion_matrix", "routes", "stops", "tracks", "training_curves"]

_MOST_POINTS = 2_000_000
_NAMED_ROUTES, _NAMED_PLACES = 16, 14
_WIDEST_COAST = 2000  # square degrees; on a wider chart the coastline would take too long
_KINDS = {"berth": BLUE, "anchorage": ORANGE, "adrift": PINK}


def tracks(source: Source, model: Model = None, **reading: Unpack[Reading]) -> Figure:
    """Every track, coloured by its vessel's predicted type."""
    classifier = as_classifier(model)
    typed, extent = Collector(classifier.judge()), Extent()
    with opened(source, **reading) as traffic:
        collect(traffic, typed, extent)
        types = vessel_types(classifier.model, typed.parts, traffic.tally)[0][
            "mmsi", "predicted_type"
        ]
        figure, axes, mercator = _chart(extent.area())
        points = _points(traffic, mercator, len(types)).join(types, "mmsi", maintain_order="left")
    names = points["predicted_type"].drop_nulls().unique().sort()
    _draw(axes, mercator, points.filter(pl.col("predicted_type").is_null()), color=GREY)
    for name, colour in colours_of(names).items():
        _draw(axes, mercator, points.filter(predicted_type=name), color=colour, label=name)
    _legend(axes)
    return figure


def routes(
    route_map: RouteMap | str | os.PathLike[str],
    source: Source | None = None,
    **reading: Unpack[Reading],
) -> Figure:
    """Centre lines with their direction and corridor, over the tracks of `source` if given."""
    route_map = as_route_map(route_map)
    figure, axes, mercator = _chart(route_map.area)
    _traffic(axes, mercator, source, reading)
    weights = [-route.trips * route.length_m**0.5 for route in route_map.routes]
    for rank, row in enumerate(np.argsort(weights, kind="stable").tolist()):
        route, name = route_map.routes[row], route_map.names[row]
        (lon, lat), line = (
            route.corridor(),
            np.column_stack([mercator.unwrap(route.lon), route.lat]),
        )
        style: dict[str, Any] = {"color": TRAFFIC, "linewidth": 0.8}
        if rank < _NAMED_ROUTES:
            passed = "" if route.transits is None else f" ({route.transits:,})"
            style = {"color": PALETTE[rank % len(PALETTE)], "linewidth": 1.4, "zorder": 3}
            style |= {"label": name + passed, "linestyle": "-" if rank < len(PALETTE) else "--"}
        axes.fill(mercator.unwrap(lon), lat, color=style["color"], alpha=0.15, linewidth=0)
        axes.plot(*line.T, **style)
        # Off the middle, so that a channel's two arrows do not hide each other.
        at, arrow = max(len(line) * 3 // 5, 1), {"arrowstyle": "-|>", "color": style["color"]}
        axes.annotate("", line[at], line[at - 1], arrowprops={**arrow, "shrinkA": 0})
    _legend(axes, "Route (transits)")
    return figure


def stops(table: pl.DataFrame, source: Source | None = None, **reading: Unpack[Reading]) -> Figure:
    """The stops of `find_stops` by kind and length, with the names of the busiest places."""
    if table.is_empty() or not {"kind", "place", "hours"} <= set(table.columns):
        raise WakelineError("There are no stops to draw; give the table of `find_stops`.")
    cells = covered_cells(table["lon"].to_numpy(), table["lat"].to_numpy())
    figure, axes, mercator = _chart(enclosing(cells))
    _traffic(axes, mercator, source, reading)
    table = table.with_columns(lon=mercator.unwrap(table["lon"].to_numpy()))
    for kind, colour in _KINDS.items():
        lon, lat, hours = table.filter(kind=kind)["lon", "lat", "hours"]
        size = 3 + 5 * np.sqrt(np.minimum(hours, 24))
        axes.scatter(lon, lat, size, colour, alpha=0.6, linewidths=0, label=kind, zorder=3)
    places = table.group_by("place").agg(pl.sum("hours"), pl.median("lon", "lat"))
    taken: list[Bbox] = []
    figure.draw_without_rendering()
    for name, _, x, y in places.sort("hours", "place", descending=True).head(_NAMED_PLACES).rows():
        label = axes.annotate(
            name, (x, y), (5, 5), textcoords="offset points", fontsize=8, zorder=4
        )
        label.set(parse_math=False, path_effects=[withStroke(linewidth=2, foreground="white")])
        if (box := label.get_window_extent()).count_overlaps(taken):
            label.remove()
        else:
            taken.append(box)
    _legend(axes)
    return figure


def _traffic(axes: Axes, mercator: Mercator, source: Source | None, reading: Reading) -> None:
    if source is not None:
        with opened(source, **reading) as traffic:
            vessels = sum(traffic.map(_count_vessels))
            _draw(axes, mercator, _points(traffic, mercator, vessels), color=GREY, alpha=0.25)


def _legend(axes: Axes, title: str | None = None) -> None:
    if axes.get_legend_handles_labels()[0]:
        legend = axes.legend(
            title=title, frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1)
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _chart(area: Area) -> tuple[Figure, Axes, Mercator]:
    mercator = Mercator.around(area)
    figure, (axes,) = panels(1, 11, 7.5)
    figure.set_layout_engine("compressed")
    west, east = area.west, area.east + 360 * (area.east < area.west)
    axes.set(
        xlim=(west, east), ylim=(area.south, area.north), xlabel="Longitude", ylabel="Latitude"
    )
    axes.set_aspect(1 / np.cos(np.radians((area.south + area.north) / 2)))
    if (east - west) * (area.north - area.south) <= _WIDEST_COAST:
        rings = shapely.get_rings(land_in(area))
        land = Path.make_compound_path(*(Path(ring.coords, closed=True) for ring in rings))
        axes.add_artist(PathPatch(land, facecolor=LAND, linewidth=0, zorder=0))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x - 360 * (x > 180):.6g}"))
    return figure, axes, mercator


def _count_vessels(fleet: Fleet) -> int:
    return len(fleet.vessels)


def _points(traffic: Traffic, mercator: Mercator, vessels: int) -> pl.DataFrame:
    most = max(_MOST_POINTS // vessels, 4)
    return pl.concat(traffic.map(partial(simplified_tracks, mercator, most)))


def _draw(axes: Axes, mercator: Mercator, points: pl.DataFrame, **style: object) -> None:
    starts = np.flatnonzero(~points["joined"].to_numpy())
    lon, lat = mercator.invert(points["x"].to_numpy(), points["y"].to_numpy())
    (line,) = axes.plot(np.insert(lon, starts, np.nan), np.insert(lat, starts, np.nan), zorder=1)
    line.set(linewidth=0.6, **style)

"""Matplotlib figures for notebooks, in the colours of the report."""

import os
from functools import partial
from typing import Unpack

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from wakeline.geo.area import Area
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.passes import Collector, collect
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.pipeline.simplified_tracks import simplified_tracks
from wakeline.pipeline.waters import Extent
from wakeline.report.colours import GREY, PALETTE, colours_of
from wakeline.report.learning_figures import confusion_matrix, panels, training_curves
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Reading, Source, Traffic, opened
from wakeline.vessels.api import Model, as_classifier

__all__ = ["confusion_matrix", "routes", "tracks", "training_curves"]

_MOST_POINTS = 2_000_000


def tracks(source: Source, model: Model = None, **reading: Unpack[Reading]) -> Figure:
    """Every track, coloured by its vessel's predicted type."""
    typed, extent = Collector(as_classifier(model).tabulator("vessel")), Extent()
    with opened(source, **reading) as traffic:
        collect(traffic, typed, extent)
        types = pl.concat(typed.parts)["mmsi", "predicted_type"]
        figure, axes, mercator = _chart(extent.area())
        points = _points(traffic, mercator, len(types)).join(types, "mmsi", maintain_order="left")
    names = points["predicted_type"].drop_nulls().unique().sort()
    _draw(axes, mercator, points.filter(pl.col("predicted_type").is_null()), color=GREY)
    for name, colour in colours_of(names).items():
        _draw(axes, mercator, points.filter(predicted_type=name), color=colour, label=name)
    if len(names):
        for text in axes.legend(frameon=False).get_texts():
            text.set_parse_math(False)
    return figure


def routes(
    route_map: RouteMap | str | os.PathLike[str],
    source: "Source | None" = None,
    **reading: Unpack[Reading],
) -> Figure:
    """Centre lines with their direction and corridor, over the tracks of `source` if given."""
    route_map = as_route_map(route_map)
    figure, axes, mercator = _chart(route_map.area)
    if source is not None:
        with opened(source, **reading) as traffic:
            vessels = sum(traffic.map(_count_vessels))
            _draw(axes, mercator, _points(traffic, mercator, vessels), color=GREY, alpha=0.35)
    for number, route in reversed(list(enumerate(route_map.routes))):
        colour, (lon, lat) = PALETTE[number % len(PALETTE)], route.corridor()
        axes.fill(mercator.unwrap(lon), lat, color=colour, alpha=0.18, linewidth=0, zorder=2)
        line = np.column_stack([mercator.unwrap(route.lon), route.lat])
        axes.plot(*line.T, color=colour, linewidth=1.3)
        middle, style = len(line) // 2, {"arrowstyle": "-|>", "color": colour, "shrinkA": 0}
        axes.annotate("", line[middle], line[middle - 1], arrowprops=style)
    return figure


def _chart(area: Area) -> tuple[Figure, Axes, Mercator]:
    mercator = Mercator.around(area)
    figure, (axes,) = panels(1, 9, 7.5)
    west, east = area.west, area.east + 360 * (area.east < area.west)
    axes.set(
        xlim=(west, east), ylim=(area.south, area.north), xlabel="Longitude", ylabel="Latitude"
    )
    axes.set_aspect(1 / np.cos(np.radians((area.south + area.north) / 2)))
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

"""The page's map and speed chart, as Bokeh models that `assets/page.js` fills by name."""

from typing import Any

from bokeh.embed import json_item
from bokeh.models import (
    DatetimeTickFormatter,
    PanTool,
    Range1d,
    WheelZoomTool,
    WMTSTileSource,
)
from bokeh.plotting import ColumnDataSource, figure

from wakeline.report.colours import ALARM, BLACK, BLUE, VERMILION, WATER

STREET_MAP = "https://tile.openstreetmap.org"


def plots() -> dict[str, Any]:
    return {"map": json_item(_map()), "speed": json_item(_speed())}


def _map() -> figure:
    plot = _figure("map", "both", x_axis_type=None, y_axis_type=None, min_border=0)
    plot.background_fill_color = WATER
    # The address is filled in only when the reader asks for the street map.
    tiles = WMTSTileSource(url="", max_zoom=19, name="tiles")
    plot.add_tile(tiles, name="streets", visible=False, alpha=0.75)
    plot.image_url("url", "x", "y", "w", "h", source=_source("backdrop", "url x y w h"))
    corridors = _source("corridors", "xs ys colour")
    plot.patches("xs", "ys", color="colour", fill_alpha=0.16, line_alpha=0, source=corridors)
    for name in ("tracks", "routes", "halo", "chosen"):
        lines = _source(name, "xs ys colour width alpha")
        style: dict[str, Any] = {"line_width": "width", "line_alpha": "alpha", "line_join": "round"}
        plot.multi_line("xs", "ys", line_color="colour", source=lines, **style)
    plot.scatter(
        "x", "y", color="colour", size=4, alpha=0.8, source=_source("berths", "x y colour")
    )
    arrows = _source("arrows", "x y angle colour")
    plot.scatter(
        "x",
        "y",
        size=11,
        marker="triangle",
        angle="angle",
        color="colour",
        line_color="white",
        source=arrows,
    )
    ring: dict[str, Any] = {"line_color": BLACK, "line_width": 1}
    plot.scatter(
        "x",
        "y",
        size="size",
        marker="diamond",
        fill_color=ALARM,
        source=_source("anomalies", "x y size"),
        **ring,
    )
    plot.scatter("x", "y", size=26, source=_source("moment", "x y"), fill_color=None, **ring)
    return plot


def _speed() -> figure:
    plot = _figure("speed", "width", x_axis_type="datetime", y_axis_label="knots")
    days: dict[str, Any] = dict.fromkeys(("days", "months"), "%d %b")
    plot.xaxis.formatter = DatetimeTickFormatter(minutes="%H:%M", hours="%H:%M", **days)
    plot.axis.axis_label_text_font_style = "normal"
    plot.yaxis.minor_tick_line_color = None
    plot.line("x", "y", color=BLUE, line_width=1.5, source=_source("speeds", "x y"))
    plot.vspan("x", color=VERMILION, line_width=2, source=_source("worst", "x"))
    return plot


def _figure(name: str, dimensions: Any, **options: Any) -> figure:
    zoom = WheelZoomTool(dimensions=dimensions, zoom_on_axis=False)
    return figure(
        name=name,
        x_range=Range1d(),
        y_range=Range1d(),
        tools=[PanTool(dimensions=dimensions), zoom],
        active_scroll=zoom,
        toolbar_location=None,
        sizing_mode="stretch_both",
        outline_line_color=None,
        **options,
    )


def _source(name: str, columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns.split()}, name=name)

"""What the page's script is given: tables, simplified tracks and routes, in map coordinates."""

from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from wakeline.compiled import Floats
from wakeline.geo.angles import wrapped
from wakeline.geo.area import Area
from wakeline.geo.mercator import Mercator
from wakeline.pipeline.answers import Answers
from wakeline.pipeline.everything import Drawing
from wakeline.report.backdrop import backdrop
from wakeline.report.colours import ALARM, GREY, PALETTE, colours_of

# Together these keep a page under about 15 MB, whatever the input.
MOST_VESSELS, _MOST_ANOMALIES, _MOST_TRIPS, _MOST_POINTS = 15_000, 3_000, 100_000, 1_200_000
_MOST_POINTS_A_TRACK = 5_000


def points_per_track(vessels: int) -> int:
    return min(_MOST_POINTS // min(vessels, MOST_VESSELS), _MOST_POINTS_A_TRACK)


def contents(answers: Answers, drawing: Drawing) -> tuple[dict[str, Any], list[str]]:
    """The data, and sentences on what was left out of it."""
    mercator = drawing.mercator
    findings = answers.voyages.drop_nulls("reason")
    anomalies = findings.head(_MOST_ANOMALIES)
    vessels = _vessels(answers.vessels, anomalies)
    numbers = vessels.select("mmsi").with_row_index("vessel")
    points = numbers.join(drawing.points, "mmsi", maintain_order="left_right")
    trips = numbers.join(answers.trips.drop_nulls("route"), "mmsi", maintain_order="left_right")
    x, y = mercator.project(anomalies["lon"].to_numpy(), anomalies["lat"].to_numpy())
    anomalies = anomalies.with_columns(x=x.round(), y=y.round())
    classes = [name[2:] for name in vessels.columns if name.startswith("p_")]
    data = {
        "home": _home(points),
        "areas": [{"name": _name(a), "box": mercator.box(a)} for a in answers.busy_areas],
        "backdrop": backdrop(drawing.density, mercator, mercator.box(answers.extent)),
        "colours": {"types": list(colours_of(classes).items()), "none": GREY, "alarm": ALARM},
        "vessels": _columns(vessels.drop(cs.starts_with("p_"))),
        "anomalies": _columns(anomalies.join(numbers, "mmsi", maintain_order="left")),
        "trips": _columns(trips.head(_MOST_TRIPS)["vessel", "start", "end", "route"]),
        "routes": _routes(answers, mercator),
        "points": _points(points),
    }
    omissions = [
        f"For display, tracks are simplified to {len(points):,} points, and the grey backdrop "
        "counts every position of a moving ship. The answers use all the positions."
    ]
    limited = (
        (len(vessels), len(answers.vessels), "vessels, those with findings first, are listed"),
        (len(anomalies), len(findings), "findings, the highest scores, are listed"),
        (_MOST_TRIPS, len(trips), "trips on routes are coloured"),
    )
    omissions += [f"{n:,} of {total:,} {what}." for n, total, what in limited if n < total]
    return data, omissions


def _vessels(vessels: pl.DataFrame, anomalies: pl.DataFrame) -> pl.DataFrame:
    """Mismatches first, then those watched longest. Any with a listed finding is kept."""
    ranked = vessels.sort("mismatch", "windows", descending=True, maintain_order=True)
    odd = pl.col("mmsi").is_in(anomalies["mmsi"].implode())
    return ranked.filter(odd | ((~odd).cum_sum() <= MOST_VESSELS - odd.sum()))


def _columns(frame: pl.DataFrame) -> dict[str, list[Any]]:
    plain = frame.with_columns(
        cs.datetime().dt.epoch("s"), cs.by_name("mmsi", require_all=False).cast(str)
    )
    return plain.to_dict(as_series=False)


def _points(points: pl.DataFrame) -> dict[str, list[Any]]:
    """Whole numbers, each as the step from the one before, which compresses far better."""
    whole = points.select(
        "vessel", "joined", "x", "y", "time", sog=pl.col("sog").fill_null(-1) * 10
    )
    steps = np.diff(whole.cast(pl.Float64).to_numpy().round().astype(np.int64), axis=0, prepend=0)
    return dict(zip(whole.columns, steps.T.tolist(), strict=True))


def _name(area: Area) -> str:
    lon, lat = wrapped(Mercator.around(area).centre), (area.south + area.north) / 2
    return f"{abs(lat):.1f}°{'S' if lat < 0 else 'N'} {abs(lon):.1f}°{'W' if lon < 0 else 'E'}"


def _home(points: pl.DataFrame) -> list[float]:
    """The first view, which a few far-off ships do not widen."""
    low, high = np.quantile(points["x", "y"].to_numpy(), [0.004, 0.996], axis=0).tolist()
    return [*low, *high]


def _routes(answers: Answers, mercator: Mercator) -> list[dict[str, Any]]:
    def line(lon: Floats, lat: Floats) -> list[list[int]]:
        return [axis.round().astype(np.int64).tolist() for axis in mercator.project(lon, lat)]

    rows = zip(answers.routes.to_dicts(), answers.route_map.routes, strict=True)
    return [
        row
        | {"colour": PALETTE[number % len(PALETTE)]}
        | {"line": line(route.lon, route.lat), "corridor": line(*route.corridor())}
        for number, (row, route) in enumerate(rows)
    ]

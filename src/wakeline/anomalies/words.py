"""Numbers as they appear in explanations."""

import polars as pl

_STATUSES = {
    0: "under way using engine",
    1: "at anchor",
    2: "not under command",
    3: "restricted manoeuvrability",
    4: "constrained by draught",
    5: "moored",
    6: "aground",
    7: "engaged in fishing",
    8: "under way sailing",
    11: "towing astern",
    12: "pushing or towing alongside",
    14: "distress beacon active",
}


def duration(minutes: float) -> str:
    if minutes < 1.5:
        return f"{minutes * 60:.0f} s"
    return f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.1f} h"


def length(metres: float) -> str:
    if metres < 995:
        return f"{round(metres, -1):.0f} m"
    return f"{metres / 1000:,.{1 if metres < 99_950 else 0}f} km"


def direction(degrees: float) -> str:
    return f"{round(degrees) % 360:03d}°"


def with_circumstances(explanation: pl.Expr) -> pl.Expr:
    """Adds the time, place and reported status of the worst moment, from the row's columns."""
    lon, lat = pl.col("lon"), pl.col("lat")
    status = pl.col("nav_status").replace_strict(
        _STATUSES, default="not reported", return_dtype=pl.String
    )
    return pl.format(
        "{}; at {} UTC, {}°{} {}°{}; status {}",
        explanation,
        pl.col("time").dt.strftime("%Y-%m-%d %H:%M"),
        lat.abs().cast(pl.Decimal(scale=4)),
        pl.when(lat < 0).then(pl.lit("S")).otherwise(pl.lit("N")),
        lon.abs().cast(pl.Decimal(scale=4)),
        pl.when(lon < 0).then(pl.lit("W")).otherwise(pl.lit("E")),
        status,
    )

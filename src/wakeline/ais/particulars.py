"""One name, number, length and type for each vessel, from all that its rows claimed."""

import polars as pl

from wakeline.ais.schema.numbers import as_numbers
from wakeline.ais.ship_types import class_of

_NOTHING = ["", "unknown", "undefined", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "-"]
_LONGEST = 511  # metres; more is a typing error or a net buoy's battery voltage


def resolve_particulars(claims: pl.DataFrame, vessels: int) -> pl.DataFrame:
    """A row for each vessel number. The value on the most `rows` wins, then the lowest."""
    length = as_numbers(claims["length"])
    imo = claims["imo"].str.extract(r"^\D*(\d{1,9})(?:[.,]0+)?\s*$").cast(pl.Int64, strict=False)
    classes = {text: class_of(text) for text in claims["type"].unique().drop_nulls()}
    values = claims.lazy().select(
        "vessel",
        "rows",
        name=_text("name"),
        imo=pl.when(imo > 0).then(imo),
        call_sign=_text("call_sign"),
        length=pl.when((length > 0) & (length <= _LONGEST)).then(length),
        declared_type=pl.col("type").replace_strict(classes, default=None, return_dtype=pl.String),
    )
    resolved = pl.LazyFrame({"vessel": pl.int_range(vessels, dtype=pl.Int32, eager=True)})
    for name in values.collect_schema().names()[2:]:
        votes = values.drop_nulls(name).group_by("vessel", name).agg(pl.col("rows").sum())
        winners = votes.sort("rows", name, descending=[True, False]).unique("vessel", keep="first")
        resolved = resolved.join(winners.drop("rows"), "vessel", "left", maintain_order="left")
    return resolved.drop("vessel").collect()


def _text(name: str) -> pl.Expr:
    # AIS pads with @, and CSV output puts ' before what a spreadsheet would run.
    text = pl.col(name).str.replace(r"[@\s]+$", "").str.strip_chars()
    text = text.str.replace(r"^'([=+@-])", "$1")
    return pl.when(~text.str.to_lowercase().is_in(_NOTHING)).then(text)

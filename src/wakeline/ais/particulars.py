"""One name, number, size and type for each vessel, from all that its rows claimed."""

from collections.abc import Iterator, Mapping

import polars as pl

from wakeline.ais.schema.names import DISTANCES
from wakeline.ais.schema.numbers import as_numbers
from wakeline.ais.ship_types import class_of, is_understood

_NOTHING = ["", "unknown", "undefined", "null", "none", "nan", "na", "n/a", "#n/a", "\\n", "-"]
# In metres. More is a typing error or a net buoy's battery voltage.
_LONGEST, _WIDEST, _DEEPEST = 511, 126, 25.5


def resolve_particulars(claims: pl.DataFrame, vessels: int) -> pl.DataFrame:
    """A row for each vessel number. The value on the most `rows` wins, then the lowest."""
    imo = claims["imo"].str.replace(r"^(\d)[,.\s](\d{3})[,.\s](\d{3})$", "$1$2$3")
    imo = imo.str.extract(r"^\D*(\d{1,9})(?:[.,]0+)?\s*$")
    imo = imo.fill_null(claims["imo"].str.extract(r"\b(\d{7})\b")).cast(pl.Int64, strict=False)
    classes = {text: class_of(text) for text in claims["type"].unique().drop_nulls()}
    values = claims.lazy().select(
        "vessel",
        "rows",
        name=_text("name"),
        imo=pl.when(imo > 0).then(imo),
        call_sign=_text("call_sign"),
        length=_size(claims, "length", DISTANCES[:2], _LONGEST),
        beam=_size(claims, "beam", DISTANCES[2:], _WIDEST),
        declared_type=pl.col("type").replace_strict(classes, default=None, return_dtype=pl.String),
    )
    resolved = pl.LazyFrame({"vessel": pl.int_range(vessels, dtype=pl.Int32, eager=True)})
    for name in values.collect_schema().names()[2:]:
        votes = values.drop_nulls(name).group_by("vessel", name).agg(pl.col("rows").sum())
        winners = votes.sort("rows", name, descending=[True, False]).unique("vessel", keep="first")
        resolved = resolved.join(winners.drop("rows"), "vessel", "left", maintain_order="left")
    return resolved.drop("vessel").collect(engine="in-memory")  # streaming costs more to set up


def resolve_voyages(claims: pl.DataFrame) -> pl.DataFrame:
    """The draught and destination under each vessel's `voyage` numbers."""
    claims = claims.filter(pl.col("voyage") > 0, pl.col("vessel") >= 0)
    draught = pl.col("draught")
    # AIS sends tenths of a metre, and some providers leave it at that.
    whole, deep = (draught % 1 == 0).all(), (draught > _DEEPEST).sum() > (draught > 0).sum() / 2
    metres = pl.when((whole & deep).over("source")).then(draught / 10).otherwise(draught).round(2)
    stated = claims.with_columns(draught=as_numbers(claims["draught"])).select(
        "vessel",
        "voyage",
        draught=pl.when((metres > 0) & (metres <= _DEEPEST)).then(metres),
        destination=_text("destination"),
    )
    return stated.unique(["vessel", "voyage"], maintain_order=True)


def not_understood(claims: pl.DataFrame, columns: Mapping[str, str]) -> Iterator[str]:
    """A note for each column of types or sizes that has words which mean nothing here."""
    for role in ("type", "length", "beam", "draught"):
        if role not in columns:
            continue
        values = claims.select(_text(role)).to_series().drop_nulls().unique().sort()
        if role == "type":
            odd = [value for value in values if not is_understood(value)]
        else:
            odd = values.filter(as_numbers(values).is_null()).to_list()
        if odd:
            vessels = claims.filter(_text(role).is_in(odd))["vessel"].n_unique()
            yield (
                f"Vessels whose {role} in '{columns[role]}' is not understood, such as "
                f"'{odd[0][:40]}': {vessels:,}."
            )


def _size(claims: pl.DataFrame, role: str, parts: tuple[str, ...], limit: float) -> pl.Expr:
    """As stated, or else the sum of the distances from the antenna."""
    a, b = (as_numbers(claims[part]) for part in parts)
    sizes = as_numbers(claims[role]), (a + b).round(2)
    return pl.coalesce(pl.when((size > 0) & (size <= limit)).then(size) for size in sizes)


def _text(name: str) -> pl.Expr:
    # AIS pads with @, and CSV output puts ' before what a spreadsheet would run.
    text = pl.col(name).str.replace(r"[@\s]+$", "").str.strip_chars().str.normalize()
    text = text.str.replace(r"^'([=+@-])", "$1")
    return pl.when(~text.str.to_lowercase().is_in(_NOTHING)).then(text)

"""Numbers and points as people and spreadsheets write them."""

import numpy as np
import polars as pl

from wakeline.compiled import Floats
from wakeline.geo.shapes import Geometries

# Degrees, perhaps with minutes and seconds, a hemisphere before or after, or a unit.
_SPELLED = (
    r"^(?<before>[NSEW+-])?\s*(?<whole>\d+\.?\d*|\.\d+)\s*(?:[°º\x{FFFD}:\s]\s*"
    r"(?:(?<minutes>[0-5]?\d(?:\.\d+)?)\s*(?:['\x{2032}:\s]\s*"
    r"(?:(?<seconds>[0-5]?\d(?:\.\d+)?)\s*(?:\x22|''|\x{2033})?)?)?)?)?"
    r"\s*(?<after>[NSEW]|KN|KTS?|KNOTS|DEG|M|METRES|METERS)?$"
)
_WKB_POINT = b"\x01\x01\x00\x00\x00"


def as_numbers(column: pl.Series) -> pl.Series:
    """Floats, null where there is no number."""
    if column.dtype == pl.Float32:
        column = column.cast(pl.String)  # 12.3, not 12.300000190734863
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    text = as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        odd = (numbers.is_null() & text.is_not_null()).arg_true()
        numbers.scatter(odd, _spelled_numbers(text[odd]))
    return numbers


def as_text(column: pl.Series) -> pl.Series:
    """Text, or all nulls for a column of lists, structs or bytes."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.repeat(None, len(column), dtype=pl.String, eager=True).alias(column.name)
    return column.cast(pl.String)


def from_minutes[Angles: (pl.Expr, Floats)](written: Angles) -> Angles:
    """Degrees from NMEA's way of writing them, as degrees times 100 plus minutes."""
    return written // 100 + written % 100 / 60


def point_coordinates(geometry: pl.Series) -> tuple[Floats, Floats]:
    """x and y of WKB, WKT or GeoArrow points. Other shapes give infinity, and nulls NaN."""
    if isinstance(geometry.dtype, pl.Struct) and len(geometry.dtype.fields) >= 2:
        x, y = (as_numbers(part) for part in geometry.struct.unnest().get_columns()[:2])
        return x.to_numpy(), y.to_numpy()
    if geometry.dtype == pl.Binary and geometry.bin.starts_with(_WKB_POINT).all():
        # Plain points, read without making an object of each.
        x, y = (geometry.bin.slice(at, 8).bin.reinterpret(dtype=pl.Float64) for at in (5, 13))
        return x.to_numpy(), y.to_numpy()
    import shapely

    shapes = geometries(geometry)
    shapes[shapely.is_empty(shapes)] = None
    wrong = geometry.is_not_null().to_numpy() & (shapely.get_type_id(shapes) != 0)
    return np.where(wrong, np.inf, shapely.get_x(shapes)), shapely.get_y(shapes)


def geometries(column: pl.Series) -> Geometries:
    """Of WKB, which may be in hexadecimal, or WKT. None for what is neither."""
    import shapely

    if column.dtype == pl.Binary or as_text(column).str.starts_with("0").any():
        return shapely.from_wkb(column.to_numpy(), on_invalid="ignore")
    return shapely.from_wkt(_as_wkt(as_text(column)).to_numpy(), on_invalid="ignore")


def _as_wkt(text: pl.Series) -> pl.Series:
    """From the forms of PostGIS and of R too."""
    return text.str.strip_prefix("SRID=4326;").str.replace(r"^c\((.*),(.*)\)$", "POINT($1 $2)")


def _spelled_numbers(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars().str.strip_chars_start("'").str.to_uppercase()
    text = text.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])
    numbers = text.str.normalize("NFKC").cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers
    whole, minutes, seconds = (
        pl.col(part).cast(pl.Float64) for part in ("whole", "minutes", "seconds")
    )
    degrees = whole + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
    # Beside a hemisphere, 4304.75 is 43°04.75', and 430445 is 43°04'45".
    digits = pl.col("whole").str.extract(r"^(\d*)").str.len_bytes()
    sided = pl.any_horizontal(pl.col("before", "after").is_in(list("NSEW"))) & minutes.is_null()
    degrees = (
        pl.when(sided & (digits >= 6))
        .then(whole // 10_000 + from_minutes(whole % 10_000) / 60)
        .when(sided & ((digits >= 4) | (whole > 360)))
        .then(from_minutes(whole))
        .otherwise(degrees)
    )
    negative = pl.any_horizontal(pl.col("before", "after").is_in(["-", "S", "W"]))
    parts = text.str.extract_groups(_SPELLED).struct.unnest()
    spelled = parts.select(pl.when(negative).then(-degrees).otherwise(degrees)).to_series()
    return numbers.fill_null(spelled)

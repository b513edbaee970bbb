"""How known providers differ from what is assumed of any other table, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from wakeline.ais.schema.recasting import STEM, VALUE, Merge, Recasting, spellings
from wakeline.ais.table import Table


@dataclass(frozen=True)
class Provider:
    """Columns go by any of their `spellings`, so a name with capitals must match exactly."""

    signature: frozenset[str] = frozenset()  # columns that it always has
    lacks: frozenset[str] = frozenset()  # and that it never has
    day_first: bool | None = None
    signed_bits: bool = False  # the bits of SOG and COG were read as signed numbers
    any_id: bool = False  # the column called MMSI holds other ids
    units_known: bool = False
    speed_unit: str | None = None  # if neither the column's name nor the movement says
    note: str | None = None
    merged: Mapping[str, Merge] = field(default_factory=dict, compare=False)
    divisors: Mapping[str, pl.Expr] = field(default_factory=dict, compare=False)  # by pattern
    misleading: str = ""  # a pattern for columns that are not what their names suggest
    reports: pl.Expr | None = field(default=None, compare=False)  # other rows are other messages


def _with(*columns: str) -> frozenset[str]:
    return frozenset(columns)


def _number(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().cast(pl.Float64, strict=False)


def _where(rows: pl.Expr, divisor: float | pl.Expr) -> pl.Expr:
    return pl.when(rows).then(divisor).otherwise(1)


def _is_raw(lon: str, lat: str) -> pl.Expr:
    """Whether a row's coordinates are the whole numbers of a message, not degrees."""
    x, y = _number(lon).abs(), _number(lat).abs()
    return (pl.max_horizontal(x, y) >= _LEAST_RAW_COORDINATE) & (x % 1 == 0) & (y % 1 == 0)


_PER_DEGREE = 600_000
_PER_DEGREE_LONG_RANGE = 600
_LEAST_RAW_COORDINATE = 1_000  # beyond any degrees, and under 200 m from 0°N 0°E
_TENTHS = pl.lit(10)
_DISTANCES = {"to_bow": "a", "to_stern": "b", "to_port": "c", "to_starboard": "d"}

_STREAM_POSITIONS = {
    "PositionReport": 1,
    "StandardClassBPositionReport": 18,
    "ExtendedClassBPositionReport": 19,
    "LongRangeAisBroadcastMessage": 27,
}
_STREAM_TYPES = _STREAM_POSITIONS | {
    "ShipStaticData": 5,
    "StaticDataReport": 24,
    "BaseStationReport": 4,
    "StandardSearchAndRescueAircraftReport": 9,
    "AidsToNavigationReport": 21,
}
_STREAM_FIX = f"message(?:{'|'.join(_STREAM_POSITIONS).lower()})"
_STREAM_SHIP = "message(?:shipstaticdata|staticdatareportreport[ab]|extendedclassbpositionreport)"
# With any other message, the position in MetaData is only the last one that the service heard.
_IF_FIX = pl.when(pl.col("messagetype").is_in(list(_STREAM_POSITIONS))).then(VALUE)
# The part of a message 24 that was not sent is filled with zeros and empty text.
_IF_SENT = pl.when(~VALUE.is_in(["", "0", "0.0"])).then(VALUE)
_AISSTREAM = Provider(
    _with("messagetype", "metadatatimeutc"),
    merged={
        "mmsi": Merge("metadatammsi message.*userid"),
        "time": Merge("metadatatimeutc"),
        "msg_type": Merge("messagetype", VALUE.replace_strict(_STREAM_TYPES, default=None)),
        "lon": Merge(f"{_STREAM_FIX}longitude metadatalongitude", _IF_FIX),
        "lat": Merge(f"{_STREAM_FIX}latitude metadatalatitude", _IF_FIX),
        "sog": Merge(f"{_STREAM_FIX}sog"),
        "cog": Merge(f"{_STREAM_FIX}cog"),
        "heading": Merge(f"{_STREAM_FIX}trueheading"),
        "nav_status": Merge(f"{_STREAM_FIX}navigationalstatus"),
        "name": Merge(f"{_STREAM_SHIP}name metadatashipname", _IF_SENT),
        "imo": Merge(f"{_STREAM_SHIP}imonumber"),
        "call_sign": Merge(f"{_STREAM_SHIP}callsign", _IF_SENT),
        "ship_type": Merge(f"{_STREAM_SHIP}(?:ship)?type", _IF_SENT),
        "draught": Merge(f"{_STREAM_SHIP}maximumstaticdraught"),
        "destination": Merge(f"{_STREAM_SHIP}destination"),
        **{name: Merge(f"{_STREAM_SHIP}dimension{side}") for name, side in _DISTANCES.items()},
    },
    misleading=r"Message[._].*",  # the fields of other messages, and seconds called Timestamp
    reports=pl.col("messagetype").is_in(list(_STREAM_TYPES)),
)

_DIGITRAFFIC_SHIP = {
    "ship_type": Merge("shiptype type"),
    **{name: Merge(f"ref(?:erencepoint)?{side}") for name, side in _DISTANCES.items()},
}
_DIGITRAFFIC_MQTT = Provider(
    merged={
        "mmsi": Merge("mmsi topic", VALUE.str.extract(r"(?:^|/)(\d+)(?:/|\.0$|$)")),
        "time": Merge("time timestamp"),
        "msg_type": Merge("topic", pl.when(VALUE.str.ends_with("metadata")).then(5).otherwise(1)),
        **_DIGITRAFFIC_SHIP,
    },
    divisors={"draught": _TENTHS},
    misleading="tst",  # when the subscriber got it
    reports=~pl.col("topic").str.ends_with("status").fill_null(False),
)

_AISHUB_RAW = _is_raw("longitude", "latitude")
_AISHUB = Provider(
    merged={"destination": Merge("DEST")},
    divisors={
        "LONGITUDE|LATITUDE": _where(_AISHUB_RAW, _PER_DEGREE),
        "SOG|COG|DRAUGHT": _where(_AISHUB_RAW, _TENTHS),
    },
)

_BARENTSWATCH_TYPES = {"Position": "1", "Staticdata": "5", "Aton": "21"}
_BARENTSWATCH = Provider(
    merged={"msg_type": Merge("messageType type", VALUE.replace(_BARENTSWATCH_TYPES))},
    divisors={"draught": _TENTHS},
)

_DECODED = {"msg_type": Merge("type"), "ship_type": Merge("shiptype shiptypetext")}
_AIS_CATCHER = Provider(
    merged={"time": Merge("toa rxuxtime rxtime"), **_DECODED},
    misleading="timestamp",  # a base station's own clock
)

_SCALED = pl.col("scaled").str.to_lowercase().is_in(["true", "1"])
_GPSD_RAW = ~pl.coalesce(_SCALED, ~_is_raw("lon", "lat"), False)
_LONG_RANGE = _number("type") == 27
_GPSD = Provider(
    _with("class", "type", "mmsi", "scaled"),
    merged={
        # gpsd gives no time of reception, though whoever logged it may have added one. Base
        # stations send their own clock under the same name.
        "time": Merge("time timestamp", pl.when(~_number("type").is_in([4.0, 11.0])).then(VALUE)),
        **_DECODED,
    },
    divisors={
        "lon|lat": _where(
            _GPSD_RAW, pl.when(_LONG_RANGE).then(_PER_DEGREE_LONG_RANGE).otherwise(_PER_DEGREE)
        ),
        "speed|course": _where(_GPSD_RAW & ~_LONG_RANGE, _TENTHS),
        "draught": _where(_GPSD_RAW, _TENTHS),
    },
    reports=pl.col("mmsi").is_not_null() & ~_number("type").is_in([6.0, 8.0]).fill_null(False),
)

_MARINETRAFFIC = _with("mmsi", "status", "speed", "lon", "lat", "course")
_SPIRE = _with("mmsi", "createdat", "timestamp", "latitude", "speed", "course")

# The first that fits is taken.
_PROVIDERS = {
    "NOAA": Provider(_with("mmsi", "basedatetime"), signed_bits=True),
    "Denmark": Provider(_with("timestamp", "typeofmobile", "mmsi"), day_first=True),
    "Global Fishing Watch": Provider(_with("mmsi", "distancefromshore", "isfishing"), any_id=True),
    "wakeline clean": Provider(
        _with("mmsi", "declaredtype", "hull"), any_id=True, units_known=True
    ),
    "wakeline tracks": Provider(_with("mmsi", "declaredtype", "track"), any_id=True),
    "NMEA": Provider(_with("mmsi", "nmeatype"), units_known=True),
    "aisstream": _AISSTREAM,
    "AIS-catcher": replace(_AIS_CATCHER, signature=_with("mmsi", "type", "rxuxtime")),
    "AIS-catcher, older": replace(_AIS_CATCHER, signature=_with("class", "type", "rxtime")),
    "AIS-catcher, relayed": replace(_AIS_CATCHER, signature=_with("class", "type", "toa")),
    "gpsd": _GPSD,
    "gpsd, older": replace(_GPSD, signature=_with("class", "type", "mmsi", "second")),
    # Its `timestamp` is the second of the minute.
    "Digitraffic locations": Provider(_with("timestampexternal"), misleading="timestamp"),
    "Digitraffic vessels": Provider(
        _with("referencePointA"), merged=_DIGITRAFFIC_SHIP, divisors={"draught": _TENTHS}
    ),
    "Digitraffic MQTT": replace(_DIGITRAFFIC_MQTT, signature=_with("refA")),
    "Digitraffic MQTT, positions only": replace(
        _DIGITRAFFIC_MQTT, signature=_with("topic", "time", "sog"), lacks=_with("mmsi")
    ),
    "AISHub": replace(_AISHUB, signature=_with("MMSI", "TIME", "LONGITUDE", "LATITUDE", "SOG")),
    "AISHub CSV": replace(_AISHUB, signature=_with("MMSI", "TSTAMP", "LONGITUDE", "LATITUDE")),
    "BarentsWatch": replace(_BARENTSWATCH, signature=_with("msgtime", "speedOverGround")),
    "BarentsWatch, static": replace(_BARENTSWATCH, signature=_with("msgtime", "shipType")),
    "MarineTraffic": Provider(_MARINETRAFFIC | {"shipid"}, speed_unit="tenths"),
    "MarineTraffic, short": Provider(
        _MARINETRAFFIC | {"SPEED", "HEADING", "TIMESTAMP"}, speed_unit="tenths"
    ),
    "Spire": Provider(_SPIRE | {"msgtype"}, misleading="createdat"),
    "Spire, combined": Provider(_SPIRE | {"staticupdatedat"}, misleading=".*(?:cre|upd)atedat"),
    "Global Fishing Watch track": Provider(
        _with("segid", "lon", "lat", "timestamp"),
        lacks=_with("mmsi", "ssvid", "vesselid", "shipid", "id"),
        any_id=True,
        note="No vessel column: took the MMSI that begins 'seg_id', or else the file's name.",
        merged={"mmsi": Merge("segid", pl.coalesce(VALUE.str.extract(r"^(\d{7,9})-"), STEM))},
    ),
}

# Danish files from before October 2016 have these columns and no header.
OLD_DANISH_HEADER = (
    *("Timestamp", "Type of mobile", "MMSI", "Latitude", "Longitude", "Navigational status"),
    *("ROT", "SOG", "COG", "Heading", "IMO", "Callsign", "Name", "Ship type", "Cargo type"),
    *("Width", "Length", "Type of position fixing device", "Draught", "Destination", "ETA"),
    "Data source type",
)
OLD_DANISH_ROW = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d;[A-Za-z ]+;\d*;"


def recognise(table: Table) -> tuple[Provider, Table]:
    """The table's provider, and the table under plain names and in degrees, knots and metres."""
    provider, recasting = _recognise(table.header)
    return provider, recasting.of(table)


@lru_cache(maxsize=256)
def _recognise(header: tuple[str, ...]) -> tuple[Provider, Recasting]:
    names = {spelling for name in header for spelling in spellings(name)}
    fitting = (p for p in _PROVIDERS.values() if p.signature <= names and not p.lacks & names)
    found = next(fitting, Provider())
    return found, Recasting(header, found.merged, found.divisors, found.misleading, found.reports)

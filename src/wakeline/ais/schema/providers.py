"""How known providers differ from what is assumed of any other table."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    signature: frozenset[str] = frozenset()  # column names, in lower case without punctuation
    day_first: bool | None = None
    signed_bits: bool = False  # the bits of SOG and COG were read as signed numbers
    any_id: bool = False  # the column called MMSI holds other ids
    units_known: bool = False


def _with(*columns: str) -> frozenset[str]:
    return frozenset(columns)


_PROVIDERS = {
    "NOAA": Provider(_with("mmsi", "basedatetime"), signed_bits=True),
    "Denmark": Provider(_with("timestamp", "typeofmobile", "mmsi"), day_first=True),
    "Global Fishing Watch": Provider(_with("mmsi", "distancefromshore", "isfishing"), any_id=True),
    "wakeline clean": Provider(_with("mmsi", "declaredtype", "hull"), any_id=True),
    "wakeline tracks": Provider(_with("mmsi", "declaredtype", "track"), any_id=True),
    "NMEA": Provider(_with("mmsi", "nmeatype"), units_known=True),
}

# Danish files from before October 2016 have these columns and no header.
OLD_DANISH_HEADER = (
    *("Timestamp", "Type of mobile", "MMSI", "Latitude", "Longitude", "Navigational status"),
    *("ROT", "SOG", "COG", "Heading", "IMO", "Callsign", "Name", "Ship type", "Cargo type"),
    *("Width", "Length", "Type of position fixing device", "Draught", "Destination", "ETA"),
    "Data source type",
)
OLD_DANISH_ROW = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d;[A-Za-z ]+;\d*;"


def provider_of(columns: Collection[str]) -> Provider:
    return next((p for p in _PROVIDERS.values() if p.signature <= set(columns)), Provider())

"""Real traffic in New York Harbor, from NOAA by way of Tracktable. See data/NOTICE.md."""

from pathlib import Path

_DATA = Path(__file__).with_name("data")

# The first hour of 30 June 2020, in NOAA's layout, with names and declared types.
hour = _DATA / "new-york-hour.csv.gz"
# The first week of December 2020: positions only.
week = _DATA / "new-york-week.parquet"

CREDIT = (
    "The first hour of 30 June 2020 and the first week of December 2020. Positions: US Coast Guard "
    "and NOAA, by way of Tracktable."
)

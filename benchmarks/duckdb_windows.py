"""The paper's preprocessing as one query: `python duckdb_windows.py INPUT PARQUET [LAYOUT]`."""

import sys

import duckdb

LAYOUTS = {
    "noaa": "from read_csv('{}')",
    "cleaned": "select *, time as BaseDateTime, declared_type as VesselType from '{}'",
    "danish": """select *, "# Timestamp" as BaseDateTime, Latitude as LAT, Longitude as LON,
        "Ship type" as VesselType from read_csv('{}', timestampformat='%d/%m/%Y %H:%M:%S')""",
}
QUERY = """
with moving as (
    select MMSI as ship, epoch(BaseDateTime)::bigint as second, LAT, LON, SOG, COG, VesselType
    from ({rows})
    where SOG between 0.3 and 40 and COG >= 0 and COG < 360 and abs(LAT) <= 90 and abs(LON) <= 180
    qualify row_number() over (partition by ship, second) = 1
), plausible as (
    select * from moving
    window hour as (partition by ship, second // 3600 order by second)
    qualify coalesce(
        60 * sqrt(pow(LAT - lag(LAT) over hour, 2)
                  + pow((LON - lag(LON) over hour) * cos(radians(LAT)), 2))
        <= 40 * (second - lag(second) over hour) / 3600, true)
), marked as (
    select *, coalesce(second - lag(second) over hour > 600, true)::int as starts from plausible
    window hour as (partition by ship, second // 3600 order by second)
), windows as (
    select *, sum(starts) over (order by ship, second) as track from marked
)
select * from windows qualify count(*) over (partition by track) >= 15
"""


def write_windows(source: object, target: object, layout: str = "noaa") -> None:
    with duckdb.connect() as database:
        query = QUERY.format(rows=LAYOUTS[layout].format(source))
        database.execute(f"copy ({query}) to '{target}'")


if __name__ == "__main__":
    write_windows(*sys.argv[1:])

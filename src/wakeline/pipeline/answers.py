"""The three answers about some traffic, and what they amount to in words."""

from dataclasses import dataclass

import polars as pl

from wakeline.ais.tally import Tally
from wakeline.geo.area import Area
from wakeline.pipeline.route_map import RouteMap


@dataclass(frozen=True)
class Answers:
    """`vessels`, `trips` and `voyages` are the tables of classifying, assigning and scoring."""

    vessels: pl.DataFrame
    route_map: RouteMap
    trips: pl.DataFrame
    voyages: pl.DataFrame
    extent: Area
    busy_areas: list[Area]
    about_routes: str  # why there are none, or only some
    tally: Tally

    @property
    def routes(self) -> pl.DataFrame:
        return self.route_map.table()

    def summary(self) -> list[str]:
        """A few sentences each on the traffic, the types, the routes and the anomalies."""
        first, last = self.vessels.select(pl.min("first_seen"), pl.max("last_seen")).row(0)
        traffic = (
            f"{_count(len(self.vessels), 'vessel')} sent {_count(self.tally.kept, 'position')} "
            f"between {first:%Y-%m-%d %H:%M} and {last:%Y-%m-%d %H:%M} UTC."
        )
        return [traffic, self._types(), self._routes(), self._anomalies()]

    def _types(self) -> str:
        judged = self.vessels["predicted_type"].drop_nulls()
        if judged.is_empty():
            return "No vessel moved enough to judge its type."
        declared = self.vessels["declared_type"].count() > 0
        mismatches = int(self.vessels["mismatch"].sum())
        return (
            f"{len(judged):,} moved enough to judge their type, most often {_commonest(judged)}. "
            + f"The movement contradicts {_count(mismatches, 'declared type')}." * declared
        ).strip()

    def _routes(self) -> str:
        if not self.route_map.routes:
            return self.about_routes
        return (
            f"{self.trips['route'].count():,} of {_count(len(self.trips), 'trip')} keep to "
            f"{_count(len(self.route_map.routes), 'route')}. {self.about_routes}"
        ).strip()

    def _anomalies(self) -> str:
        if self.voyages.is_empty():
            return "No vessel made a voyage, so there is none to check for anomalies."
        reasons = (
            self.voyages.filter("flagged")["reason"]
            .replace("u_turn", "U-turn")
            .str.replace("_", " ")
        )
        why = f". The commonest reasons: {_commonest(reasons)}" if len(reasons) else ""
        return (
            f"Flagged as abnormal: {len(reasons):,} of {_count(len(self.voyages), 'voyage')}{why}."
        )


def _count(number: int, thing: str) -> str:
    return f"{f'{number:,}' if number else 'no'} {thing}{'s' * (number != 1)}"


def _commonest(values: pl.Series) -> str:
    ranked = values.alias("value").value_counts().sort(-pl.col("count").cast(int), "value")
    return ", ".join(f"{value} ({count:,})" for value, count in ranked.head(3).iter_rows())

"""Findings put on their voyages, as the two result tables."""

import polars as pl

from wakeline.anomalies.causes import credit_causes
from wakeline.anomalies.checks.meeting import meetings
from wakeline.anomalies.checks.silence import silences
from wakeline.anomalies.checks.sudden_stop import excuse_usual_stops
from wakeline.anomalies.partial_results import PartialResults
from wakeline.anomalies.scores import FAINTEST, score
from wakeline.anomalies.words import with_circumstances
from wakeline.tracks.arrays import as_datetimes
from wakeline.tracks.segmentation import SEGMENTATION

_JUST_ENDED = 300.0  # seconds; a stop and a finding about it begin within a leg or two
_VERDICT = ("route", "score", "flagged", "reason", "explanation", "time", "lon", "lat")


def per_event(results: PartialResults, threshold: float, matched: pl.DataFrame) -> pl.DataFrame:
    """A row for each finding. `matched` has the `trip` id and `route` of the trips on a route."""
    routes = _routes(results, matched)
    events = _with_trips(_events(results), results.trips)
    events = events.join(routes, on=["track", "voyage_start"], how="left")
    return _finished(results, events, threshold, "voyage_start", "trip")


def per_voyage(results: PartialResults, threshold: float, matched: pl.DataFrame) -> pl.DataFrame:
    """Each voyage takes its worst finding, however small a part of the voyage that is."""
    key = ["track", "voyage_start"]
    worst = _events(results).sort("strength", -pl.col("rank"), -pl.col("time"), "explanation")
    voyages = (
        results.voyages.rename({"start": "voyage_start", "end": "voyage_end"})
        .join(worst.unique(key, keep="last"), on=key, how="full", coalesce=True)
        .join(_routes(results, matched), on=key, how="left")
        .with_columns(
            start=pl.min_horizontal("voyage_start", "time"),
            end=pl.max_horizontal(pl.coalesce("voyage_end", "end"), "time"),
        )
    )
    return _finished(results, voyages, threshold)


def _events(results: PartialResults) -> pl.DataFrame:
    """Every finding, with the start of its voyage."""
    own = excuse_usual_stops(results.findings, results.stop_counts)
    own = own.filter(pl.col("strength") >= FAINTEST)
    together = meetings(results.idle_spots, results.stop_counts, results.ids)
    silent = silences(results.reception, results.gaps)
    findings = credit_causes(pl.concat(each[own.columns] for each in (own, together, silent)))
    # A long stop or silence belongs to the voyage that it ended.
    on_voyage = pl.min_horizontal("start", "time") <= pl.col("voyage_end") + SEGMENTATION.long_stay
    events = _on_voyages(findings, results, "time").with_columns(on_voyage=on_voyage)
    alone = _as_own_voyages(events.filter(~pl.col("on_voyage").fill_null(False)))
    return pl.concat([events.filter("on_voyage"), alone]).drop("voyage_end", "on_voyage")


def _as_own_voyages(events: pl.DataFrame) -> pl.DataFrame:
    """Findings on no voyage, such as a moored ship's jumps, share a row until a long pause."""
    pause = pl.col("start") - pl.col("end").cum_max().shift().over("track")
    first = (pause >= SEGMENTATION.long_stay).fill_null(True)
    return events.sort("track", "start").with_columns(
        voyage_start=pl.when(first).then("start").forward_fill()
    )


def _routes(results: PartialResults, matched: pl.DataFrame) -> pl.DataFrame:
    """The route on which each voyage spent the most time."""
    trips = results.trips.join(matched.select("trip", "route").drop_nulls(), on="trip")
    return (
        _on_voyages(trips, results, "end")
        .group_by("track", "voyage_start", "route")
        .agg(seconds=(pl.col("end") - pl.col("start")).round().sum())
        .sort("seconds", "route")
        .unique(["track", "voyage_start"], keep="last")
        .drop("seconds")
    )


def _with_trips(events: pl.DataFrame, trips: pl.DataFrame) -> pl.DataFrame:
    """Adds the `trip` under way at the worst moment, or else the one that the event ended."""
    trips = trips.select("track", "trip", trip_start="start", trip_end="end").sort("trip_start")
    events = events.sort("time").join_asof(
        trips, left_on="time", right_on="trip_start", by="track", check_sortedness=False
    )
    lasted = pl.col("trip_end") + _JUST_ENDED >= pl.min_horizontal("start", "time")
    return events.with_columns(trip=pl.when(lasted).then("trip"))


def _on_voyages(rows: pl.DataFrame, results: PartialResults, when: str) -> pl.DataFrame:
    voyages = results.voyages.select("track", voyage_start="start", voyage_end="end")
    return rows.sort(when).join_asof(
        voyages.sort("voyage_start"),
        left_on=when,
        right_on="voyage_start",
        by="track",
        check_sortedness=False,
    )


def _finished(
    results: PartialResults, rows: pl.DataFrame, threshold: float, *more: str
) -> pl.DataFrame:
    rows = rows.with_columns(
        *(
            as_datetimes(rows[name].to_numpy()).alias(name)
            for name in ("start", "end", "time", "voyage_start")
        ),
        mmsi=results.ids.gather(rows["track"]),
        score=score(pl.col("strength")),
    ).with_columns(
        flagged=pl.col("score") >= threshold, explanation=with_circumstances(pl.col("explanation"))
    )
    ranked = rows.sort(-pl.col("score"), "track", "rank", "start", "explanation")
    return ranked.select("mmsi", "start", "end", *_VERDICT, *more)

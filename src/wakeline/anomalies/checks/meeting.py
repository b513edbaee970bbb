"""Who stops where: tells anchorages from open water, and finds ships lingering together."""

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CLASSES
from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.scores import FAINTEST, ramp, tapered
from wakeline.anomalies.words import duration, length
from wakeline.geo.cells import Cells
from wakeline.geo.sphere import distances
from wakeline.tracks.legs import UNDER_WAY, Spells

_PLACES, _SPOTS = Cells(2000.0), Cells(500.0)
_TOGETHER = 500.0  # metres
_MOORED, _FISHING = 5, 7
_SHORTEST = 20 * MINUTE


def stop_counts(context: Context) -> pl.DataFrame:
    """How often each track stopped in each place: `track, place, stop_counts`."""
    fixes, first = context.legs.fixes, np.intersect1d(context.stops.first, context.manoeuvres)
    places = _PLACES.of(fixes.lon[first], fixes.lat[first])
    visits = pl.DataFrame({"track": context.legs.track[first], "place": places})
    return visits.group_by("track", "place").agg(stop_counts=pl.len().cast(pl.Int64))


def excuse_usual_stops(findings: pl.DataFrame, stop_counts: pl.DataFrame) -> pl.DataFrame:
    """Weaken sudden stops at places where other ships stop, or this one does again and again."""
    findings = findings.with_row_index()
    nearby = _neighbours(findings.filter(reason="sudden_stop"), _PLACES, "place")
    counts = nearby.join(stop_counts, on="place").group_by("index").agg(pl.col("stop_counts").sum())
    return (
        findings.join(counts, on="index", how="left", maintain_order="left")
        .with_columns(pl.col("strength") / pl.col("stop_counts").fill_null(1) ** 1.5)
        .drop("index", "stop_counts")
    )


def idle_spots(context: Context) -> pl.DataFrame:
    """A row for each spot of each spell that a ship spent nearly still in open water."""
    legs, fixes = context.legs, context.legs.fixes
    spells = Spells.of(legs, np.flatnonzero(legs.knots < UNDER_WAY), 10 * MINUTE)
    first, last = spells.first, spells.last
    came, went = context.speed_over(first, -30 * MINUTE), context.speed_over(last, 30 * MINUTE)
    # What never moves is a platform or a buoy. Near land, only ships on passage both before and
    # after can be told from two at a quay.
    weight = np.where(
        context.at_sea(first),
        0.4 + 0.6 * ramp(np.maximum(came, went), 1, 3),
        0.5 * ramp(np.minimum(came, went), 6, 8),
    )
    weight *= context.type_weight(first, 0.9, excuse_work=False, passenger=0.5, fishing=0.6) * (
        spells.minutes() >= 20
    )
    spell = np.repeat(np.arange(len(first)), spells.sizes)
    members, spell = spells.members[weight[spell] > 0], spell[weight[spell] > 0]
    rows = context.place(members).with_columns(
        since=fixes.time[first[spell]],
        spot=_SPOTS.of(fixes.lon[members], fixes.lat[members]),
        end=fixes.time[members + 1],
        weight=weight[spell],
        fishing=(context.types[legs.track[members]] == CLASSES.index("fishing"))
        | (fixes.nav_status[members] == _FISHING),
    )
    return (
        rows.filter((fixes.nav_status[members] != _MOORED) | context.at_sea(members))
        .group_by("track", "since", "spot")
        .agg(
            pl.col("time", "nav_status", "weight", "fishing").first(),
            pl.col("lon", "lat").median(),
            pl.col("end").last(),
        )
    )


def meetings(idle_spots: pl.DataFrame, stop_counts: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """A finding for each of two ships that lingered together, away from where others stay."""
    spots = idle_spots.with_row_index()
    visitors = stop_counts.group_by("place").agg(visitors=pl.len())
    crowds = _neighbours(spots, _PLACES, "place").join(visitors, on="place")
    crowds = crowds.group_by("index").agg(pl.col("visitors").sum())
    # Dropping the anchorages first keeps the number of pairs small.
    spots = spots.join(crowds.filter(pl.col("visitors") > 8), on="index", how="anti")

    theirs = spots.rename(lambda name: name if name == "spot" else f"their_{name}")
    pairs = _neighbours(spots, _SPOTS, "spot").join(spots.drop("spot"), on="index")
    pairs = pairs.join(theirs, on="spot").with_columns(
        start=pl.max_horizontal("time", "their_time"), end=pl.min_horizontal("end", "their_end")
    )
    pairs = pairs.filter(pl.col("end") > pl.col("start"))
    pairs = pairs.with_columns(
        metres=distances(*pairs["lon", "lat", "their_lon", "their_lat"].to_numpy().T),
        partner=ids.gather(pairs["their_track"]),
    ).filter(pl.col("metres") <= _TOGETHER, pl.col("partner") != ids.gather(pairs["track"]))
    pairs = pairs.filter(~pl.col("fishing") | ~pl.col("their_fishing"))  # boats fish side by side
    met = (
        pairs.sort("metres", "start", "index")
        .group_by("track", "since", "their_track", "their_since")
        .agg(
            pl.col(
                "lon", "lat", "nav_status", "metres", "partner", "weight", "their_weight"
            ).first(),
            pl.col("start").min(),
            pl.col("end").max(),
            time=pl.col("start").first(),
        )
        .filter(pl.col("end") - pl.col("start") >= _SHORTEST)
        .with_row_index()
    )
    others = (
        _neighbours(met, _PLACES, "place")
        .join(stop_counts.select("place", other="track"), on="place")
        .join(met.select("index", "track", "their_track"), on="index")
        .filter(pl.col("other") != pl.col("track"), pl.col("other") != pl.col("their_track"))
        .group_by("index")
        .agg(others=pl.col("other").n_unique())
    )
    met = met.join(others, on="index", how="left")
    minutes = ((met["end"] - met["start"]) / MINUTE).to_numpy()
    weight = (met["weight"] * met["their_weight"]).sqrt() / (1 + met["others"].fill_null(0)) ** 2
    met = met.with_columns(strength=weight * tapered(minutes / 25), minutes=minutes)
    met = met.filter(pl.col("strength") >= FAINTEST)
    explanations = [
        f"lingered for {duration(minutes)} with {partner}, as close as {length(metres)}, away "
        "from any anchorage"
        for minutes, partner, metres in met["minutes", "partner", "metres"].iter_rows()
    ]
    return met.with_columns(
        reason=pl.lit("meeting"), explanation=pl.Series(explanations, dtype=pl.String)
    )


def _neighbours(rows: pl.DataFrame, cells: Cells, name: str) -> pl.DataFrame:
    """Each row's `index` beside each of the nine cells around it."""
    around = cells.around(rows["lon"].to_numpy(), rows["lat"].to_numpy())
    return pl.DataFrame({"index": rows["index"].to_numpy().repeat(9), name: around.ravel()})

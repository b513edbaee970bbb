"""Two ships lying together, away from where others stop.

Each part lists where its ships lay idle. Once all parts are in, those spots are paired.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CLASSES
from wakeline.anomalies.context import MINUTE, Context
from wakeline.anomalies.encounters import encounters
from wakeline.anomalies.scores import FAINTEST, ramp, tapered
from wakeline.anomalies.stop_places import visitors_around, who_stopped_around
from wakeline.anomalies.words import duration, length
from wakeline.geo.cells import Cells
from wakeline.tracks.legs import Spells
from wakeline.tracks.segmentation import UNDER_WAY

_MOORED, _FISHING = 5, 7


@dataclass(frozen=True)
class MeetingSettings:
    max_knots: float = UNDER_WAY
    max_apart_m: float = 500.0
    min_minutes: float = 20.0
    alarming_minutes: float = 25.0
    max_visitors: int = 8  # where more ships stop within about 3 km, it is an anchorage


DEFAULTS = MeetingSettings()


def idle_spots(context: Context, settings: MeetingSettings = DEFAULTS) -> pl.DataFrame:
    """A row for each spot of each spell that a ship spent nearly still in open water."""
    legs, fixes = context.legs, context.legs.fixes
    spells = Spells.of(legs, np.flatnonzero(legs.knots < settings.max_knots), 10 * MINUTE)
    first, last = spells.first, spells.last
    came, went = context.speed_over(first, -30 * MINUTE), context.speed_over(last, 30 * MINUTE)
    # What never moves is a platform or a buoy. Near land, only ships on passage both before and
    # after can be told from two at a quay.
    weight = np.where(
        context.at_sea(first),
        0.4 + 0.6 * ramp(np.maximum(came, went), 1, 3),
        0.5 * ramp(np.minimum(came, went), 6, 8),
    )
    weight *= context.type_weight(first, 0.9, excuse_work=False, passenger=0.5, fishing=0.6)
    kept = (weight > 0) & (spells.minutes() >= settings.min_minutes)
    members = spells.members[kept.repeat(spells.sizes)]
    spell = np.flatnonzero(kept).repeat(spells.sizes[kept])
    afloat = (fixes.nav_status[members] != _MOORED) | context.at_sea(members)
    members, spell = members[afloat], spell[afloat]
    rows = context.rows_at(
        members,
        since=fixes.time[first[spell]],
        spot=Cells(settings.max_apart_m).of(fixes.lon[members], fixes.lat[members]),
        end=fixes.time[members + 1],
        weight=weight[spell],
        fishing=(context.types[legs.track[members]] == CLASSES.index("fishing"))
        | (fixes.nav_status[members] == _FISHING),
    )
    return (
        rows.lazy()
        .group_by("track", "since", "spot", maintain_order=True)
        .agg(
            pl.col("time", "nav_status", "weight", "fishing").first(),
            pl.col("lon", "lat").median(),
            pl.col("end").last(),
        )
        .collect(engine="in-memory")
    )


def meetings(
    spots: pl.DataFrame,
    stop_counts: pl.DataFrame,
    ids: pl.Series,
    settings: MeetingSettings = DEFAULTS,
) -> pl.DataFrame:
    """A finding for each of the two ships."""
    # Dropping the anchorages first keeps the number of pairs small.
    spots = spots.filter(visitors_around(stop_counts, spots) <= settings.max_visitors)
    pair = "track", "since", "their_track", "their_since"
    met = (
        encounters(spots, ids, settings.max_apart_m)
        .filter(~pl.col("fishing") | ~pl.col("their_fishing"))  # boats fish side by side
        .sort("metres", "start", "time", "their_time")
        .group_by(pair)
        .agg(
            pl.col("lon", "lat", "nav_status", "metres", "partner").first(),
            pl.col("weight", "their_weight").first(),
            pl.col("start").min(),
            pl.col("end").max(),
            time=pl.col("start").first(),
        )
        .filter(pl.col("end") - pl.col("start") >= settings.min_minutes * MINUTE)
    )
    row, visitor = who_stopped_around(stop_counts, met).to_numpy().T
    third = (visitor != met["track"].to_numpy()[row]) & (
        visitor != met["their_track"].to_numpy()[row]
    )
    others = np.bincount(row[third], minlength=len(met))
    minutes = ((met["end"] - met["start"]) / MINUTE).to_numpy()
    weight = np.sqrt((met["weight"] * met["their_weight"]).to_numpy()) / (1 + others) ** 2
    met = met.with_columns(
        strength=weight * tapered(minutes / settings.alarming_minutes), minutes=minutes
    ).filter(pl.col("strength") >= FAINTEST)
    explanations = [
        f"lingered for {duration(minutes)} with {partner}, as close as {length(metres)}, away "
        "from any anchorage"
        for minutes, partner, metres in met["minutes", "partner", "metres"].iter_rows()
    ]
    return met.with_columns(
        reason=pl.lit("meeting"), explanation=pl.Series(explanations, dtype=pl.String)
    )

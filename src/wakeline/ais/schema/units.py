"""Checking reported speed and course against the movement of the positions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wakeline.ais.schema.columns import speed_unit_in
from wakeline.compiled import Floats
from wakeline.errors import WakelineError
from wakeline.geo.sphere import KNOT, bearings, distances

PER_KNOT = {"knots": 1.0, "tenths": 10.0, "m/s": KNOT, "km/h": 1.852, "mph": 1.150779}
# Reported over implied speed. Miles an hour are too near knots on a winding track to be guessed.
_RATIOS = {"knots": (0.75, 1.35), "tenths": (8, 13), "m/s": (0.46, 0.58), "km/h": (1.7, 2.05)}

COURSES: dict[str, Callable[[Floats], Floats]] = {
    # Negative courses are twelve bits that were read as a signed number.
    "degrees": lambda cog: np.where(cog < 0, np.rint(10 * cog + 4096) / 10, cog),
    "tenths of a degree": lambda cog: cog / 10,
    "degrees from -180 to 180": lambda cog: np.where(cog < 0, (cog + 360).round(6), cog),
    "radians": lambda cog: np.where(np.abs(cog) < 6.3, np.degrees(cog) % 360, np.nan),
}

_FEWEST_LEGS = 3
AMPLE_LEGS = 100
_MOST = 0.6


def parse_speed_unit(text: str) -> str:
    if unit := speed_unit_in(text):
        return unit
    raise WakelineError(f"--speed-unit must be one of {', '.join(PER_KNOT)}, not '{text}'.")


@dataclass(frozen=True)
class Legs:
    """Short moves under way: what the positions imply, beside what was reported."""

    knots: Floats
    bearing: Floats
    sog: Floats
    cog: Floats

    @classmethod
    def of(cls, fixes: pl.DataFrame) -> Self:
        """From `id, time, lon, lat, sog, cog` as the file has them, in any order."""
        # One fix in each half minute, so that legs are long enough to measure.
        fixes = fixes.sort("id", "time").filter(
            (pl.col("time") // 30).diff().fill_null(1).ne(0) | pl.col("id").ne(pl.col("id").shift())
        )
        ship, time, lon, lat, sog, cog = (column.to_numpy() for column in fixes.get_columns())
        seconds = np.diff(time)
        a = np.flatnonzero((ship[1:] == ship[:-1]) & (seconds >= 10) & (seconds <= 6 * 3600))
        ends = lon[a], lat[a], lon[a + 1], lat[a + 1]
        knots = distances(*ends) / seconds[a] / KNOT
        moving = (knots >= 2) & (knots <= 60)
        reported = (sog[a] + sog[a + 1]) / 2
        return cls(knots[moving], bearings(*ends)[moving], reported[moving], cog[a][moving])

    def __len__(self) -> int:
        return len(self.knots)

    @property
    def ratios(self) -> Floats:
        """Reported over implied speed, where a speed was reported."""
        return (self.sog / self.knots)[self.sog > 0]

    def speed_unit(self) -> str | None:
        """The unit that most legs agree on, if there is one."""
        ratios = self.ratios
        for unit, (low, high) in _RATIOS.items():
            agreeing = ((ratios >= low) & (ratios <= high)).sum()
            if agreeing >= max(_FEWEST_LEGS, _MOST * len(ratios)):
                return unit
        return None

    def course_unit(self) -> str | None:
        """The first way of reading the course that fits nearly as many legs as any."""
        fitting = {}
        for unit, to_degrees in COURSES.items():
            course = to_degrees(self.cog)
            error = np.abs((course - self.bearing + 180) % 360 - 180)
            fitting[unit] = int(((error < 20) & (course >= 0) & (course < 360)).sum())
        if (self.cog < -180).any():
            fitting["degrees from -180 to 180"] = 0
        best = max(fitting.values())
        if best < max(_FEWEST_LEGS, _MOST * np.isfinite(self.cog).sum()):
            return None
        return next(unit for unit, legs in fitting.items() if legs >= 0.9 * best)

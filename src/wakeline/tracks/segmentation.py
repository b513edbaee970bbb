"""The thresholds behind stops, trips and voyages."""

import math
from dataclasses import dataclass, fields

from wakeline.errors import WakelineError

STILL = 0.7  # knots; a ship that makes good less is stopped
UNDER_WAY = 2.0  # knots; between the two it may be drifting or swinging at anchor
SHORTEST_LEG = 110.0  # seconds; over less, rounded time stamps swamp the speed
SHORTEST_TRIP = 500.0  # metres; less is shifting berth

HOUR = 3600.0
TURN_WINDOW = 3 * HOUR  # how far before and after a fix a turn there is looked for
DEPARTURE_WINDOW = 2 * HOUR  # in which a move must prove to be a trip


@dataclass(frozen=True)
class Segmentation:
    """How tracks are divided into stops, trips and voyages, from positions alone."""

    min_speed: float = STILL  # knots made good; slower is stopped
    min_stop: float = SHORTEST_LEG  # seconds
    wander_radius: float = 300.0  # metres; staying within it is a stop, at any speed,
    wander_time: float = 1800.0  # if it lasts so many seconds
    min_distance: float = SHORTEST_TRIP  # metres that a trip gets from its start
    swing: float = 1500.0  # metres that it must get, the width of the widest anchor circle,
    shifting_speed: float = 3.5  # if it never makes so many knots
    short_gap: float = 1800.0  # seconds; a longer gap must have been sailed through,
    gap_pace: float = 0.6  # at this share of the ship's speed beside it
    max_gap: float = 6 * HOUR  # seconds; a longer gap ends a trip regardless
    max_silence: float = 12 * HOUR  # and a longer one ends a stop
    long_stay: float = 6 * HOUR  # seconds between two trips that end a voyage
    voyage_gap: float = 6 * HOUR  # as does a longer silence between them
    thin: float = 60.0  # trips keep their ends, and the first fix in each interval this long
    max_speed: float = math.inf  # knots; trips leave out fixes that report more
    min_points: int = 2  # trips and voyages with fewer are dropped

    def __post_init__(self) -> None:
        if self.min_points < 1:
            raise WakelineError(f"--min-points must be at least 1, not {self.min_points}.")
        for field in fields(self):
            if not (value := getattr(self, field.name)) >= 0:
                raise WakelineError(f"{field.name} must be zero or more, not {value}.")

    @property
    def look_ahead(self) -> float:
        """Seconds after which no later fix changes where a stop or trip began or ended."""
        return max(self.max_silence, self.max_gap) + DEPARTURE_WINDOW + 2 * TURN_WINDOW

    @property
    def look_back(self) -> float:
        """Seconds for which earlier fixes matter, except to a stop or trip still going on."""
        return max(self.max_silence, self.max_gap) + DEPARTURE_WINDOW


SEGMENTATION = Segmentation()

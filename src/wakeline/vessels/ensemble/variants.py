"""The forms in which training sees each vessel's day, as other providers would have sent it."""

from dataclasses import dataclass, replace
from typing import Any

from wakeline.tracks.segmentation import HOUR
from wakeline.vessels.augmentation import Augmentation
from wakeline.vessels.ensemble.model import Kind

_NO_HEADING = ("heading",)
_POSITIONS = ("heading", "sog", "cog")


@dataclass(frozen=True)
class Variant:
    """An augmentation, and its weight in the training of the regional and the global network."""

    regional_weight: float
    global_weight: float
    augmentation: Augmentation
    min_points: int | None = None
    scale: float = 1.0  # of the hull. Only large ships are scaled, to stand in for coasters


def _days(weight: float = 1, **augmentation: Any) -> Variant:
    return Variant(0, weight, Augmentation(**augmentation))


def _scaled(scale: float, throttle: float = 1, **augmentation: Any) -> Variant:
    """By Froude's law, a hull of a quarter the length goes half as fast."""
    return replace(_days(1.5, pace=throttle * scale**0.5, **augmentation), scale=scale)


# The first variant of each kind is the input as it came, which scores and calibration are based on.
VARIANTS: dict[Kind, tuple[Variant, ...]] = {
    "windows": (
        Variant(4, 1, Augmentation()),
        Variant(3, 1, Augmentation(delay=1200)),
        Variant(2, 1, Augmentation(delay=-1200), min_points=5),
        Variant(1, 2, Augmentation(without=_NO_HEADING, delay=600)),
        Variant(2, 2, Augmentation(without=_POSITIONS, delay=-600)),
        Variant(0.3, 0.3, Augmentation(without=("sog",), delay=300)),
        Variant(0.3, 0.3, Augmentation(without=("cog",), delay=-300)),
        Variant(1, 2, Augmentation(interpolated=True, without=_NO_HEADING, delay=900)),
        Variant(0.5, 1, Augmentation(interpolated=True, without=_POSITIONS, delay=-900)),
        Variant(1, 1, Augmentation(interpolated=True, jitter=10, delay=1800)),
        Variant(0, 1.5, Augmentation(interpolated=True, without=_NO_HEADING, pace=0.65)),
        Variant(0, 1, Augmentation(interpolated=True, jitter=10, pace=0.8)),
        Variant(0.5, 1, Augmentation(every=180, interpolated=True, without=_NO_HEADING)),
        Variant(0.5, 0.5, Augmentation(every=120, without=_NO_HEADING, delay=1500)),
        Variant(1, 1, Augmentation(every=180, delay=-1500)),
        Variant(0.5, 0.5, Augmentation(every=300, without=_POSITIONS, delay=450)),
        Variant(1, 1, Augmentation(every=360, delay=-450)),
        Variant(1, 1, Augmentation(every=600, delay=1050)),
        Variant(0.5, 0.5, Augmentation(every=600, without=_NO_HEADING, delay=-1050)),
        Variant(0.5, 0.5, Augmentation(every=900, without=_POSITIONS)),
        Variant(0.3, 0.3, Augmentation(every=1500, delay=150)),
    ),
    "rests": (
        Variant(4, 2, Augmentation()),
        Variant(1, 1, Augmentation(without=_POSITIONS, delay=1200)),
        Variant(1, 1, Augmentation(interpolated=True, without=_NO_HEADING, delay=-1200)),
        Variant(0.5, 1, Augmentation(interpolated=True, jitter=10, delay=600)),
        Variant(0.5, 1, Augmentation(every=180, without=_NO_HEADING, delay=-600)),
        Variant(0.5, 0.5, Augmentation(every=300, delay=900)),
        Variant(1, 1, Augmentation(every=600, delay=1800)),
    ),
    "days": (
        _days(3),
        _days(2, without=_NO_HEADING, delay=100),
        _days(2, without=_POSITIONS, delay=200),
        _days(interpolated=True, without=_NO_HEADING),
        _days(every=600),
        _days(every=600, without=_NO_HEADING, delay=300),
        _days(every=900, without=_POSITIONS),
        _days(every=1800, without=_NO_HEADING),
        _days(every=3600),
        _days(every=3600, without=_POSITIONS, delay=1800),
        _days(0.5, every=7200, without=_NO_HEADING),
        _days(heard=(HOUR, 9 * HOUR)),
        _days(heard=(HOUR, 24 * HOUR)),
        _days(heard=(HOUR, 24 * HOUR), without=_POSITIONS, delay=0.3 * HOUR),
        _days(heard=(2 * HOUR, 24 * HOUR), without=_NO_HEADING),
        _days(heard=(3 * HOUR, 11 * HOUR), without=_POSITIONS),
        _days(heard=(5 * HOUR, 24 * HOUR)),
        _days(heard=(8 * HOUR, 24 * HOUR), without=_NO_HEADING),
        _days(heard=(0.3 * HOUR, 1.6 * HOUR), without=_POSITIONS),
        _days(0.5, heard=(0.3 * HOUR, 24 * HOUR)),
        _days(min_speed=0.5, without=_NO_HEADING),
        _days(min_speed=1, without=_POSITIONS),
        _days(min_speed=0.5, heard=(4 * HOUR, 24 * HOUR)),
        _days(pace=0.8),
        _scaled(0.35, without=_NO_HEADING),
        _scaled(0.4, heard=(HOUR, 24 * HOUR)),
        _scaled(0.45),
        _scaled(0.5, without=_POSITIONS, heard=(4 * HOUR, 24 * HOUR)),
        _scaled(0.55, every=1800),
        _scaled(0.65, without=_NO_HEADING),
        _scaled(0.5, without=_NO_HEADING, heard=(2 * HOUR, 24 * HOUR)),
        _scaled(0.35, 0.8, without=_NO_HEADING, heard=(2 * HOUR, 24 * HOUR)),
        _scaled(0.4, 0.8, without=_POSITIONS, heard=(HOUR, 24 * HOUR)),
        _scaled(0.45, 0.8, without=_NO_HEADING, min_speed=1, heard=(3 * HOUR, 11 * HOUR)),
    ),
}

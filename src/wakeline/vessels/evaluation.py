"""How well a model's types agree with the labels, per window and per vessel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wakeline.compiled import Floats, Ints, Mask
from wakeline.learning.metrics import Scores, calibration_error, intervals
from wakeline.vessels.calibration import Calibration
from wakeline.vessels.evidence import Evidence


@dataclass(frozen=True)
class Predictions:
    """Probabilities for some labelled vessels and for their windows."""

    truth: Ints
    vessels: Floats
    windows: Floats
    owner: Ints  # each window's row in `vessels`

    @classmethod
    def of(
        cls, evidence: Evidence, calibration: Calibration, log_p: Floats, labels: Ints, wanted: Mask
    ) -> Self:
        """For the vessels under the `wanted` mask that were judged, given `log_p` of all."""
        scored, windows = wanted[evidence.vessels], wanted[evidence.windows.vessel]
        return cls(
            labels[evidence.vessels[scored]],
            np.exp(log_p[scored]),
            np.exp(calibration.window(evidence.window_terms[windows])),
            np.searchsorted(evidence.vessels[scored], evidence.windows.vessel[windows]),
        )


@dataclass(frozen=True)
class Measured:
    """Scores, their 95% intervals from resampling vessels, and the expected calibration error."""

    scores: Scores
    intervals: dict[str, tuple[float, float]]
    calibration_error: float

    @classmethod
    def of(cls, probabilities: Floats, truth: Ints, vessels: Ints, classes: Sequence[str]) -> Self:
        probabilities = probabilities / np.maximum(probabilities.sum(axis=1, keepdims=True), 1e-300)
        predicted = probabilities.argmax(axis=1)
        return cls(
            Scores.of(truth, predicted, classes),
            intervals(truth, predicted, vessels),
            calibration_error(probabilities, truth),
        )

    def to_json(self) -> dict[str, Any]:
        extras = {"intervals": self.intervals, "calibration_error": self.calibration_error}
        return self.scores.to_json() | extras

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        bounds = {name: (low, high) for name, (low, high) in saved["intervals"].items()}
        return cls(Scores.from_json(saved), bounds, saved["calibration_error"])


@dataclass(frozen=True)
class Evaluation:
    """`in_training` of the scored vessels were in the model's training data, and flatter it."""

    per_vessel: Measured
    per_window: Measured | None  # a feed of one fix an hour has no windows
    in_training: int = 0

    @property
    def vessels(self) -> int:
        return int(self.per_vessel.scores.support.sum())

    @classmethod
    def of(
        cls,
        parts: Sequence[Predictions],
        classes: Sequence[str],
        columns: Sequence[int] | slice = slice(None),
        in_training: int = 0,
    ) -> Self:
        """`columns` picks the probabilities of `classes`, if the model knows more."""
        truth = np.concatenate([part.truth for part in parts])
        before = np.cumsum([0, *(len(part.truth) for part in parts[:-1])])
        owner = np.concatenate([part.owner + n for part, n in zip(parts, before, strict=True)])
        vessels = np.vstack([part.vessels for part in parts])[:, columns]
        windows = np.vstack([part.windows for part in parts])[:, columns]
        return cls(
            Measured.of(vessels, truth, np.arange(len(truth)), classes),
            Measured.of(windows, truth[owner], owner, classes) if len(owner) else None,
            in_training,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "vessels": self.vessels,
            "vessels_in_training": self.in_training,
            "per_vessel": self.per_vessel.to_json(),
            "per_window": self.per_window and self.per_window.to_json(),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        window = saved["per_window"] and Measured.from_json(saved["per_window"])
        return cls(Measured.from_json(saved["per_vessel"]), window, saved["vessels_in_training"])

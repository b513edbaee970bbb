"""Finished training runs, kept on disk so that a reproduction carries on where it stopped."""

import json
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from wakeline.atomic import atomic_output
from wakeline.compiled import Ints
from wakeline.learning.checkpoints import fingerprint
from wakeline.learning.examples import Epoch
from wakeline.learning.sampling import Labelled

log = logging.getLogger("wakeline")


@dataclass(frozen=True)
class Trial:
    """What one trained model said about the examples that it was scored on."""

    predicted: Ints
    history: list[Epoch]


@dataclass(frozen=True)
class Trials:
    """The trials on one data set, one JSON file each in ``folder``."""

    folder: Path
    data: Labelled

    def run(self, title: str, settings: tuple[object, ...], fit: Callable[[Path], Trial]) -> Trial:
        """``fit(checkpoint)``, unless it has already run with this title, data and settings."""
        points = vars(self.data.tracks).values()
        name = fingerprint(title, *settings, self.data.labels, *points)[:16]
        path = self.folder / f"{name}.json"
        try:
            saved = json.loads(path.read_bytes())
            history = [Epoch(**epoch) for epoch in saved["history"]]
            return Trial(np.array(saved["predicted"], dtype=np.int64), history)
        except OSError, ValueError, LookupError, TypeError:
            log.info("Training %s.", title)  # not run yet, or its file is damaged
        started = time.process_time()
        trial = fit(path.with_suffix(".checkpoint"))
        record = {
            "title": title,
            "cpu_seconds": round(time.process_time() - started, 1),
            "predicted": trial.predicted.tolist(),
            "history": [asdict(epoch) for epoch in trial.history],
        }
        with atomic_output(path) as draft:
            draft.write_text(json.dumps(record), encoding="utf-8")
        return trial

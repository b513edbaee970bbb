"""The state of an unfinished training run, kept on disk so that it can carry on."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wakeline.atomic import atomic_output

log = logging.getLogger("wakeline")


def fingerprint(*ingredients: object) -> str:
    """A digest of arrays and of the ``repr`` of anything else: it names one training run."""
    digest = hashlib.sha256()
    for ingredient in ingredients:
        if isinstance(ingredient, np.ndarray):
            digest.update(np.ascontiguousarray(ingredient).data)
        else:
            digest.update(repr(ingredient).encode())
    return digest.hexdigest()


def save_checkpoint(path: Path, run: str, state: dict[str, Any]) -> None:
    with atomic_output(path) as temporary:
        torch.save({"run": run, "state": state}, temporary)


def load_checkpoint(path: Path, run: str) -> dict[str, Any] | None:
    """The saved state, or None if there is none of this run. Only tensors and numbers are read."""
    if not path.exists():
        return None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        if saved["run"] == run:
            return dict(saved["state"])
        log.info("%s is from other data or settings; training starts afresh.", path)
    except Exception:  # a damaged file fails in many ways, and all have the same remedy
        log.warning("%s is damaged; training starts afresh.", path)
    return None

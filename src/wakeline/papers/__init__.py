"""The two papers' experiments."""

from wakeline.errors import require
from wakeline.learning import require_training


def require_reproduction() -> None:
    """Say which extra to install, unless the experiments can be run."""
    require_training()
    require("sklearn", extra="train")

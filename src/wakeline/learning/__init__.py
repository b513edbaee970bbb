"""What every model shares: the model file, splits, metrics, the training loop and inference."""

from wakeline.errors import require


def require_training() -> None:
    """Say which extra to install, unless networks can be trained and exported."""
    require("torch", extra="train")
    require("onnx", extra="train")

"""What every model shares: the model file, splits, metrics, the training loop and inference."""

from wakeline.errors import require


def require_training() -> None:
    """Say which extra to install, unless models can be trained, calibrated and exported."""
    for module in ("torch", "onnx", "scipy"):
        require(module, extra="train")

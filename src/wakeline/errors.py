"""The one error that users are meant to see."""

from importlib import import_module
from types import ModuleType


class WakelineError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise WakelineError(
            f"This needs {module}, which comes with the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the Wakeline folder.'
        ) from error

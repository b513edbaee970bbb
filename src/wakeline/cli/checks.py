"""Refusing a wrong option at once, rather than after an hour of reading."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

type Command = Callable[..., None]


def checked_by(check: Callable[..., object]) -> Callable[[Command], Command]:
    """Above `reads_positions`: first call `check` with the options that its parameters name."""
    names = inspect.signature(check).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def checked(**arguments: Any) -> None:
            check(**{name: arguments[name] for name in names})
            command(**arguments)

        return checked

    return decorate

"""Being told to stop."""

import signal
import sys
from types import FrameType

GRACE_SECONDS = 30  # to tidy up in; what is left after that, the next run removes
_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def exit_on_signals() -> None:
    """Leave by an exception, which removes partitions and half-written outputs."""
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _exit)


def _exit(number: int, _: FrameType | None) -> None:
    # A closing terminal sends two signals, and the second must not cut the tidying short.
    for each in _STOPS:
        signal.signal(each, lambda *_: None)
    # The exception can land anywhere: inside a lock, or in a callback that swallows it.
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(GRACE_SECONDS)
    sys.exit(128 + number)

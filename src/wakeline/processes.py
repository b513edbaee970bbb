"""Sharing work that Python's lock keeps to one thread with helper processes.

Unlike a pool's workers, a helper is never waited for: this process starts on the work at once,
and does whatever no helper was ready to take, or failed at.
"""

import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import IO

from wakeline.threads import await_result

# Only the command sets this. Inside another program, such as a GIS, `sys.executable` is no Python.
allowed = False


def start_module(name: str, stack: ExitStack) -> subprocess.Popen[bytes] | None:
    """Run a module of ours, silently, until the stack is closed. None if it cannot be started."""
    command = [sys.executable, "-P", "-m", name]  # -P: nothing from the current folder
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    except OSError:
        return None
    stack.enter_context(suppress(BrokenPipeError))  # from closing its input after the kill
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def map_with_helpers[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], helpers: int
) -> list[Result]:
    """`function` of each item. The largest should come first, and all must pickle."""
    waiting = deque(range(len(items)))
    results: dict[int, Result] = {}

    def work(apply: Callable[[Item], Result]) -> None:
        while (index := _next_of(waiting)) is not None:
            results[index] = apply(items[index])

    def feed(requests: IO[bytes], replies: IO[bytes]) -> None:
        def ask(message: object) -> Result:
            _send(message, requests)
            return pickle.load(replies)

        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            ask(function)  # answered once its imports are done
            ready.add(replies)
            work(ask)

    ready: set[IO[bytes]] = set()
    with ThreadPoolExecutor(max(helpers, 1)) as pool, ExitStack() as stack:
        started = (start_module(__name__, stack) for _ in range(helpers * allowed))
        fed = {
            helper.stdout: pool.submit(feed, helper.stdin, helper.stdout)
            for helper in started
            if helper and helper.stdin and helper.stdout
        }
        work(function)
        for replies in list(ready):
            await_result(fed[replies])
    return [results[i] if i in results else function(item) for i, item in enumerate(items)]


def _next_of(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


if __name__ == "__main__":
    function = pickle.load(sys.stdin.buffer)
    _send(None, sys.stdout.buffer)
    while True:  # until it is killed, or its input ends
        _send(function(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)

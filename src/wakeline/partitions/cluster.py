"""Running a function over the parts on Dask distributed."""

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import TypeVar

from wakeline.errors import WakelineError, require
from wakeline.threads import map_ahead

Item = TypeVar("Item")
Result = TypeVar("Result")

_PATIENCE = 20  # seconds


class Cluster:
    """A connection to a scheduler. It gives a lost worker's parts to the others."""

    def __init__(self, address: str) -> None:
        self._distributed = require("distributed", extra="cluster")
        self._address = address
        try:
            self._client = self._distributed.Client(
                address, timeout=_PATIENCE, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise WakelineError(
                f"No Dask scheduler answers at {address}; start one with `dask scheduler`."
            ) from error

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            raise WakelineError(
                f"The scheduler has no workers; start some with `dask worker {self._address}`."
            ) from error
        ahead = 2 * sum(self._client.nthreads().values()) + 1
        # The function may hold a model, so it travels once. Unlike scattered data, a task's
        # result is made again when its worker is lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
            shared = self._client.submit(lambda: function, pure=False)
        executor = self._client.get_executor(pure=False)
        try:
            yield from map_ahead(executor, operator.call, items, ahead, shared)
        except (self._distributed.KilledWorker, CancelledError) as error:
            raise WakelineError(
                f"The cluster at {self._address} went away or kept losing workers; see its logs."
            ) from error

    def close(self) -> None:
        self._client.close()

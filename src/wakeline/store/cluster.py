"""Running a function over the parts on Dask distributed."""

import logging
import operator
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future

from wakeline.errors import WakelineError, require
from wakeline.threads import POLL_SECONDS, await_result, map_ahead

log = logging.getLogger("wakeline")

_SCHEDULER_PATIENCE_SECONDS = 20
WORKER_PATIENCE_SECONDS = 60  # enough for a lost worker to be started again


class Cluster:
    """A connection to a scheduler. It gives a lost worker's parts to the others."""

    def __init__(self, address: str) -> None:
        self._distributed = require("distributed", extra="cluster")
        self._address = address
        logging.getLogger("tornado.application").addFilter(_is_news)
        try:
            self._client = self._distributed.Client(
                address, timeout=_SCHEDULER_PATIENCE_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise WakelineError(
                f"No Dask scheduler answers at {address}; start one with `dask scheduler`."
            ) from error

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        ahead = 2 * self._await_workers() + 1
        # The function may hold a model, so it travels once. Unlike scattered data, a task's
        # result is made again when its worker is lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its size
            shared = self._client.submit(lambda: function, pure=False)
        executor = self._client.get_executor(pure=False)
        try:
            yield from map_ahead(
                executor, operator.call, items, ahead, shared, result_of=self._result_of
            )
        except (self._distributed.KilledWorker, CancelledError) as error:
            raise self._went_away() from error
        except TypeError:  # also how Dask's executor fails on a result that is lost as it arrives
            self._threads()
            raise

    def close(self) -> None:
        self._client.close()

    def _result_of[Result](self, future: Future[Result]) -> Result:
        # Dask keeps a task for ever when there is no worker to give it to.
        return await_result(future, meanwhile=self._await_workers)

    def _await_workers(self) -> int:
        """The number of their threads, once there are any."""
        if threads := self._threads():
            return threads
        log.warning(
            "The cluster at %s has no workers; waiting up to %d seconds for one.",
            *(self._address, WORKER_PATIENCE_SECONDS),
        )
        deadline = time.monotonic() + WORKER_PATIENCE_SECONDS
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                raise WakelineError(
                    f"The cluster had no workers for {WORKER_PATIENCE_SECONDS} seconds; start "
                    f"some with `dask worker {self._address}` and run this again."
                )
            time.sleep(POLL_SECONDS)
        log.info("A worker has joined; carrying on.")
        return threads

    def _threads(self) -> int:
        try:
            return sum(self._client.nthreads(callback_timeout=_SCHEDULER_PATIENCE_SECONDS).values())
        except Exception as error:  # a client without its scheduler fails in many ways
            raise self._went_away() from error

    def _went_away(self) -> WakelineError:
        return WakelineError(
            f"The cluster at {self._address} went away or kept losing workers; see its logs."
        )


def _is_news(record: logging.LogRecord) -> bool:
    """Dask logs a traceback when we cancel a part whose result it was still fetching."""
    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))

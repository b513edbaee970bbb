"""Trying a request again, for as long as that leads somewhere."""

import logging
from collections.abc import Callable
from http import HTTPStatus

import httpx
import tenacity

from wakeline.errors import WakelineError

log = logging.getLogger("wakeline")

FRUITLESS_ATTEMPTS = 6  # in a row
MOST_ATTEMPTS = 200  # in all, or a trickle of bytes could go on for days
FIRST_PAUSE_SECONDS = 1.0  # doubled after each fruitless attempt


class Transient(Exception):
    """A failure that another attempt may not meet."""


_TRANSIENT = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError, Transient)


def retried[Result](
    attempt: Callable[[], Result], url: str, gained: Callable[[], int] = int
) -> Result:
    """`gained` counts the bytes so far. An attempt that raises it starts the count afresh."""
    fruitless, best = 0, gained()

    def take_stock(_: tenacity.RetryCallState) -> None:
        nonlocal fruitless, best
        fruitless, best = 0 if gained() > best else fruitless + 1, max(best, gained())

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_TRANSIENT),
        after=take_stock,
        stop=lambda state: fruitless >= FRUITLESS_ATTEMPTS or state.attempt_number >= MOST_ATTEMPTS,
        wait=lambda _: FIRST_PAUSE_SECONDS * 2 ** max(fruitless - 1, 0),
        before_sleep=lambda _: log.info("The transfer of %s failed; trying again.", name_in(url)),
        reraise=True,
    )
    try:
        return retrying(attempt)
    except (httpx.HTTPError, httpx.InvalidURL, Transient) as error:
        raise WakelineError(
            f"Could not download {url} ({error}); check the connection and run this again."
        ) from error


def is_found(response: httpx.Response, url: str) -> bool:
    """Whether the server has the file. Any other failure is raised."""
    status = response.status_code
    if response.is_server_error or status in (408, 416, 429):
        raise Transient(f"HTTP {status}")
    if not response.is_success and status != HTTPStatus.NOT_FOUND:
        raise WakelineError(f"The server refused {url} (HTTP {status}); try it in a browser.")
    return response.is_success


def name_in(url: str) -> str:
    return url.rpartition("/")[2]

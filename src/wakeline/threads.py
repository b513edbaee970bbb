"""Running work side by side without losing its order or holding all of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait

_MOST_THREADS = 8  # each holds a block or a part, so this bounds memory
POLL_SECONDS = 0.5


def await_result[Result](
    future: Future[Result], meanwhile: Callable[[], object] = lambda: None
) -> Result:
    """Wait in short spells, since Ctrl-C ends no wait on Windows. `meanwhile` may give up."""
    while not wait([future], POLL_SECONDS).done:
        meanwhile()
    return future.result()


def map_ahead[Result, Item](
    executor: Executor,
    function: Callable[..., Result],
    items: Iterable[Item],
    ahead: int,
    *first: object,
    result_of: Callable[[Future[Result]], Result] = Future.result,
) -> Iterator[Result]:
    """`function(*first, item)` in order, with at most `ahead` items started and not yet taken."""
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            started.append(executor.submit(function, *first, item))
            if len(started) >= ahead:
                yield result_of(started.popleft())
        while started:
            yield result_of(started.popleft())
    finally:
        for future in started:
            future.cancel()


def thread_count() -> int:
    """As many as Polars uses, which POLARS_MAX_THREADS sets."""
    import polars as pl

    return min(pl.thread_pool_size(), _MOST_THREADS)


def map_on_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    threads = thread_count()
    with ThreadPoolExecutor(threads) as pool:
        yield from map_ahead(pool, function, items, threads + 2)

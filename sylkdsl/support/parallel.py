"""Work on all cores. Threads will do, since the time goes in NumPy and libsndfile."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

CORES = os.process_cpu_count() or 1


class _SingleThreadedBlas:
    """Holds BLAS at one thread while any of our work runs, and then gives it back as it was.

    So results are the same on any number of cores. The setting belongs to the whole process, which
    is why those who hold it are counted.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._holders = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit.enter_context(_blas_libraries().limit(limits=1))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.close()


single_threaded_blas = _SingleThreadedBlas()


@cache
def _blas_libraries() -> Any:
    """Finding them takes milliseconds. NumPy's is loaded before any of our work."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """A thread for each core, with single-threaded BLAS. Do not hold it across a `yield`."""
    with single_threaded_blas, _pool() as pool:
        yield pool


@contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(CORES)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel[A, B](work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Results in order, with only a few items pending at once. It may be left unfinished."""

    def task(item: A) -> B:
        with single_threaded_blas:
            return work(item)

    with _pool() as pool:
        yield from in_order(lambda item: pool.submit(task, item), items, 2 * CORES)


def in_order[A, B](
    submit: Callable[[A], Future[B]], items: Iterable[A], max_pending: int
) -> Iterator[B]:
    """The result for each item, submitting at most `max_pending` ahead of those that were taken."""
    pending: deque[Future[B]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > max_pending:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()

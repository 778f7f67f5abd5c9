"""Work on all cores. Threads will do, since the time goes in NumPy and libsndfile."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """BLAS gets one thread for each worker, so results are the same on any number of cores."""
    pool = ThreadPoolExecutor(CORES)
    try:
        with threadpool_limits(1):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel[A, B](work: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Results in order, with only a few items in hand at once."""
    with workers() as pool:
        yield from in_order(lambda item: pool.submit(work, item), items, 2 * CORES)


def in_order[A, B](
    submit: Callable[[A], Future[B]], items: Iterable[A], in_hand: int
) -> Iterator[B]:
    pending: deque[Future[B]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > in_hand:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()

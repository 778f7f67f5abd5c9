"""Work on a Dask cluster, or without one on this machine's cores. Needs the extra `cluster`."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from threadpoolctl import threadpool_limits
lazy import dask
lazy import distributed
lazy from distributed.client import FutureCancelledError

from sylkdsl.support.cache import code_digest
from sylkdsl.support.errors import SylkError, needing
from sylkdsl.support.parallel import in_order, in_parallel

_TIMEOUT = 20
"""Seconds to wait for the scheduler, and for its first worker."""
_MIN_PENDING = 16
"""Tasks submitted ahead, to hide the delay of a small cluster. A judgement, not measured."""


def distribute[A, B](
    work: Callable[[A], B], items: Iterable[A], cluster: str | None
) -> Iterator[B]:
    """The result of `work` on each item, in order. `cluster` is a Dask scheduler's address.

    The work, the items and the results must pickle, and `work` must change nothing but the cache.
    """
    return _on_cluster(work, items, cluster) if cluster else in_parallel(work, items)


def _on_cluster[A, B](work: Callable[[A], B], items: Iterable[A], address: str) -> Iterator[B]:
    with needing("cluster"):
        connect = distributed.Client
    try:
        client = connect(address, timeout=_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SylkError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, _TIMEOUT)
        except TimeoutError as error:
            raise SylkError(f"the Dask scheduler at {address} has no worker") from error
        # As a task and not as scattered data, so that the scheduler can send it again.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
            job = client.submit(bytes, pickle.dumps(work), pure=False)

        def submit(item: A) -> Any:
            return client.submit(_run_task, code_digest(), job, pickle.dumps(item), pure=False)

        try:
            max_pending = max(_MIN_PENDING, 2 * sum(client.nthreads().values()))
            yield from in_order(submit, items, max_pending)
        except (distributed.KilledWorker, FutureCancelledError) as error:
            raise SylkError(
                f"the cluster at {address} lost the work. Run the command again to resume: {error}"
            ) from error


def _run_task(code: str, job: bytes, item: bytes) -> Any:
    if code != code_digest():
        raise SylkError(
            "a worker has another version of sylkdsl or of NumPy, and would give other results"
        )
    return _unpickled_once(job)(pickle.loads(item))


@lru_cache(1)
def _unpickled_once(job: bytes) -> Any:
    threadpool_limits(1)  # as on the local cores, so that sums come out the same
    return pickle.loads(job)

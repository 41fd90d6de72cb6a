"""Spreading tasks over threads, processes or a cluster, whose number never changes a result."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from plexity.core.errors import InputError

if TYPE_CHECKING:
    from numpy.random import Generator

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 10


def seeded_map(
    task: Callable[[int], _Result], count: int, rng: "Generator", executor: Executor | None
) -> list[_Result]:
    """`task` of each of `count` seeds drawn from `rng`; in this thread if there is no executor."""
    seeds = rng.integers(2**63, size=count).tolist()
    return list(executor.map(task, seeds) if executor else map(task, seeds))


def finished(
    task: Callable[[_Job], _Result], jobs: Sequence[_Job], executor: Executor | None
) -> Iterator[tuple[_Job, _Result]]:
    """Each job with its result, as soon as it is done."""
    if executor is None:
        yield from ((job, task(job)) for job in jobs)
        return
    futures = {executor.submit(task, job): job for job in jobs}
    try:
        yield from ((futures.pop(future), future.result()) for future in as_completed(futures))
    finally:
        for future in futures:
            future.cancel()


def streamed(
    task: Callable[[_Job], _Result], jobs: Iterable[_Job], executor: Executor | None, ahead: int
) -> Iterator[_Result]:
    """The results in order, of which no more than `ahead` are held at a time."""
    if executor is None:
        yield from map(task, jobs)
        return
    waiting = deque[Future[_Result]]()
    for job in jobs:
        waiting.append(executor.submit(task, job))
        if len(waiting) == ahead:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


def cores() -> int:
    """Those that this process may use, which a batch system can limit."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serial_algebra() -> AbstractContextManager[object]:
    """One thread for BLAS, as Dask's workers have. Its rounding depends on their number."""
    return cast(AbstractContextManager[object], _libraries().limit(limits=1, user_api="blas"))


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, which must be loaded to be seen.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def threads(count: int | None = None) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(count or cores())
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def own_threads(given: Executor | None, count: int | None) -> Iterator[Executor | None]:
    """The caller's executor or else `count` threads: for 1, this one; for None, one a core."""
    if given or count == 1:
        yield given
    else:
        with threads(count) as pool:
            yield pool


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Workers that end with this process, however it ends."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _serve_parent)
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask; install plexity[cluster].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address!r}; start one, and give the address it prints."
        ) from None
    with client:
        yield client.get_executor(pure=False)


def _serve_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # Each worker has one core for its BLAS.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()

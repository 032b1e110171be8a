"""Working on a few blocks at once, for methods whose blocks do not depend on each other."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

A = TypeVar("A")
B = TypeVar("B")

# Each block in work takes memory.
MOST_AT_ONCE = 4


def worker_count() -> int:
    return min(os.cpu_count() or 1, MOST_AT_ONCE)


def parallel_map(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Like `map`. Unlike an executor's own, it never runs far ahead of its reader."""
    workers = worker_count()
    pending: deque[Future[B]] = deque()
    with threadpool_limits(1), ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

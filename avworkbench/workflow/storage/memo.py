"""Remembering the last few results of a stage."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")


class Memo(Generic[T]):
    """Keyed apart from the call, so that progress does not count. Any thread may use it."""

    def __init__(self, size: int) -> None:
        self._values: LRUCache[Hashable, T] = LRUCache(size)
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> T | None:
        with self._lock:
            return self._values.get(key)

    def put(self, key: Hashable, value: T) -> None:
        with self._lock:
            self._values[key] = value

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        return cached(self._values, lambda: key, self._lock)(compute)()


def stamp(path: Path) -> tuple[str | int, ...]:
    """Changes whenever the file does. A missing file has one too, and fails when it is read."""
    try:
        status = path.stat()
    except OSError:
        return (str(path),)
    return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns

"""Remembering the last few results of a stage."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Keyed apart from the call, so that progress and other arguments do not count."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> T | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        value = self.peek(key)
        if value is None:
            self.put(key, value := compute())
        return value

    def put(self, key: Hashable, value: T) -> None:
        with self._lock:
            self._values[key] = value
            while len(self._values) > self._size:
                self._values.popitem(last=False)


def stamp(path: Path) -> tuple[str | int, ...]:
    """Changes whenever the file does. A missing file has one too, and fails when it is read."""
    try:
        status = path.stat()
    except OSError:
        return (str(path),)
    return str(path.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns

"""Arrays that may be too long for memory, read a span of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


class SlicedArray(Protocol):
    """A numpy array, or anything that gives one for `rows[start:stop]`. Never write to it."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> np.ndarray: ...


Keep = Callable[[Iterable[np.ndarray]], SlicedArray]
"""Joins one or more blocks into `SlicedArray`. The workflow passes one that spills to disk."""


Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`. The workflow passes one that uses every core."""


def keep_in_memory(blocks: Iterable[np.ndarray]) -> SlicedArray:
    return np.concatenate(list(blocks))


def spans(length: int, size: int) -> Iterator[tuple[int, int]]:
    """The `(start, stop)` of consecutive blocks of at most `size` that cover `length`."""
    for start in range(0, length, size):
        yield start, min(start + size, length)


def even_spans(length: int, most: int) -> Iterator[tuple[int, int]]:
    """Blocks of about one size, so that the last is not too short to judge."""
    return spans(length, length // (length // most + 1) + 1)


def read_padded(array: SlicedArray, start: int, stop: int) -> np.ndarray:
    """`rows[start:stop]`, with zeros wherever the span lies outside the rows."""
    inside = array[max(start, 0) : max(stop, 0)]
    if len(inside) == stop - start:
        return inside
    padded = np.zeros((stop - start, *inside.shape[1:]), inside.dtype)
    padded[max(-start, 0) :][: len(inside)] = inside
    return padded


def read_windows(array: SlicedArray, starts: np.ndarray, length: int) -> np.ndarray:
    """`read_padded` at each of the rising `starts`, as `(windows, length, ...)`."""
    first, stop = int(starts[0]), int(starts[-1]) + length
    # One read beats many small ones until the windows are far apart.
    if stop - first > len(starts) * (length + 64) * 4:
        return np.stack([read_padded(array, start, start + length) for start in starts.tolist()])
    windows = np.lib.stride_tricks.sliding_window_view(read_padded(array, first, stop), length, 0)
    return np.moveaxis(windows[starts - first], -1, 1)


@dataclass(frozen=True, eq=False)
class Columns:
    """Some columns of other rows, in the order given."""

    array: SlicedArray
    chosen: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.array), len(self.chosen)

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, span: slice) -> np.ndarray:
        return np.take(self.array[span], self.chosen, axis=1)

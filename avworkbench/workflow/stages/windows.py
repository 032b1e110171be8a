"""The order in which the network takes a recording's windows, and the reuse of unchanged ones."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

import numpy as np

from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.neural.inference import STRIDE_S, Separating
from avworkbench.progress import Progress
from avworkbench.workflow.storage.spill import SpilledArray

AHEAD_WINDOWS = 2
EARLY_EVERY_S = 3.0
"""A result is shown at once if it lies under or just after the playhead, and else this often."""


@dataclass(frozen=True, eq=False)
class Block:
    """One window's result, among the rows of `store`."""

    store: SlicedArray
    first: int
    stop: int
    sound: SlicedArray | None
    """Kept alive, if the block is remembered under its `id`."""


def kept_block(store: SpilledArray, rows: np.ndarray, sound: SlicedArray | None) -> Block:
    store.append(rows)
    return Block(store, len(store) - len(rows), len(store), sound)


@dataclass(frozen=True, eq=False)
class OverlapAdded:
    """A `SlicedArray` of the windows' results, and of silence where there is none yet."""

    blocks: Sequence[Block | None]
    stride: int
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        total = np.zeros((max(stop - start, 0), *self.shape[1:]), np.float32)
        for index in range(max(start // self.stride - 1, 0), -(-stop // self.stride)):
            if index < len(self.blocks) and (block := self.blocks[index]):
                low, shift = max(start, index * self.stride), block.first - index * self.stride
                rows = block.store[low + shift : min(stop + shift, block.stop)]
                total[low - start :][: len(rows)] += rows
        return total


class WindowQueue:
    def __init__(self) -> None:
        self.playhead_s = 0.0
        """Work goes on from here. Any thread may move it."""
        self._known: WeakValueDictionary[Hashable, Block] = WeakValueDictionary()
        self._latest: tuple[Hashable, list[Block | None]] = None, []

    def run(
        self,
        separating: Separating,
        sound: SlicedArray,
        weights_key: str,
        on_early: Callable[[SlicedArray, Sequence[int]], None] | None,
        progress: Progress,
    ) -> SlicedArray:
        """`sound` stands for the mixture. `on_early` is also told which windows are still due."""
        recording = separating.recording
        shape = len(recording.mixture), separating.talkers
        keys = [(id(sound), weights_key, separating.digest(i)) for i in range(separating.windows)]
        blocks = list(map(self._known.get, keys))
        due = {index for index, block in enumerate(blocks) if block is None}
        if self._latest[0] == (id(sound), shape):
            # Until it is replaced, the last result is better than silence.
            blocks = [new or old for new, old in zip(blocks, self._latest[1], strict=True)]
        self._latest = (id(sound), shape), blocks

        def ahead(index: int) -> int:
            return (index - min(int(self.playhead_s // STRIDE_S), len(keys) - 1)) % len(keys)

        def nearest_first(waiting: set[int]) -> Iterator[int]:
            while waiting:
                waiting.remove(index := min(waiting, key=ahead))
                yield index

        def joined() -> OverlapAdded:
            return OverlapAdded(tuple(blocks), STRIDE_S * recording.rate, shape)

        store, count, shown_s = SpilledArray(shape[1:], np.float32), len(due), time.monotonic()
        results = recording.map_blocks(lambda i: (i, separating.block(i)), nearest_first(set(due)))
        for index, rows in results:
            blocks[index] = self._known[keys[index]] = kept_block(store, rows, sound)
            due.remove(index)
            progress(1 - len(due) / count)
            is_wanted = ahead(index) < AHEAD_WINDOWS or time.monotonic() > shown_s + EARLY_EVERY_S
            if on_early and due and is_wanted:
                on_early(joined(), sorted(due))
                shown_s = time.monotonic()
        return joined()

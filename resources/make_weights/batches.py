"""Mixing on every core, since one core cannot feed a GPU."""

import mmap
import multiprocessing
from collections.abc import Callable, Iterator

import numpy as np

from avworkbench.engine.methods.neural.dynamic_mixing import Batch


def batch_stream(
    make: Callable[[np.random.Generator], Batch], workers: int, seed: int
) -> Iterator[Batch]:
    """Endless batches, each valid until the third one after it. Call it before JAX starts.

    Forked workers fill shared memory: pickling the batches would take longer than making them.
    """
    context = multiprocessing.get_context("fork")
    example = make(np.random.default_rng(seed))
    buffers = [
        Batch(*(np.ndarray(x.shape, x.dtype, mmap.mmap(-1, x.nbytes)) for x in example))
        for _ in range(2 * workers + 3)
    ]
    empty, full = context.SimpleQueue(), context.SimpleQueue()

    def work(worker: int) -> None:
        rng = np.random.default_rng([seed, worker])
        for index in iter(empty.get, None):
            for buffer, part in zip(buffers[index], make(rng), strict=True):
                buffer[...] = part
            full.put(index)

    def stream() -> Iterator[Batch]:
        in_use: list[int] = []
        while True:
            if len(in_use) == 3:
                empty.put(in_use.pop(0))
            in_use.append(full.get())
            yield buffers[in_use[-1]]

    for index in range(len(buffers)):
        empty.put(index)
    for worker in range(workers):
        context.Process(target=work, args=(worker,), daemon=True).start()
    return stream()

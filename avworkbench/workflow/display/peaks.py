"""A signal's peaks at every zoom, so that drawing costs pixels and not duration."""

import threading

import numpy as np

from avworkbench.engine.core.sliced import SlicedArray, spans

BLOCK_SAMPLES = 256
FAN_IN = 16
READ_BLOCKS = 1024


class Peaks:
    """Of `(samples, 1)` rows, which may still be growing."""

    def __init__(self, array: SlicedArray) -> None:
        self._array = array
        self._fine = np.zeros(0, np.float32)
        self._coarse = self._fine
        self._lock = threading.Lock()

    @property
    def highest(self) -> float:
        """Of what has been read so far."""
        return float(self._coarse.max(initial=0))

    def between(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each span between the rising `edges`: its peak, and the sample at which it is."""
        blocks = np.maximum(edges, 0) // BLOCK_SAMPLES
        self.read_up_to(int(edges[-1]))
        widest = int(np.diff(blocks).max())
        if widest > 4 * FAN_IN:
            groups = _loudest(self._coarse, blocks[:-1] // FAN_IN, blocks[1:] // FAN_IN)
            loudest = _loudest(self._fine, groups * FAN_IN, (groups + 1) * FAN_IN)
        else:
            loudest = _loudest(self._fine, blocks[:-1], blocks[1:])
        inside = (edges[1:] > 0) & (blocks[:-1] < len(self._fine))
        peaks = self._fine.take(loudest, mode="clip") * inside if inside.any() else inside * 0.0
        return peaks, loudest * BLOCK_SAMPLES + BLOCK_SAMPLES // 2

    def read_up_to(self, sample: int) -> None:
        with self._lock:
            known = len(self._fine)
            whole = min(sample + BLOCK_SAMPLES, len(self._array)) // BLOCK_SAMPLES
            if whole <= known:
                return
            parts = [self._fine]
            for first, last in spans(whole - known, READ_BLOCKS):
                block = self._array[
                    (known + first) * BLOCK_SAMPLES : (known + last) * BLOCK_SAMPLES
                ]
                parts.append(np.abs(block).reshape(-1, BLOCK_SAMPLES).max(axis=1))
            self._fine = np.concatenate(parts)
            self._coarse = np.maximum.reduceat(self._fine, np.arange(0, whole, FAN_IN))


def _loudest(peaks: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The index of the greatest peak in each span. An empty span gives its start."""
    if not len(peaks):
        return starts
    offsets = np.arange(max(int((stops - starts).max()), 1))
    candidates = np.minimum(starts[:, None] + offsets, np.maximum(stops - 1, starts)[:, None])
    return starts + peaks.take(candidates, mode="clip").argmax(axis=1)

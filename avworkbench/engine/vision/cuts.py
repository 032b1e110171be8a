"""Telling cuts and frozen pictures from movement, for one head at a time."""

from collections.abc import Iterable

import cv2
import numpy as np

from avworkbench.engine.core.intervals import runs
from avworkbench.engine.vision.sampling import Pose

CUT_FLOOR = 5.0
CUT_RATIO = 3.0
"""A cut changes the head by `CUT_FLOOR` grey levels at least, and by this many times the usual."""
NEIGHBOURS = 3
FROZEN_BELOW = 0.04
"""Grey levels of change. A codec goes on refining a few pixels of a picture that has stopped."""
FROZEN_S = 0.3


def face_change(before: np.ndarray, after: np.ndarray, face: Pose) -> tuple[float, float]:
    """The mean absolute difference of the head above the mouth, and of the mouth and jaw."""
    x, y, size = face.centre.real, face.centre.imag, face.size
    columns = slice(max(round(x - 0.6 * size), 0), max(round(x + 0.6 * size), 0))
    top, middle, bottom = (max(round(y + down * size), 0) for down in (-0.7, 0.1, 0.5))

    def change(start: int, stop: int) -> float:
        rows = slice(start, stop, 1 + int(size / 40))
        part = after[rows, columns]
        return cv2.norm(part, before[rows, columns], cv2.NORM_L1) / part.size if part.size else 0.0

    return change(top, middle), change(middle, bottom)


def may_be_cut(change: float, one_side: Iterable[float]) -> bool:
    """Judged while tracking, when only the changes on one side of it are known."""
    return change > max(CUT_RATIO * max(one_side, default=0.0), CUT_FLOOR)


def find_cuts(changes: np.ndarray) -> np.ndarray:
    """Which changes stand out from those on both sides."""
    padded = np.pad(changes, NEIGHBOURS, mode="reflect")
    spans = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1)
    usual = np.delete(spans, NEIGHBOURS, axis=1).max(axis=1)
    return changes > np.maximum(CUT_RATIO * usual, CUT_FLOOR)


def find_frozen(times_s: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """The frames that repeat a picture for longer than a low frame rate explains."""
    frozen = np.zeros(len(changes), bool)
    for start, stop in runs(changes < FROZEN_BELOW):
        frozen[start:stop] = times_s[stop - 1] - times_s[start] >= FROZEN_S
    return frozen

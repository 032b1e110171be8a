"""Boxes on the picture, in upright, square display pixels."""

from dataclasses import dataclass

import numpy as np

SAME_MOUTH_WIDTHS = 0.5
"""Boxes that are nearer than this, by `widths_apart`, are on one mouth."""


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Keyframe:
    """The user's word on where a mouth is. No box: the face is absent until the next keyframe."""

    time_s: float
    box: Box | None


def widths_apart(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The distance between the middles of `(..., 4)` boxes, in widths of the first."""
    shift = others - boxes
    return np.linalg.norm(shift[..., :2] + shift[..., 2:] / 2, axis=-1) / boxes[..., 2]

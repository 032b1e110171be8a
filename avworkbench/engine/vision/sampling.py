"""Cutting small, anti-aliased patches out of large pictures, to a fraction of a pixel.

Points are complex numbers, x + iy, with the first pixel covering 0 to 1 on each axis.
"""

from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from avworkbench.engine.vision.lips import CROP_PIXELS, REGION_PIXELS

_WARP = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Pose(NamedTuple):
    """Where a face is. Its own coordinates run from -0.5 to 0.5 across it, y downwards."""

    centre: complex
    axis: complex
    """From its left edge to its right, so both size and tilt."""

    @property
    def size(self) -> float:
        return abs(self.axis)

    def place(self, inner: "Pose") -> "Pose":
        """On the picture, a pose that is given in this one's coordinates."""
        return Pose(self.centre + self.axis * inner.centre, self.axis * inner.axis)

    def relative(self, other: "Pose") -> "Pose":
        """The inverse of `place`."""
        return Pose((other.centre - self.centre) / self.axis, other.axis / self.axis)

    def overlaps(self, other: "Pose") -> bool:
        return abs(self.centre - other.centre) < 0.5 * max(self.size, other.size)


class Neighbourhood:
    """The picture within `reach` of a point, halved until samples `step` apart do not alias."""

    def __init__(self, grey: np.ndarray, centre: complex, reach: float, step: float) -> None:
        height, width = grey.shape
        factor = 1
        while step >= 1.4 * factor and min(height, width) >= 4 * factor:
            factor *= 2
        left, right = _span(centre.real, reach, factor, width)
        top, bottom = _span(centre.imag, reach, factor, height)
        self.pixels = grey[top:bottom, left:right]
        for _ in range(factor.bit_length() - 1):
            self.pixels = cv2.resize(self.pixels, None, None, 0.5, 0.5, cv2.INTER_AREA)
        self._corner, self._factor = complex(left, top), factor

    def sample(
        self, centre: complex, across: complex, down: complex, size: tuple[int, int]
    ) -> np.ndarray:
        """`size` (columns, rows) samples around `centre`, stepping `across` and `down`."""
        first = centre - across * (size[0] - 1) / 2 - down * (size[1] - 1) / 2
        first = (first - self._corner) / self._factor - (0.5 + 0.5j)
        across, down = across / self._factor, down / self._factor
        matrix = np.array(
            ((across.real, down.real, first.real), (across.imag, down.imag, first.imag))
        )
        return cv2.warpAffine(self.pixels, matrix, size, None, _WARP, cv2.BORDER_REPLICATE)


def _span(centre: float, reach: float, factor: int, limit: int) -> tuple[int, int]:
    # Whole blocks of a fixed grid, so that halving gives the same pixels wherever the span lies.
    blocks = limit // factor
    start = min(max(floor((centre - reach) / factor) - 1, 0), blocks - 1)
    stop = min(max(ceil((centre + reach) / factor) + 1, start + 1), blocks)
    return start * factor, stop * factor


def square_patch(grey: np.ndarray, pose: Pose, span: float, pixels: int) -> np.ndarray:
    """The square around a pose that is `span` faces wide."""
    step = pose.axis * span / pixels
    reach = (abs(step.real) + abs(step.imag)) * pixels / 2
    near = Neighbourhood(grey, pose.centre, reach, abs(step))
    return near.sample(pose.centre, step, step * 1j, (pixels, pixels))


def mouth_pictures(
    grey: np.ndarray, box: np.ndarray, turn: complex = 1
) -> tuple[np.ndarray, np.ndarray]:
    """An x, y, width, height box at `REGION_PIXELS` and at `CROP_PIXELS` square.

    The box is first turned about its centre by `turn`, which has length 1.
    """
    x, y, width, height = box.tolist()
    centre = complex(x + width / 2, y + height / 2)
    pixels = REGION_PIXELS
    # Halved a little sooner than other patches, since aliasing here would reach the models.
    step = 1.25 * (width * height) ** 0.5 / pixels
    reach = max(width, height) / 2 * (abs(turn.real) + abs(turn.imag))
    across, down = turn * width / pixels, turn * 1j * height / pixels
    region = Neighbourhood(grey, centre, reach, step).sample(centre, across, down, (pixels, pixels))
    # Two fast steps, where a direct area average by 100/48 takes OpenCV's slow path.
    doubled = cv2.resize(region, (2 * CROP_PIXELS, 2 * CROP_PIXELS))
    return region, cv2.resize(doubled, (CROP_PIXELS, CROP_PIXELS), interpolation=cv2.INTER_AREA)

"""Following whatever lies in and around a box, where there is no face to follow."""

import cv2
import numpy as np

from avworkbench.engine.vision.sampling import Pose, square_patch

TEMPLATE_PIXELS = 40
TEMPLATE_BOXES = 2.0
"""The template is this many boxes wide, so that the lips alone cannot move it."""
REACH_PIXELS = 16
LOST_BELOW = 0.6
LEARNING_RATE = 0.05

_BLANK_BELOW = 0.5


class TemplateTracker:
    """Normalised cross-correlation with a template that changes slowly. It finds shifts only."""

    def __init__(self, grey: np.ndarray, box: Pose) -> None:
        self.box = box
        self._template = self._view(grey, TEMPLATE_PIXELS)

    def step(self, grey: np.ndarray) -> bool:
        """Moves `box` to the next frame. It stays put, and gives False, if the target is lost."""
        if self._template.std() < _BLANK_BELOW:
            return False
        surroundings = self._view(grey, TEMPLATE_PIXELS + 2 * REACH_PIXELS)
        scores = cv2.matchTemplate(surroundings, self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if best < LOST_BELOW:
            return False
        shift = complex(_peak(scores[y], x), _peak(scores[:, x], y)) - REACH_PIXELS * (1 + 1j)
        self.box = self.box.place(Pose(shift * TEMPLATE_BOXES / TEMPLATE_PIXELS, 1))
        self._template += LEARNING_RATE * (self._view(grey, TEMPLATE_PIXELS) - self._template)
        return True

    def _view(self, grey: np.ndarray, pixels: int) -> np.ndarray:
        span = TEMPLATE_BOXES * pixels / TEMPLATE_PIXELS
        return square_patch(grey, self.box, span, pixels).astype(np.float32)


def _peak(scores: np.ndarray, best: int) -> float:
    """The top of the parabola through the best score and its neighbours."""
    if not 0 < best < len(scores) - 1:
        return best
    before, top, after = scores[best - 1 : best + 2].tolist()
    return best + (after - before) / (2 * (2 * top - before - after) + 1e-9)

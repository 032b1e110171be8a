"""What a head looks like, for telling the people of one recording from each other.

This is no face recognition. It compares histograms of oriented gradients (Dalal and Triggs, 2005),
and the tone of the face. They survive a change of size, but only a small turn of the head.
"""

import cv2
import numpy as np

from avworkbench.engine.core.vectors import unit
from avworkbench.engine.vision.landmarks import face_pose
from avworkbench.engine.vision.sampling import Neighbourhood, square_patch

PIXELS = 48
HEAD_FACES = 1.8
TONE_WEIGHT = 0.63
SAME_VIEW = 0.78
"""An embedding that is this similar to one of a gallery's views is averaged into it."""
MOST_VIEWS = 16

# Where some landmarks lie on an average face that looks at the camera.
_FRONTAL = {
    33: (-0.24, -0.03),
    133: (-0.09, -0.03),
    362: (0.09, -0.03),
    263: (0.24, -0.03),
    105: (-0.21, -0.17),
    334: (0.21, -0.17),
    61: (-0.13, 0.34),
    291: (0.13, 0.34),
    10: (0, -0.32),
    168: (0, -0.06),
    2: (0, 0.2),
    152: (0, 0.59),
}
_AFFINE_FIT = np.linalg.pinv([(1, x, y) for x, y in _FRONTAL.values()])
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


def embed_face(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A unit vector of the face, stretched to face the camera, and of the head around it."""
    centre, across, down = (_AFFINE_FIT @ points[list(_FRONTAL), :2] @ (1, 1j)).tolist()
    near = Neighbourhood(grey, centre, abs(across) + abs(down), abs(down) / PIXELS)
    face = near.sample(centre, across / PIXELS, down / PIXELS, (PIXELS, PIXELS))
    head = square_patch(grey, face_pose(points), HEAD_FACES, PIXELS)
    parts = _gradients(face, cells=12), _gradients(head, cells=8), TONE_WEIGHT * _tones(face)
    return unit(np.concatenate(parts))


class Gallery:
    """A few typical views of one person, so that they are known however their head is turned."""

    def __init__(self, *embeddings: np.ndarray) -> None:
        self._sums = list(embeddings)

    def add(self, embedding: np.ndarray) -> None:
        if self._sums:
            similarities = unit(np.array(self._sums)) @ unit(embedding)
            if similarities.max() >= SAME_VIEW or len(self._sums) == MOST_VIEWS:
                nearest = int(similarities.argmax())
                self._sums[nearest] = self._sums[nearest] + embedding
                return
        self._sums.append(embedding)

    def merge(self, other: "Gallery") -> None:
        for view in other._sums:
            self.add(view)

    def similarity(self, other: "Gallery") -> float:
        """Of the two closest views: 1 when they are the same, and about 0.3 for strangers."""
        return float((unit(np.array(self._sums)) @ unit(np.array(other._sums)).T).max())


def _gradients(patch: np.ndarray, cells: int) -> np.ndarray:
    shade = cv2.GaussianBlur(np.log(patch + np.float32(8)), (7, 7), 0.8)
    slopes = np.dstack([cv2.Sobel(shade, -1, 1, 0), cv2.Sobel(shade, -1, 0, 1)]).reshape(-1, 2)
    sizes = np.hypot(slopes[:, :1], slopes[:, 1:]) + 1e-6
    votes = np.square(np.square(np.maximum(slopes / sizes @ _DIRECTIONS, 0))) * sizes
    side = PIXELS // cells
    histograms = votes.reshape(cells, side, -1).sum(axis=1).reshape(cells, cells, side, -1)
    histograms = histograms.sum(axis=2) / side**2
    histograms /= np.linalg.norm(histograms, axis=2, keepdims=True) + 0.05
    return unit((histograms - histograms.mean(axis=2, keepdims=True)).ravel())


def _tones(patch: np.ndarray) -> np.ndarray:
    """Grey levels as angles, so that a dot product falls as they differ."""
    angles = 3 * np.log(cv2.resize(patch, (4, 4), interpolation=cv2.INTER_AREA) + np.float32(8))
    return unit(np.concatenate([np.cos(angles), np.sin(angles)]).ravel())

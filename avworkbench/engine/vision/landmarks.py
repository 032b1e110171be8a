"""A face's 468 landmarks, from MediaPipe's face mesh (Kartynnik and others, 2019)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from avworkbench.engine.vision.detection import INPUT_PIXELS, Network
from avworkbench.engine.vision.sampling import Pose, square_patch

MESH_SPAN = 1.5
"""The mesh looks at a square this many faces wide."""
LIPS = 0.32j
"""Where the lips meet on an average face, in the coordinates of its pose."""
FACE_WIDTHS = 3.38
"""The size of a pose, over the spread of the landmarks that speech does not move."""
NOSE_BASE = 0.2j

_RIGID = np.array([10, 151, 9, 8, 168, 6, 197, 33, 133, 362, 263, 127, 356, 234, 454])
_NOSE_BASE = np.array([2, 97, 326, 98, 327, 99, 328])
_LEFT_EYE, _RIGHT_EYE, _BROW, _CHIN = 33, 263, 10, 152
_LIP_LINE = np.array([13, 14, 61, 291])


class FaceModels(NamedTuple):
    detector: Network
    mesh: Network
    crop_weights: Mapping[str, np.ndarray]
    """For `crop_features.read_crops`."""


class Landmarks(NamedTuple):
    points: np.ndarray
    """`(468, 3)` float32 in the picture's pixels. The third column is depth."""
    logit: float
    """Positive where the mesh takes this to be a face."""
    extent: Pose
    """The square that holds the points, turned with the head: where to look in the next frame."""


def fit_landmarks(mesh: Network, grey: np.ndarray, near: Pose, passes: int = 1) -> Landmarks:
    """Each pass looks where the one before found the face, so a rough `near` needs several."""
    for _ in range(passes):
        output, logit = mesh(square_patch(grey, near, MESH_SPAN, INPUT_PIXELS))
        points, step = output.reshape(-1, 3), near.axis * MESH_SPAN / INPUT_PIXELS
        flat = (_flat(points) - INPUT_PIXELS * (0.5 + 0.5j)) * step + near.centre
        points[:, 0], points[:, 1] = flat.real, flat.imag
        points[:, 2] *= abs(step)
        near = _extent(flat)
    return Landmarks(points, logit.item(), near)


def face_poses(points: np.ndarray) -> np.ndarray:
    """`(frames, 2)` centres and axes from `(frames, 468, 3)` points, unmoved by the jaw.

    Each is centred over the lips, and takes its height from the base of the nose.
    """
    size = FACE_WIDTHS * np.sqrt(points[:, _RIGID].var(axis=1).sum(axis=1))
    axes = size * np.exp(1j * np.angle(_across(_flat(points).T)))
    nose_base = _flat(points[:, _NOSE_BASE].mean(axis=1))
    aside = ((lip_centres(points) - nose_base) / axes).real
    return np.column_stack([nose_base + axes * (aside - NOSE_BASE), axes])


def face_pose(points: np.ndarray) -> Pose:
    return Pose(*face_poses(points[None])[0].tolist())


def lip_centres(points: np.ndarray) -> np.ndarray:
    return _flat(points[..., _LIP_LINE, :].mean(axis=-2))


def yaw_degrees(points: np.ndarray) -> np.ndarray:
    """How far each frame's face is turned from the camera, to either side."""
    across = points[..., _RIGHT_EYE, :] - points[..., _LEFT_EYE, :]
    return np.degrees(np.arctan2(np.abs(across[..., 2]), np.abs(_flat(across))))


def _flat(points: np.ndarray) -> np.ndarray:
    return points[..., :2].view(np.complex64)[..., 0]


def _across(flat: np.ndarray) -> np.ndarray:
    """Along the eyes and square to the midline. In profile the eyes alone would say little."""
    return flat[_RIGHT_EYE] - flat[_LEFT_EYE] - 1j * (flat[_CHIN] - flat[_BROW])


def _extent(flat: np.ndarray) -> Pose:
    across = complex(_across(flat)) or 1
    level = across / abs(across)
    upright = flat * level.conjugate()
    x, y = upright.real, upright.imag
    low, high = complex(x.min(), y.min()), complex(x.max(), y.max())
    return Pose((low + high) / 2 * level, level * max((high - low).real, (high - low).imag, 1))

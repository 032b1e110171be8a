"""The numbers that describe a mouth in one frame, from the face mesh's landmarks.

They are alike on everyone, so a model that has met few faces still serves a stranger. The shipped
weights were trained on exactly these definitions.
"""

import numpy as np

from avworkbench.engine.core.vectors import unit
from avworkbench.engine.vision.sampling import Pose, square_patch

FEATURE_SCALES = {
    "opening": 0.050,
    "side_opening": 0.042,
    "height": 0.055,
    "width": 0.024,
    "inner_width": 0.022,
    "jaw": 0.034,
    "upper_lip": 0.011,
    "lower_lip": 0.020,
    "lower_thickness": 0.007,
    "corner_height": 0.032,
    "protrusion": 0.015,
    "darkest": 0.065,
    "brightest": 0.040,
    "middle_shade": 0.080,
}
"""Each feature, in order, and how much it typically varies in speech."""
FEATURES = len(FEATURE_SCALES)
PATCH_PIXELS = 32
PATCH_FACES = 0.45

_RIGID = [10, 151, 9, 8, 168, 6, 197, 33, 133, 362, 263, 127, 356, 234, 454]
_CORNERS, _MIDDLES = [61, 291], [0, 17]


def mouth_patch(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The level square around the lips, given one frame's `(468, 3)` landmarks in pixels."""
    flat = points[:, 0] + 1j * points[:, 1]
    level = np.exp(1j * np.angle(flat[263] - flat[33]))
    upright = flat / level
    size = max(np.ptp(upright.real), np.ptp(upright.imag))
    pose = Pose(complex(flat[_CORNERS + _MIDDLES].mean()), complex(level * size))
    return square_patch(grey, pose, PATCH_FACES, PATCH_PIXELS)


def lip_features(points: np.ndarray, patches: np.ndarray) -> np.ndarray:
    """`(frames, FEATURES)` from `(frames, 468, 3)` landmarks and each frame's `mouth_patch`.

    Lengths are in three dimensions and over the size of the face, so the head may move and turn.
    """
    size = np.sqrt(points[:, _RIGID].var(axis=1).sum(axis=1))

    def distance(one: int, other: int) -> np.ndarray:
        return np.linalg.norm(points[:, one] - points[:, other], axis=1) / size

    across = unit(points[:, 263] - points[:, 33])
    forward = unit(np.cross(across, points[:, 2] - points[:, 9]))
    corners = (points[:, _CORNERS] - points[:, _MIDDLES]).sum(axis=1) / size[:, None]
    shades = patches / (patches.mean(axis=(1, 2), keepdims=True) + 5)
    inside = np.sort(shades[:, 12:21, 9:23].reshape(len(shades), -1), axis=1)
    columns = [
        distance(13, 14),
        (distance(81, 178) + distance(311, 402)) / 2,
        distance(0, 17),
        distance(61, 291),
        distance(78, 308),
        distance(168, 152),
        distance(2, 13),
        distance(14, 152),
        distance(14, 17),
        np.vecdot(corners, np.cross(forward, across)),
        np.vecdot(corners, forward),
        inside[:, :25].mean(axis=1),
        inside[:, -20:].mean(axis=1),
        shades[:, 14:18, 12:20].mean(axis=(1, 2)),
    ]
    return np.column_stack(columns).astype(np.float32)

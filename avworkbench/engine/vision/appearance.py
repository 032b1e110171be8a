"""What a head looks like, for telling people from each other."""

import cv2
import numpy as np

from avworkbench.engine.vision.landmarks import face_pose
from avworkbench.engine.vision.sampling import Pose, square_patch

FACE_PIXELS = 40
BUST_PIXELS = 20


def embed_face(grey: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Half the face's local contrast, which survives other light, and half a blur of hair,
    clothes and backdrop, which survives a turn of the head."""
    face = face_pose(points)
    patch = square_patch(grey, face.place(Pose(-0.05j, 1)), 1.1, FACE_PIXELS).astype(np.float32)
    detail = cv2.GaussianBlur(patch, (5, 5), 0.8) - cv2.GaussianBlur(patch, (13, 13), 3)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (17, 17), 4))
    bust = square_patch(grey, face.place(Pose(0.4j, 1)), 3, BUST_PIXELS).astype(np.float32)
    parts = detail / (contrast + 1), cv2.GaussianBlur(bust, (3, 3), 0)
    return np.concatenate([_unit(part.ravel() - part.mean()) for part in parts])


def similarity(one: np.ndarray, other: np.ndarray) -> float:
    """Of two embeddings or sums of them: 1 when they are the same, about 0 when unrelated."""
    return float(_unit(one) @ _unit(other))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-6)

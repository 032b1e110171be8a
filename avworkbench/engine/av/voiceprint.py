"""A d-vector (Variani and others, 2014): what a voice sounds like, for telling people apart.

The separator's own speaker embedding keeps only what parts two voices in a mixture, and confuses
many people. This is the lip predictor's network, with weights from `make_weights/voiceprint.py`.
"""

import numpy as np

from avworkbench.engine.av.lip_predictor import forward, stored_weights
from avworkbench.engine.core.vectors import unit

WEIGHTS_FILE = "neural/voiceprint.npz"
FLOOR = 1e-4
"""Of the mean power of all bands."""


def levelled_logs(power: np.ndarray) -> np.ndarray:
    """The network's input. Unlike the lip predictor's, it keeps the colour of the sound."""
    return np.log(power / (power.mean(axis=(-2, -1), keepdims=True) + 1e-20) + FLOOR) / 3 + 1


def frame_vectors(power: np.ndarray) -> np.ndarray:
    """One for each frame of speech in `frame_power`. The direction of their sum is the voice."""
    return forward(stored_weights(WEIGHTS_FILE), levelled_logs(power)[None])[0]


def voiceprint(power: np.ndarray) -> np.ndarray:
    """A unit vector, from the `frame_power` of one person's speech."""
    return unit(frame_vectors(power).sum(axis=0))

"""A d-vector (Variani and others, 2014): what a voice sounds like, for telling people apart.

The separator's own speaker embedding keeps only what parts two voices in a mixture, and confuses
many people. This is the lip predictor's network, with weights from `make_weights/voiceprint.py`.
"""

import numpy as np

from avworkbench.engine.audio.mel import mel_power
from avworkbench.engine.av.lip_predictor import (
    BANDS,
    SPECTRA_PER_FRAME,
    TOP_HZ,
    forward,
    stored_weights,
)
from avworkbench.engine.core.sliced import SlicedArray

WEIGHTS_FILE = "neural/voiceprint.npz"
FLOOR = 1e-4
"""Of the mean power of all bands."""


def frame_power(sound: SlicedArray, rate: int, first: int, stop: int) -> np.ndarray:
    """`(channels, lip frames, SPECTRA_PER_FRAME * BANDS)`."""
    power = mel_power(sound, rate, first, stop, BANDS, TOP_HZ, SPECTRA_PER_FRAME)
    return power.reshape(len(power), stop - first, -1)


def levelled_logs(power: np.ndarray) -> np.ndarray:
    """The network's input. Unlike the lip predictor's, it keeps the colour of the sound."""
    return np.log(power / (power.mean(axis=(-2, -1), keepdims=True) + 1e-20) + FLOOR) / 3 + 1


def frame_vectors(power: np.ndarray) -> np.ndarray:
    """One for each frame of speech in `frame_power`. The direction of their sum is the voice."""
    return forward(stored_weights(WEIGHTS_FILE), levelled_logs(power)[None])[0]


def voiceprint(power: np.ndarray) -> np.ndarray:
    """A unit vector, from the `frame_power` of one person's speech."""
    total = frame_vectors(power).sum(axis=0)
    return total / np.linalg.norm(total)

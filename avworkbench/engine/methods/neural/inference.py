"""Running the network over a recording, window by window, at the recording's own rate."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import soxr

from avworkbench.engine.core.clock import MODEL_RATE
from avworkbench.engine.methods.neural.model import Model
from avworkbench.engine.methods.neural.recording import WINDOW_S, AudioVisual
from avworkbench.engine.vision.lip_motion import LipMotion

OVERLAP_S = 1
STRIDE_S = WINDOW_S - OVERLAP_S
MOST_MAKE_UP = 1.12
"""1 dB. More would mostly raise the residue of a voice that is not a talker's."""


class WindowEstimate(NamedTuple):
    """The network's result for one window."""

    mixture: np.ndarray
    sources: np.ndarray
    """`(talkers, samples)`, at `MODEL_RATE` like the mixture."""
    top_gains: np.ndarray
    peak: float
    """What the sounds were divided by."""
    original: np.ndarray
    """The mixture at the recording's own rate and level."""


def separate_window(
    recording: AudioVisual, model: Model, embeddings: np.ndarray, start_s: int
) -> WindowEstimate:
    sound = recording.sound(start_s)
    peak = float(np.abs(sound).max()) or 1.0
    mixture = soxr.resample(sound / peak, recording.rate, MODEL_RATE)
    lips = recording.motion(start_s)
    # Any further embeddings are unseen voices, which compete for the sound but get no track.
    unseen = [LipMotion(*map(np.zeros_like, lips[0]))] * (len(embeddings) - len(lips))
    motion, seen = map(np.stack, zip(*lips, *unseen, strict=True))
    sources, top_gains = model.separate(mixture, motion, seen, embeddings)
    return WindowEstimate(mixture, sources[: len(lips)], top_gains[: len(lips)], peak, sound)


@dataclass(frozen=True, eq=False)
class Separating:
    """A recording's windows, each of which can be separated without the others."""

    recording: AudioVisual
    model: Model
    embeddings: np.ndarray

    @property
    def talkers(self) -> int:
        return len(self.recording.lips)

    @property
    def windows(self) -> int:
        return len(range(0, max(self.recording.seconds - OVERLAP_S, 1), STRIDE_S))

    def digest(self, index: int) -> bytes:
        """Of all that a block depends on, but for the mixture and the weights."""
        lips = self.recording.motion(self.recording.fitted(index * STRIDE_S))
        parts = np.array(index), self.embeddings, *(part for each in lips for part in each)
        return hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()

    def block(self, index: int) -> np.ndarray:
        """`(samples, talkers)` from `index * STRIDE_S` on, faded so that the blocks add up."""
        recording, rate, start_s = self.recording, self.recording.rate, index * STRIDE_S
        fitted_s = recording.fitted(start_s)
        window = separate_window(recording, self.model, self.embeddings, fitted_s)
        sources = _full_band(window, rate) * _make_up_gain(window)
        sources = sources[(start_s - fitted_s) * rate : len(recording.mixture) - fitted_s * rate]
        # Steep in the middle, since a window is least sure at its ends.
        fade = np.sin(np.linspace(0, np.pi / 2, OVERLAP_S * rate, dtype=np.float32))[:, None] ** 2
        if index:
            sources[: len(fade)] *= fade
        if index + 1 < self.windows:
            sources[-len(fade) :] *= 1 - fade
        return sources


def _make_up_gain(window: WindowEstimate) -> np.float32:
    """In a crowd the network turns every talker down, and leaves a faint copy of them as the rest.

    Two talkers lose little, and what they lose is how their quality is estimated.
    """
    if len(window.sources) < 3:
        return np.float32(1)
    total = window.sources.sum(axis=0)
    return np.clip(total @ window.mixture / (total @ total + 1e-9), 1, MOST_MAKE_UP, dtype="f")


def _full_band(window: WindowEstimate, rate: int) -> np.ndarray:
    """The whole mixture at the gain of the network's top bands, corrected within its band."""

    def stretched(samples: int) -> np.ndarray:
        return cv2.resize(window.top_gains, (samples, len(window.top_gains)))

    correction = window.sources - stretched(len(window.mixture)) * window.mixture
    correction = soxr.resample(window.peak * correction.T, MODEL_RATE, rate)
    return (stretched(len(window.original)) * window.original).T + correction

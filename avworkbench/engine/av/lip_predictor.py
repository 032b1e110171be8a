"""A small convolutional network that predicts, from sound alone, how the talker's lips move.

It also says whether two people speak at once. It runs in numpy, because importing JAX stalls the
window. `resources/make_weights/synchrony.py` trains it, through these same functions.
"""

from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.audio.mel import mel_power
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.progress import SILENT, Progress
from avworkbench.resources import resource

WEIGHTS_FILE = "neural/synchrony.npz"
BANDS = 80
TOP_HZ = 7600.0
SPECTRA_PER_FRAME = 2
LEVEL_FRAMES = LIP_FRAMES_PER_S
"""Each band is divided by its mean power this far either way, which removes level and colour."""
FLOOR = 1e-5
"""Of the mean power of all bands."""
DILATIONS = (1, 1, 2, 4, 1, 2)
CONTEXT_FRAMES = LEVEL_FRAMES + sum(DILATIONS)
"""A frame's prediction depends on the sound this far either way."""
BLOCK_FRAMES = 500


class Prediction(NamedTuple):
    motion: np.ndarray
    """`(channels, frames, FEATURES)`, in the units of `lip_motion`."""
    overlap: np.ndarray
    """`(channels, frames)`: the log odds that two people speak at once."""


def predict(
    sound: SlicedArray, rate: int, first: int, stop: int, progress: Progress = SILENT
) -> Prediction:
    """Lip frames `first` up to `stop` of each channel. Outside the sound there is silence.

    The values are the same however a span is split.
    """
    outputs = np.empty((sound.shape[1], stop - first, FEATURES + 1), np.float32)
    for low, high in spans(stop - first, BLOCK_FRAMES):
        progress(low / (stop - first))
        inputs = log_mel(sound, rate, first + low - CONTEXT_FRAMES, first + high + CONTEXT_FRAMES)
        padded = forward(stored_weights(WEIGHTS_FILE), inputs)
        outputs[:, low:high] = padded[:, CONTEXT_FRAMES:-CONTEXT_FRAMES]
    return Prediction(outputs[..., :FEATURES], outputs[..., FEATURES])


def frame_power(sound: SlicedArray, rate: int, first: int, stop: int) -> np.ndarray:
    """`(channels, frames, SPECTRA_PER_FRAME * BANDS)`."""
    power = mel_power(sound, rate, first, stop, BANDS, TOP_HZ, SPECTRA_PER_FRAME)
    return power.reshape(len(power), stop - first, SPECTRA_PER_FRAME * BANDS)


def log_mel(sound: SlicedArray, rate: int, first: int, stop: int) -> np.ndarray:
    """`(channels, frames, SPECTRA_PER_FRAME * BANDS)`: the network's input."""
    power = frame_power(sound, rate, first, stop)
    power = power.reshape(len(power), stop - first, SPECTRA_PER_FRAME, BANDS)
    mean = power.mean(axis=2, keepdims=True)
    usual = uniform_filter1d(mean, 2 * LEVEL_FRAMES + 1, axis=1, mode="constant")
    # A running sum leaves a trace of its rounding in digital silence.
    usual = np.maximum(usual, 0)
    floor = FLOOR * usual.mean(axis=3, keepdims=True) + np.float32(1e-12)
    logs = np.log((power + floor) / (usual + floor))
    return logs.reshape(len(power), stop - first, -1) / 3


def forward(weights: Mapping[str, Any], inputs: Any, xp: ModuleType = np) -> Any:
    """`(batch, frames, outputs)`, with numpy or `jax.numpy` as `xp`."""

    def dense(name: str, x: Any) -> Any:
        return x @ weights[name] + weights[f"{name}_bias"]

    def normalised(x: Any) -> Any:
        return x / xp.sqrt(xp.mean(x * x, axis=-1, keepdims=True) + 1e-4)

    x, frames = dense("input", inputs), inputs.shape[1]
    for layer, dilation in enumerate(DILATIONS):
        padded = xp.pad(normalised(x), ((0, 0), (dilation, dilation), (0, 0)))
        taps = [padded[:, tap * dilation : tap * dilation + frames] for tap in range(3)]
        hidden = xp.maximum(dense(f"conv{layer}", xp.concatenate(taps, axis=-1)), 0)
        x = x + dense(f"mix{layer}", hidden)
    return dense("output", normalised(x))


@cache
def stored_weights(name: str) -> dict[str, np.ndarray]:
    with np.load(resource(name)) as stored:
        return {part: values.astype(np.float32) for part, values in stored.items()}

"""Running the network over a recording, window by window, at the recording's own rate."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import soxr
from jax import Array

from avworkbench.engine.core.clock import MODEL_RATE
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.neural.network import NetworkInput, Separator
from avworkbench.engine.methods.neural.recording import WINDOW_S, AudioVisual
from avworkbench.progress import SILENT, Progress

OVERLAP_S = 1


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
    recording: AudioVisual, network: Separator, embeddings: np.ndarray, start_s: int
) -> WindowEstimate:
    sound = recording.sound(start_s)
    peak = float(np.abs(sound).max()) or 1.0
    mixture = soxr.resample(sound / peak, recording.rate, MODEL_RATE)
    motion, seen = map(np.stack, zip(*recording.motion(start_s), strict=True))
    sources, top_gains = jax.device_get(_forward(network, mixture, motion, seen, embeddings))
    return WindowEstimate(mixture, sources, top_gains, peak, sound)


def separate(
    recording: AudioVisual, network: Separator, embeddings: np.ndarray, progress: Progress = SILENT
) -> SlicedArray:
    """`(samples, talkers)`. Unseen voices and noise are left for the rest."""
    rate, samples = recording.rate, len(recording.mixture)
    starts_s = range(0, max(recording.seconds - OVERLAP_S, 1), WINDOW_S - OVERLAP_S)
    # Steep in the middle, since a window is least sure at its ends.
    fade = np.sin(np.linspace(0, np.pi / 2, OVERLAP_S * rate, dtype=np.float32))[:, None] ** 2

    def block(start_s: int) -> np.ndarray:
        fitted_s = recording.fitted(start_s)
        sources = _full_band(separate_window(recording, network, embeddings, fitted_s), rate)
        return sources[(start_s - fitted_s) * rate : samples - fitted_s * rate]

    def joined() -> Iterator[np.ndarray]:
        overhang = None
        for index, sources in enumerate(recording.map_blocks(block, starts_s), 1):
            progress(index / len(starts_s))
            if overhang is not None:
                sources[: len(fade)] = overhang + fade * (sources[: len(fade)] - overhang)
            overhang = sources[-len(fade) :]
            yield sources if index == len(starts_s) else sources[: -len(fade)]

    return recording.keep(joined())


def _full_band(window: WindowEstimate, rate: int) -> np.ndarray:
    """The whole mixture at the gain of the network's top bands, corrected within its band."""

    def stretched(samples: int) -> np.ndarray:
        return cv2.resize(window.top_gains, (samples, len(window.top_gains)))

    correction = window.sources - stretched(len(window.mixture)) * window.mixture
    correction = soxr.resample(window.peak * correction.T, MODEL_RATE, rate)
    return (stretched(len(window.original)) * window.original).T + correction


@jax.jit
def _forward(
    network: Separator, sound: Array, motion: Array, seen: Array, embeddings: Array
) -> tuple[Array, Array]:
    talkers = len(embeddings)
    inputs = NetworkInput(jnp.tile(sound, (talkers, 1)), motion, seen, 1 - jnp.eye(talkers))
    output = network(inputs, embeddings)[-1]
    return output.sound, output.top_gain

"""The noise floor, from the lowest values of a power that is measured over time."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import percentile_filter

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.core.sliced import SlicedArray, even_spans
from avworkbench.progress import Progress

NOISE_PERCENTILE = 5
NOISE_MARGIN = 2.5
"""The floor is a low percentile, and noise itself reaches about this many times it."""
GAP_RANGE = 1.5
"""Over a wide band, noise alone stays within this factor of the floor."""
STEADY_S = 20
"""Steady noise is taken to keep its spectrum for up to this long."""


def noise_floor(power: np.ndarray, frames: int | None = None) -> np.ndarray:
    """For `(frames, ...)` of power: over all the frames, or over that many around each."""
    if frames is None:
        return np.percentile(power, NOISE_PERCENTILE, axis=0, method="lower")
    return np.apply_along_axis(percentile_filter, 0, power, NOISE_PERCENTILE, frames)


def in_gaps(power: np.ndarray) -> np.ndarray:
    """Where a wide band's `(frames, ...)` power is that of the noise alone. It is somewhere."""
    return power <= GAP_RANGE * noise_floor(power)


def steady_noise(sound: SlicedArray, rate: int, progress: Progress) -> Iterator[np.ndarray]:
    """Blocks of what spectral subtraction (Boll, 1979) would take from `(samples, 1)` of sound."""
    stft, length = Stft(round(rate * 0.016)), max(len(sound), 1)
    for start, stop in even_spans(length, STEADY_S * rate):
        progress(start / length)
        spectra = stft.analyse(sound, *stft.frames_touching(start, stop))
        power = np.abs(spectra) ** 2 + np.float32(1e-20)
        noise = NOISE_MARGIN * power[in_gaps(power.sum(axis=(1, 2)))].mean(axis=0)
        yield stft.synthesise(spectra * np.sqrt(noise / np.maximum(power, noise)), start, stop)

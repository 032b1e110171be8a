"""A span of the mixture step by step: where there is speech, and how its spectrum moves."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, percentile_filter

from avworkbench.engine.audio.mel import Filterbank
from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.core.sliced import SlicedArray, read_padded, spans

RATE = 8000
STFT = Stft(RATE // STEPS_PER_S, overlap=2)
BANDS = Filterbank(channels=10, top_hz=RATE / 2, bottom_hz=150.0)
BLOCK_STEPS = 500

BELOW_NEARBY_DB = 30.0
BELOW_LOUDEST_DB = 40.0
NEARBY_STEPS = 2 * STEPS_PER_S
NOISE_STEPS = 10 * STEPS_PER_S
NOISE_MARGIN = 2.5
"""A band holds speech when its power is this many times its noise."""
SPEECH_OVER_NOISE = 0.5
TREND_STEPS = 4


@dataclass(frozen=True, eq=False)
class Heard:
    sound: np.ndarray
    """`(samples,)` at `RATE`, with a peak of 1 unless it is silent."""
    power: np.ndarray
    """`(steps,)`."""
    speech: np.ndarray
    """`(steps,)` bool."""
    modulation: np.ndarray
    """`(steps, bands)`: the syllable-rate movement of the log spectrum, partly whitened."""


def hear(mixture: SlicedArray, rate: int, first: int, last: int) -> Heard:
    """Steps `first` up to `last` of the `(samples, 1)` mixture."""
    stream = soxr.ResampleStream(rate, RATE, 1)
    start, stop = round(first * rate / STEPS_PER_S), round(last * rate / STEPS_PER_S)
    sound = np.concatenate(
        [
            stream.resample_chunk(
                read_padded(mixture, start + low, start + high)[:, 0].astype(np.float32),
                last=start + high == stop,
            )
            for low, high in spans(stop - start, 10 * rate)
        ]
    )
    sound /= np.abs(sound).max(initial=1e-20)
    weights = BANDS.weights(STFT.frequencies_hz(RATE))
    bands = np.concatenate(
        [
            np.abs(STFT.analyse(sound[:, None], *block)[..., 0]) ** 2 @ weights
            for block in spans(last - first, BLOCK_STEPS)
        ]
    )
    noise = np.stack([percentile_filter(band, 5, NOISE_STEPS) for band in bands.T], axis=1)
    power = np.maximum(bands - NOISE_MARGIN * noise, 0).sum(axis=1)
    least = np.maximum(
        maximum_filter1d(power, NEARBY_STEPS) * 10 ** (-BELOW_NEARBY_DB / 10),
        np.percentile(power, 98) * 10 ** (-BELOW_LOUDEST_DB / 10),
    )
    speech = power > np.maximum(least, SPEECH_OVER_NOISE * noise.sum(axis=1))
    return Heard(sound, bands.sum(axis=1), speech, _modulation(bands, speech))


def _modulation(bands: np.ndarray, speech: np.ndarray) -> np.ndarray:
    logs = np.log(bands + 1e-3 * bands.mean(axis=0) + 1e-12)
    moving = logs - gaussian_filter1d(logs, TREND_STEPS, axis=0)
    variances, directions = np.linalg.eigh(moving[speech].T @ moving[speech] / (speech.sum() + 1))
    return moving @ directions / np.sqrt(variances + 0.1 * variances.mean() + 1e-6)

"""Sound as a series that follows syllables, and how well two such series agree."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d

from avworkbench.engine.audio.mel import Filterbank
from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.progress import Progress

BANDS = Filterbank(channels=10, top_hz=4000.0)
"""Every rate from 8 kHz up has them all."""
FLOOR_SHARE = 0.03
"""Of a band's usual power. Detail below it differs from one microphone to the next."""
USUAL_STEPS = 50
QUIETEST_SHARE = 0.01
SLOW_STEPS = 4.0
BLOCK_STEPS = 256
PEAK_STEPS = 3
BRIEF_STEPS = 5 * STEPS_PER_S
"""Agreement over less than this is played down: any two phrases can be alike."""


def step_edges_s(start_s: float, steps: int) -> np.ndarray:
    return start_s + np.arange(steps + 1) / STEPS_PER_S


def sound_rhythm(
    sound: SlicedArray, rate: int, start_s: float, steps: int, progress: Progress
) -> np.ndarray:
    """`(steps, bands)`: the change of level over each step."""
    stft = Stft(hop=rate // STEPS_PER_S // 2, overlap=2)
    weights = BANDS.weights(stft.frequencies_hz(rate))
    weights = weights[: np.flatnonzero(weights.any(axis=1))[-1] + 1]
    edges = np.round(step_edges_s(start_s, steps) * rate).astype(int)
    power = np.empty((len(edges), BANDS.channels))
    for start, stop in spans(len(edges), BLOCK_STEPS):
        progress(start / len(edges))
        spectra = stft.analyse_at(sound, edges[start:stop])[:, : len(weights), 0]
        power[start:stop] = np.abs(spectra).astype(np.float64) ** 2 @ weights
    usual = gaussian_filter1d(power, USUAL_STEPS, axis=0, truncate=2)
    # Unbounded, the end of a digital silence would outweigh every syllable.
    floor = FLOOR_SHARE * np.maximum(usual, QUIETEST_SHARE * power.mean(axis=0))
    return syllabic(np.diff(np.log(power + floor + 1e-14), axis=0))


def syllabic(changes: np.ndarray) -> np.ndarray:
    """Without the slow rise and fall of whole phrases, in which any two talkers are alike."""
    return (changes - gaussian_filter1d(changes, SLOW_STEPS, axis=0)).astype(np.float32)


def correlate(heard: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The sum of `heard[step + lag] * other[step]` over steps and columns, at each of `lags`."""
    count = len(heard) + len(other) - 1
    size = scipy.fft.next_fast_len(count, real=True)
    spectrum = sum(
        scipy.fft.rfft(first.astype(np.float64), size)
        * scipy.fft.rfft(second[::-1].astype(np.float64), size)
        for first, second in zip(heard.T, other.T, strict=True)
    )
    return scipy.fft.irfft(spectrum, size)[:count]


def lags(heard: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.arange(1 - len(other), len(heard))


def agreement(heard: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`correlate` in standard deviations of chance, so that no overlap gains by being long."""
    sums = correlate(heard, other)
    energies = (np.sum(series**2, axis=1, keepdims=True) for series in (heard, other))
    variances = np.maximum(correlate(*energies), 0)
    # Neighbouring steps and columns are not independent; the wrong lags show by how much.
    wrong = np.abs(np.arange(len(sums)) - sums.argmax()) > PEAK_STEPS
    variances *= np.sum(sums[wrong] ** 2) / (variances[wrong].sum() + 1e-20)
    least = variances.max() * BRIEF_STEPS / min(len(heard), len(other))
    return sums / np.sqrt(np.maximum(variances, least) + 1e-20)

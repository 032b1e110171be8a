"""The offset between two recordings of one event: roughly by onsets, then exactly by GCC-PHAT."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from avworkbench.engine.audio.correlation import cross_correlation, lags, shared_energy
from avworkbench.engine.av.sync.gcc_phat import SEARCH_S, sharpest_lag, whitened_spectrum
from avworkbench.engine.av.sync.onset_envelope import onset_envelope
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.progress import Progress

LONGEST_SEARCH_S = 70 * 60
"""Two sounds that start within an hour of each other have met by then."""
BRIEF_FRAMES = 5 * LIP_FRAMES_PER_S
"""Agreement over less than this is played down: any two phrases can be alike."""
CANDIDATES = 3
PROBE_S = 10
SAME_WAVE_FROM = 6.0


def offset_by_sound(
    recording: SlicedArray, rate: int, own_sound: SlicedArray, own_rate: int, progress: Progress
) -> float | None:
    """The seconds by which a video with `own_sound` must be shown later, to the millisecond.

    None unless both hold the same wave.
    """
    frames = [
        min(len(sound) * LIP_FRAMES_PER_S // its_rate, LONGEST_SEARCH_S * LIP_FRAMES_PER_S)
        for sound, its_rate in ((recording, rate), (own_sound, own_rate))
    ]
    if min(frames) < LIP_FRAMES_PER_S:
        return None
    recorded = onset_envelope(recording, rate, frames[0], progress.part(0, 0.45))
    own = onset_envelope(own_sound, own_rate, frames[1], progress.part(0.45, 0.9))
    for lag in _candidate_lags(recorded, own):
        progress(0.9)
        start_s, seconds = _best_probe(recorded, own, lag)
        rest_s, height = sharpest_lag(
            whitened_spectrum(recording, rate, start_s + lag / LIP_FRAMES_PER_S, seconds),
            whitened_spectrum(own_sound, own_rate, start_s, seconds),
            seconds,
        )
        if height >= SAME_WAVE_FROM:
            return round(1000 * (lag / LIP_FRAMES_PER_S + rest_s)) / 1000
    return None


def _candidate_lags(recorded: np.ndarray, own: np.ndarray) -> list[int]:
    """The highest peaks, in deviations of chance, so that no overlap gains by being long."""
    variances = shared_energy(recorded, own)
    least = variances.max() * BRIEF_FRAMES / min(len(recorded), len(own))
    scores = cross_correlation(recorded, own) / np.sqrt(np.maximum(variances, least) + 1e-20)
    apart = round(2 * SEARCH_S * LIP_FRAMES_PER_S)
    peaks = np.flatnonzero(scores == maximum_filter1d(scores, apart))
    return lags(recorded, own)[peaks[np.argsort(-scores[peaks])[:CANDIDATES]]].tolist()


def _best_probe(recorded: np.ndarray, own: np.ndarray, lag: int) -> tuple[float, int]:
    """The start, on the video's clock, and length of the segment that agrees best at this lag."""
    first, last = max(-lag, 0), min(len(own), len(recorded) - lag)
    seconds = int(np.clip((last - first) // LIP_FRAMES_PER_S, 1, PROBE_S))
    totals = np.cumsum(np.sum(recorded[first + lag : last + lag] * own[first:last], axis=1))
    totals, size = np.append(0, totals), min(seconds * LIP_FRAMES_PER_S, last - first)
    return (first + int(np.argmax(totals[size:] - totals[:-size]))) / LIP_FRAMES_PER_S, seconds

"""By how many seconds must the picture be shown later, to line up with the recording?"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.av.sync.evidence import clear_offset, lip_evidence
from avworkbench.engine.av.sync.gcc_phat import SEARCH_S, phases, sharpest_lag
from avworkbench.engine.av.sync.onset_envelope import agreement, lags, sound_rhythm
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

LONGEST_LISTEN_S = 70 * 60
"""Two sounds that start within an hour of each other have met by then."""
CANDIDATES = 3
PROBE_S = 10
SAME_WAVE_FROM = 6.0


def offset_by_sound(
    recording: SlicedArray, rate: int, own_sound: SlicedArray, own_rate: int, progress: Progress
) -> float | None:
    """From the video's own sound, to the millisecond. None unless both hold the same wave."""
    steps = [
        min(len(sound) * STEPS_PER_S // its_rate, LONGEST_LISTEN_S * STEPS_PER_S)
        for sound, its_rate in ((recording, rate), (own_sound, own_rate))
    ]
    if min(steps) < STEPS_PER_S:
        return None
    heard = sound_rhythm(recording, rate, 0, steps[0], progress.part(0, 0.45))
    own = sound_rhythm(own_sound, own_rate, 0, steps[1], progress.part(0.45, 0.9))
    scores = agreement(heard, own)
    peaks = np.flatnonzero(scores == maximum_filter1d(scores, round(2 * SEARCH_S * STEPS_PER_S)))
    for lag in lags(heard, own)[peaks[np.argsort(-scores[peaks])[:CANDIDATES]]].tolist():
        progress(0.9)
        start_s, seconds = _best_probe(heard, own, lag)
        rest_s, height = sharpest_lag(
            phases(recording, rate, start_s + lag / STEPS_PER_S, seconds),
            phases(own_sound, own_rate, start_s, seconds),
            seconds,
        )
        if height >= SAME_WAVE_FROM:
            return round(1000 * (lag / STEPS_PER_S + rest_s)) / 1000
    return None


def offset_by_lips(
    recording: SlicedArray, rate: int, lips: Sequence[Lips], reach_s: float, progress: Progress
) -> float | None:
    """From the mouths of one video, at most `reach_s` either way. None unless it is clear.

    It is exactly 0.0 where they are clearly in step, to within what talkers differ by.
    """
    return clear_offset(*lip_evidence(recording, rate, lips, reach_s, progress))


def _best_probe(heard: np.ndarray, own: np.ndarray, lag: int) -> tuple[float, int]:
    """The start, on the video's clock, and length of the stretch that agrees best at this lag."""
    first, last = max(-lag, 0), min(len(own), len(heard) - lag)
    seconds = int(np.clip((last - first) // STEPS_PER_S, 1, PROBE_S))
    totals = np.cumsum(np.sum(heard[first + lag : last + lag] * own[first:last], axis=1))
    totals, size = np.append(0, totals), min(seconds * STEPS_PER_S, last - first)
    return (first + int(np.argmax(totals[size:] - totals[:-size]))) / STEPS_PER_S, seconds

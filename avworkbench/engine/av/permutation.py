"""Which separated voice belongs to which face."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.sync.mouths import expected_rhythm
from avworkbench.engine.av.sync.onset_envelope import sound_rhythm
from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity
from avworkbench.progress import SILENT

RANGE_EDGES_HZ = (100, 300, 800, 1600, 4000)
RANGE_WEIGHTS = (0.3, 1.0, 1.5, 1.5)
"""The lowest harmonics are the loudest, but follow the mouth least."""
OPENING_WEIGHT = 1.4
"""Beside the motion, as a sign of loudness."""
LIPS_LEAD_TICKS = 2
RHYTHM_WEIGHT = 2.0


def lips_loudness(motion: np.ndarray, opening: np.ndarray | float) -> np.ndarray:
    """How loud lips look, up to a scale and an offset. `motion` is a multiple of its threshold."""
    return np.sqrt(np.clip(motion, 0, 4)) + OPENING_WEIGHT * opening


def voice_loudness(sound: np.ndarray, rate: int, centres: np.ndarray) -> np.ndarray:
    """`(centres, columns)`: how loud each column is over the 40 ms around those samples."""
    stft = Stft(rate // STEPS_PER_S // 2, overlap=2)
    edges = np.searchsorted(stft.frequencies_hz(rate), RANGE_EDGES_HZ)
    ranges = np.split(stft.analyse_at(sound, centres), edges, axis=1)[1:-1]
    levels = [np.sqrt(np.linalg.norm(each.astype(np.complex128), axis=1)) for each in ranges]
    return np.tensordot(RANGE_WEIGHTS, levels, 1)


def face_order(
    inputs: MultichannelInput, spans: Sequence[tuple[int, int]], voices: np.ndarray
) -> np.ndarray:
    """For each talker, their column of `voices`: the scene's `spans` of samples, end to end.

    Voices that the lips have shaped would agree with them in any order, so these must be blind.
    """
    rate, runs = inputs.rate, _merged(spans)
    pieces = np.split(voices, np.cumsum([stop - start for start, stop in runs])[:-1])
    looks, loudness, expected, rhythms = [], [], [], []
    for (start, _), piece in zip(runs, pieces, strict=True):
        steps = len(piece) * STEPS_PER_S // rate + 1
        looks.append(
            [_looks(each, start * TICKS_PER_S // rate, steps) for each in inputs.activities]
        )
        loudness.append(voice_loudness(piece, rate, np.arange(steps) * rate // STEPS_PER_S).T)
        if inputs.lips:
            expected.append([expected_rhythm(lips, start / rate, steps) for lips in inputs.lips])
            rhythms.append([sound_rhythm(own[:, None], rate, 0, steps, SILENT) for own in piece.T])
    # Loudness tells apart talkers who take turns, and the rhythm of syllables those in step.
    agreement = _correlations(_centred(np.hstack(looks)), _centred(np.hstack(loudness)))
    if inputs.lips:
        agreement += RHYTHM_WEIGHT * _correlations(np.hstack(expected), np.hstack(rhythms))
    # Where no face is seen, the order stays as it is.
    return linear_sum_assignment(agreement + 1e-9 * np.eye(voices.shape[1]), maximize=True)[1]


def _merged(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Spans that touch become one."""
    starts, stops = map(set, zip(*spans, strict=True))
    return list(zip(sorted(starts - stops), sorted(stops - starts), strict=True))


def _looks(activity: Activity, tick: int, steps: int) -> np.ndarray:
    """`lips_loudness` for the sound from `tick` on, and NaN where the face is unseen."""
    first, stride = tick - LIPS_LEAD_TICKS, TICKS_PER_S // STEPS_PER_S
    motion, opening, seen = (
        read_padded(values, first, first + steps * stride)[::stride]
        for values in (activity.motion, activity.opening, activity.seen)
    )
    looks = lips_loudness(motion / (activity.moving_share + 1e-9), opening)
    return np.where(seen, looks, np.nan)


def _centred(rows: np.ndarray) -> np.ndarray:
    """Less each row's mean, with 0 for NaN."""
    count = np.maximum(np.isfinite(rows).sum(axis=1, keepdims=True), 1)
    return np.nan_to_num(rows - np.nansum(rows, axis=1, keepdims=True) / count)


def _correlations(seen: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """`(faces, voices)`. A face or voice that varies far less than the others has little say."""

    def unit(series: np.ndarray) -> np.ndarray:
        rows = series.reshape(len(series), -1).astype(float)
        energy = np.sum(rows**2, axis=1, keepdims=True)
        return rows / np.sqrt(energy + 0.2 * energy.mean() + 1e-12)

    return unit(seen) @ unit(heard).T

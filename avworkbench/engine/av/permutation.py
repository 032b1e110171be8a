"""Which separated voice belongs to which face."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import linear_sum_assignment

from avworkbench.engine.audio.mel import mel_power
from avworkbench.engine.audio.vad import BANDS, TOP_HZ
from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.synchrony import best_match, predict_lips
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity
from avworkbench.engine.vision.lip_motion import LipMotion, lip_motion

SYLLABLE_FRAMES = 2
LEAK_SHARE = 0.1
"""Of an output's mean power. What is much fainter is likely to be another talker's leak."""
ACTIVITY_WEIGHT = 0.05
"""Log odds a frame, for a `loudness_cue` that follows the loudness exactly."""


def face_order(
    inputs: MultichannelInput, spans: Sequence[tuple[int, int]], voices: np.ndarray
) -> np.ndarray:
    """For each talker, their column of `voices`: the input's `spans` of samples, end to end.

    Voices that the lips have shaped would agree with them in any order, so these must be blind.
    """
    starts = np.array([start for start, _ in spans]) * LIP_FRAMES_PER_S // inputs.rate
    ends = np.cumsum([stop - start for start, stop in spans]) * LIP_FRAMES_PER_S // inputs.rate
    frames = list(zip(starts.tolist(), (starts + np.diff(ends, prepend=0)).tolist(), strict=True))
    motions = [
        LipMotion(*map(np.concatenate, zip(*(lip_motion(lips, *f) for f in frames), strict=True)))
        for lips in inputs.lips
    ]
    cues = [np.concatenate([_activity_cue(each, *f) for f in frames]) for each in inputs.activities]
    return best_order(pair_log_odds(voices, inputs.rate, motions, np.array(cues)))


def loudness_cue(motion: np.ndarray, opening: np.ndarray | float) -> np.ndarray:
    """How loud `Activity` looks, up to a scale. `motion` is a multiple of its threshold."""
    return np.sqrt(np.clip(motion, 0, 4)) + opening


def best_order(log_odds: np.ndarray, margin: float = 1e-9) -> np.ndarray:
    """For each face, its voice. A voice leaves its place only for a gain of `margin`."""
    return linear_sum_assignment(log_odds + margin * np.eye(len(log_odds)), maximize=True)[1]


def pair_log_odds(
    voices: np.ndarray, rate: int, motions: Sequence[LipMotion], cues: np.ndarray
) -> np.ndarray:
    """`(faces, voices)`, for `(samples, voices)` that start with the faces' first lip frame.

    `cues` is each face's `loudness_cue` at each frame, or NaN where unseen. It counts for little,
    but decides for a stream that brings the paper's lip activity and no `motions`.
    """
    frames = cues.shape[1]
    if not frames:
        return np.zeros((len(cues), voices.shape[1]))
    power = mel_power(voices, rate, 0, frames, BANDS, TOP_HZ)[..., 1:].sum(axis=2, dtype=float)
    power /= power.mean(axis=1, keepdims=True) + 1e-300
    log_odds = ACTIVITY_WEIGHT * _standardised(cues) @ _standardised(power**0.25).T
    if motions:
        nearby = gaussian_filter1d(power, SYLLABLE_FRAMES, axis=1)[..., None]
        predicted = predict_lips(voices, rate, 0, frames) * np.sqrt(nearby / (nearby + LEAK_SHARE))
        log_odds += [[best_match(own, lips).log_odds for own in predicted] for lips in motions]
    return log_odds


def _activity_cue(activity: Activity, first: int, stop: int) -> np.ndarray:
    stride = TICKS_PER_S // LIP_FRAMES_PER_S
    motion, opening, seen = (
        read_padded(each, first * stride, stop * stride)[::stride]
        for each in (activity.motion, activity.opening, activity.seen)
    )
    return np.where(seen, loudness_cue(motion / (activity.moving_share + 1e-9), opening), np.nan)


def _standardised(rows: np.ndarray) -> np.ndarray:
    """With 0 for NaN. All share one scale, so a row that hardly varies has little say."""
    count = np.maximum(np.isfinite(rows).sum(axis=1, keepdims=True), 1)
    centred = np.nan_to_num(rows - np.nansum(rows, axis=1, keepdims=True) / count)
    return centred / (centred.std() + 0.05)

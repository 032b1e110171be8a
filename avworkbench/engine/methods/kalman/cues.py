"""What the demixers take from the lips: each source's state, and how loud it looks."""

from typing import NamedTuple

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.permutation import loudness_cue
from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.vision.activity import TICKS_PER_S

ACTIVITY_GRADES = (0.5, 1.0, 2.0)
OPENING_GRADES = (-0.2, 0.7)
UNSEEN = (len(ACTIVITY_GRADES) + 1) * (len(OPENING_GRADES) + 1)
LIP_STATES = UNSEEN + 1
FIRST_ACTIVE = (ACTIVITY_GRADES.index(1.0) + 1) * (len(OPENING_GRADES) + 1)
"""Lips in a state from this one up are active, or unseen."""


class Cues(NamedTuple):
    """Both are `(ticks or samples, talkers)`."""

    states: np.ndarray
    loudness: np.ndarray
    """`loudness_cue`, or NaN where the face is unseen."""

    def at_audio_rate(self, rate: int, start: int, stop: int) -> "Cues":
        """Cues for each tick, raised to samples `start` to `stop`."""
        first, last = start * TICKS_PER_S // rate, (stop - 1) * TICKS_PER_S // rate + 1
        bounds = np.clip(-(-np.arange(first, last + 1) * rate // TICKS_PER_S), start, stop)
        return Cues(*(np.repeat(values[first:last], np.diff(bounds), axis=0) for values in self))


def lip_cues(activity: np.ndarray, opening: np.ndarray | float, seen: np.ndarray | bool) -> Cues:
    """`activity` is the lips' motion as a multiple of its threshold, or just true and false."""
    grade = np.digitize(activity, ACTIVITY_GRADES) * (len(OPENING_GRADES) + 1)
    states = np.where(seen, grade + np.digitize(opening, OPENING_GRADES), UNSEEN)
    loudness = np.where(seen, loudness_cue(activity, opening), np.nan)
    return Cues(states.astype(np.int8), loudness.astype(np.float32))


def input_cues(
    inputs: MultichannelInput, motion_lag_s: float = 0, opening_lag_s: float = 0
) -> Cues:
    """For each tick of the scene. Outside an activity, the face is unseen."""
    ticks = len(inputs.mixture) * TICKS_PER_S // inputs.rate + 1

    def late(values: np.ndarray, lag_s: float) -> np.ndarray:
        lag = round(lag_s * TICKS_PER_S)
        return read_padded(values, -lag, ticks - lag)

    per_talker = [
        lip_cues(
            late(each.motion, motion_lag_s) / np.float32(each.moving_share + 1e-9),
            late(each.opening, opening_lag_s),
            late(each.seen, motion_lag_s),
        )
        for each in inputs.activities
    ]
    return Cues(*(np.stack(values, axis=1) for values in zip(*per_talker, strict=True)))

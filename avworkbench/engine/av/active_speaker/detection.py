"""Who speaks in each lip frame?

The states are each talker alone, an unseen voice alone, and every pair of those. A state is likely
where its talkers' lips move, where they match the sound, and where the sound holds as many voices.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from avworkbench.engine.audio.vad import VoiceActivity, detect_speech
from avworkbench.engine.av.active_speaker.hmm import state_probabilities
from avworkbench.engine.av.lip_predictor import Prediction, predict
from avworkbench.engine.av.synchrony import STILL_LEVEL, best_match, frame_log_odds, motion_level
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray, even_spans
from avworkbench.engine.vision.lip_motion import LipMotion, lip_motion
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

BLOCK_FRAMES = 240 * LIP_FRAMES_PER_S
"""At most. Judging a block at a time bounds memory, and follows changes of scene."""
SYLLABLE_FRAMES = 3
CORRELATION_ALONE = 0.35
CORRELATION_IN_OVERLAP = 0.23

# Log odds a frame. They are small because neighbouring frames say much the same.
STILL = -0.4
MOVING = 0.05
"""Listeners move their lips too."""
OVERLAP_WEIGHT = 0.15
OVERLAP_BIAS = 0.9
"""Offsets the predictor's own prior, which is that overlaps are rare."""

PRIOR_ROUNDS = 3
PRIOR_FRAMES = 25
"""Each state's share of the speech is learned from the block, starting from this many frames."""


class Speakers(NamedTuple):
    """All but `voice` are `(frames, talkers)`, from 0 to 1."""

    voice: VoiceActivity
    alone: np.ndarray
    """The probability that this talker and no other speaks. It is 0 in pauses."""
    speaking: np.ndarray
    """The same, with or without another."""
    moving: np.ndarray
    """Whether the lips move, or NaN where they are unseen."""


def detect_speakers(
    mixture: SlicedArray, rate: int, lips: Sequence[Lips], progress: Progress
) -> Speakers:
    """For every lip frame of the `(samples, 1)` mixture."""
    frames = len(mixture) * LIP_FRAMES_PER_S // rate + 1
    voice = VoiceActivity(np.zeros(frames, bool), np.zeros(frames, np.float32))
    alone, speaking, moving = np.zeros((3, frames, len(lips)), np.float32)
    for first, stop in even_spans(frames, BLOCK_FRAMES):
        block, report = slice(first, stop), progress.part(first / frames, stop / frames)
        prediction = predict(mixture, rate, first, stop, report)
        voice.speech[block], voice.power[block] = detect_speech(mixture, rate, first, stop)
        motions = [lip_motion(each, first, stop) for each in lips]
        for talker, motion in enumerate(motions):
            moving[block, talker] = _moving(motion)
        spoken = np.flatnonzero(voice.speech[block])
        if len(spoken):
            alone[first + spoken], speaking[first + spoken] = _who_speaks(
                prediction, motions, moving[block], spoken
            )
    progress(1.0)
    return Speakers(voice, alone, speaking, moving)


def _moving(lips: LipMotion) -> np.ndarray:
    level = motion_level(*lips, SYLLABLE_FRAMES)
    return np.where(lips.seen, expit(5 * np.log(level / STILL_LEVEL + 1e-6)), np.nan)


def _who_speaks(
    prediction: Prediction, motions: Sequence[LipMotion], moving: np.ndarray, spoken: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`Speakers.alone` and `.speaking`, at the `spoken` frames."""
    talkers, predicted = len(motions), prediction.motion[0]
    single = np.eye(talkers + 1)
    members = np.vstack([single, *map(sum, combinations(single, 2))])
    overlaps, members = members.sum(axis=1) > 1, members[:, :talkers]

    evidence = OVERLAP_WEIGHT * np.outer(prediction.overlap[0] + OVERLAP_BIAS, overlaps)
    for lips, moves, member in zip(motions, moving.T, members.T, strict=True):
        lag_s, _, log_odds = best_match(predicted, lips)
        # Lips that never match the sound, as under a voice-over, gain nothing by moving.
        for_moving = MOVING * expit(log_odds)
        evidence += np.outer(np.nan_to_num(STILL + (for_moving - STILL) * moves), member)
        for correlation, kind in (CORRELATION_ALONE, ~overlaps), (CORRELATION_IN_OVERLAP, overlaps):
            evidence += np.outer(frame_log_odds(predicted, lips, lag_s, correlation), member * kind)

    counts = np.zeros(len(members))
    for _ in range(PRIOR_ROUNDS):
        prior = counts + PRIOR_FRAMES
        belief = state_probabilities(evidence[spoken], spoken, prior / prior.sum())
        counts = belief.sum(axis=0)
    return belief[:, :talkers], belief @ members

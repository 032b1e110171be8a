"""Spans of a talker's track that hold someone else's voice, such as an interpreter's.

Either sign alone would move true speech: a shout sounds like another person, and a turned mouth
matches nothing. So the voice must differ from the one that the lips bear out, and the lips must
disagree with it.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.av.active_speaker.segments import Segment
from avworkbench.engine.av.lip_predictor import frame_power
from avworkbench.engine.av.voiceprint import frame_vectors
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.intervals import runs
from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.engine.core.vectors import unit
from avworkbench.progress import Progress

BLOCK_FRAMES = 10 * LIP_FRAMES_PER_S
WINDOW_FRAMES = 2 * LIP_FRAMES_PER_S
"""Of speech, as are the other counts of frames here. Pauses are left out."""
MARGIN_FRAMES = 6
OWN_LOG_ODDS, OTHER_LOG_ODDS = 4.0, 0.0
"""The lips bear a voice out over two windows, and a voice-over falls short over all of its span."""
OTHER_VOICE = 0.4
"""Voiceprints that are less similar than this are two people's."""


def voice_overs(
    track: SlicedArray, rate: int, log_odds: np.ndarray, progress: Progress
) -> Iterator[Segment]:
    """`log_odds` are the `(samples, 1)` track's `Confidence.solo_log_odds`."""
    frames = np.flatnonzero(np.isfinite(log_odds))
    odds = log_odds[frames]
    nearby = 2 * WINDOW_FRAMES * _smoothed(odds, 2 * WINDOW_FRAMES)
    is_own = nearby > OWN_LOG_ODDS
    if is_own.sum() < WINDOW_FRAMES or nearby.min() > OTHER_LOG_ODDS:
        return
    vectors = _vectors(track, rate, frames, progress)
    own = unit(nearby[is_own] @ vectors[is_own])
    similarity = unit(_smoothed(vectors, WINDOW_FRAMES)) @ own
    reached = 0
    for first, stop in runs((similarity < OTHER_VOICE) & ~is_own):
        if first < reached:
            continue
        near = slice(max(first - 5 * WINDOW_FRAMES, reached), stop + 5 * WINDOW_FRAMES)
        lead = unit(vectors[near]) @ (unit(vectors[first:stop].sum(axis=0)) - own)
        first, stop = near.start + _best_span(lead, (first + stop) // 2 - near.start)
        is_other = unit(vectors[first:stop].sum(axis=0)) @ own < OTHER_VOICE
        if is_other and stop - first >= WINDOW_FRAMES and odds[first:stop].sum() < OTHER_LOG_ODDS:
            reached = stop
            yield _with_margins(frames, first, stop)


def _vectors(track: SlicedArray, rate: int, frames: np.ndarray, progress: Progress) -> np.ndarray:
    blocks = []
    for first, stop in spans(frames[-1] + 1, BLOCK_FRAMES):
        progress(first / frames[-1])
        if len(inside := frames[slice(*np.searchsorted(frames, [first, stop]))]):
            blocks.append(frame_vectors(frame_power(track, rate, first, stop)[0, inside - first]))
    return np.concatenate(blocks)


def _best_span(values: np.ndarray, inside: int) -> np.ndarray:
    """The start and stop of the span around that index with the greatest sum."""
    total = np.r_[0, values.cumsum()]
    return np.array([total[: inside + 1].argmin(), inside + 1 + total[inside + 1 :].argmax()])


def _with_margins(frames: np.ndarray, first: int, stop: int) -> Segment:
    """It takes in the quiet ends of its words, up to half way to the next speech."""
    start, end = frames[first] - MARGIN_FRAMES, frames[stop - 1] + 1 + MARGIN_FRAMES
    start = max(start, (frames[first - 1] + 1 + frames[first]) / 2 if first else 0)
    end = min(end, (frames[stop - 1] + 1 + frames[stop]) / 2) if stop < len(frames) else end
    return Segment(float(start / LIP_FRAMES_PER_S), float(end / LIP_FRAMES_PER_S))


def _smoothed(values: np.ndarray, frames: int) -> np.ndarray:
    return uniform_filter1d(values, frames, axis=0, mode="constant")

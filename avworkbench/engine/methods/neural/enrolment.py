"""What a first pass over parts of the recording tells: each talker's voice, their lips' lag, and
any voice that has no face."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from avworkbench.engine.av.active_speaker.segments import covered
from avworkbench.engine.av.permutation import best_order
from avworkbench.engine.av.synchrony import (
    REACH_S,
    lag_log_odds,
    lags_within,
    over_lags,
    predict_lips,
)
from avworkbench.engine.av.unassigned_speech import unassigned_speech
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, MODEL_RATE, lip_frame_times_s
from avworkbench.engine.methods.neural.dataset import in_frames
from avworkbench.engine.methods.neural.dynamic_mixing import ENROLMENT_FRAMES
from avworkbench.engine.methods.neural.inference import Separating, WindowEstimate, separate_window
from avworkbench.engine.methods.neural.missed_talkers import missed_talkers, with_larger_motion
from avworkbench.engine.methods.neural.model import EMBEDDING_WIDTH, Model
from avworkbench.engine.methods.neural.recording import SHORT_WINDOW_S, AudioVisual
from avworkbench.progress import SILENT, Progress

USUAL_LAG_S = 0.03
LAG_SPREAD_S = 0.15
"""Before any evidence, lips lead their sound by `USUAL_LAG_S`, give or take this."""
LATE_PICTURE_S = -0.15
"""A clip of one short window is also tried with this lag, as it has no other to make up for it."""
HARMLESS_LAG_S = 0.045
"""Voices are heard again, with the lips in step, if the guess was further off than this."""
SWAP_LOG_ODDS = 0.2
SPEECH_SHARE = 0.03
"""A frame with under this share of the mixture's usual power holds none of the talker's speech."""
LEAST_SPEECH_S = 0.6
MOST_CHUNKS = 16
REORDER_MARGIN = 0.03
"""A model leaves its place only for a face whose voice is this much more similar, as a cosine."""


class _FirstPass(NamedTuple):
    lags_s: np.ndarray
    log_odds: float
    """That the lips, at those lags, made the sounds."""
    windows: list[WindowEstimate]
    embeddings: np.ndarray
    """`(talkers, EMBEDDING_WIDTH)`, and zero for a talker whose voice was not heard."""


def enrol(
    recording: AudioVisual,
    model: Model,
    solo_speech: Sequence[np.ndarray | None],
    progress: Progress = SILENT,
) -> Separating:
    """`solo_speech` is, for each talker who has some, their speech alone in lip frames."""
    given = np.stack([embedding(model, speech) for speech in solo_speech])
    guesses_s = [USUAL_LAG_S] + [LATE_PICTURE_S] * (recording.seconds <= SHORT_WINDOW_S)
    passes = {s: _first_pass(recording, model, given, s, progress) for s in guesses_s}
    guess_s, first = max(passes.items(), key=lambda item: item[1].log_odds)
    if (is_missed := missed_talkers(recording, first.windows)).any():
        recording = with_larger_motion(recording, is_missed)
        first = _first_pass(recording, model, given, guess_s, progress.part(1, 1))
    embeddings = _voices(recording, model, given, first)

    def again(cues: np.ndarray) -> tuple[_FirstPass, np.ndarray]:
        later = _first_pass(recording, model, cues, first.lags_s, progress.part(1, 1))
        return later, _voices(recording, model, given, later)

    if np.abs(first.lags_s - guess_s).max() > HARMLESS_LAG_S:
        # A face's own first voice would only confirm any swap in it.
        first, embeddings = again(given)
    if len(embeddings) > len(given):
        # What is left over may be the talker's own, until the network is given their voice.
        first, embeddings = again(embeddings[: len(given)])
    if len(embeddings) > len(given):
        first, embeddings = again(embeddings)
    return Separating(_delayed(recording, first.lags_s), model, embeddings)


def voice_order(
    recording: AudioVisual, model: Model, speech: Sequence[np.ndarray | None], progress: Progress
) -> list[int]:
    """For each face, which of the `speech` is in their voice. In doubt, the order stays."""
    given = np.stack([embedding(model, each) for each in speech])
    found = _first_pass(recording, model, 0 * given, USUAL_LAG_S, progress).embeddings
    heard, order = np.flatnonzero(found.any(axis=1)), np.arange(len(given))
    similarity = found[heard] @ given[heard].T / EMBEDDING_WIDTH
    order[heard] = heard[best_order(similarity, REORDER_MARGIN)]
    return order.tolist()


def embedding(model: Model, speech: np.ndarray | None) -> np.ndarray:
    """The mean over chunks from all parts of one talker's `(lip frames, samples)`, or zeros."""
    if speech is None or len(speech) < LEAST_SPEECH_S * LIP_FRAMES_PER_S:
        return np.zeros(EMBEDDING_WIDTH, np.float32)
    count = min(2 * len(speech) // ENROLMENT_FRAMES + 1, MOST_CHUNKS)
    starts = np.linspace(0, len(speech), count, endpoint=False, dtype=int)
    chunks = speech[(starts[:, None] + np.arange(ENROLMENT_FRAMES)) % len(speech)]
    chunks = chunks.reshape(count, -1) / (np.abs(chunks).max() or np.float32(1))
    return _unit(model.embed(chunks).mean(axis=0))


def _voices(
    recording: AudioVisual, model: Model, given: np.ndarray, first: _FirstPass
) -> np.ndarray:
    """An embedding for each talker, and one more if a lone face leaves speech over."""
    embeddings = _unit(given + first.embeddings)
    has_cue = np.logical_or(given.any(axis=1), [lips.seen.any() for lips in recording.lips])
    # Among several faces, speech that is left over is mostly theirs, and a further slot takes more.
    is_lone = len(embeddings) == 1 and embeddings.any()
    if is_lone or not has_cue.all():
        left = [_unseen_speech(window, has_cue) for window in first.windows]
        unseen = embedding(model, np.concatenate(left))
        if not is_lone:
            embeddings[has_cue.argmin()] = unseen
        elif unseen.any():
            # Slots that compete part their voices better than one slot alone keeps a voice out.
            embeddings = np.vstack([embeddings, unseen])
    return embeddings


def _first_pass(
    recording: AudioVisual,
    model: Model,
    cues: np.ndarray,
    guess_s: float | np.ndarray,
    progress: Progress,
) -> _FirstPass:
    """With these embeddings, and with the lips delayed by the guess."""
    starts_s, lags_s = recording.telling_starts_s, lags_within(REACH_S)
    guessed, talkers = _delayed(recording, guess_s), len(recording.lips)
    estimates = recording.map_blocks(partial(separate_window, guessed, model, cues), starts_s)
    lag_odds = np.tile(-0.5 * ((lags_s - USUAL_LAG_S) / LAG_SPREAD_S) ** 2, (talkers, 1))
    heard: list[list[np.ndarray]] = [[] for _ in range(talkers)]
    windows = []
    for start_s, window in zip(starts_s, estimates, strict=True):
        frames = recording.window_s * LIP_FRAMES_PER_S
        predicted = predict_lips(window.sources.T, MODEL_RATE, 0, frames)
        faces = recording.motion(start_s)
        by_lag = np.array(
            [[lag_log_odds(own, lips, lags_s) for own in predicted] for lips in faces]
        )
        # Lips that are far out of step can get each other's sound.
        seen, order = np.flatnonzero([lips.seen.any() for lips in faces]), np.arange(talkers)
        order[seen] = seen[best_order(over_lags(by_lag)[np.ix_(seen, seen)], SWAP_LOG_ODDS)]
        for talker, (lips, source) in enumerate(zip(faces, order, strict=True)):
            lag_odds[talker] += by_lag[talker, source]
            # Sound that the lips do not bear out may be someone else's.
            if over_lags(by_lag[talker, source]) > 0:
                heard[talker].append(_loud_frames(window.sources[source], window, lips.seen))
        windows.append(window)
        progress(len(windows) / len(starts_s))
    found = np.stack([embedding(model, np.concatenate(own) if own else None) for own in heard])
    return _FirstPass(lags_s[lag_odds.argmax(axis=1)], lag_odds.max(axis=1).sum(), windows, found)


def _delayed(recording: AudioVisual, lags_s: float | np.ndarray) -> AudioVisual:
    lags = zip(recording.lips, np.broadcast_to(lags_s, len(recording.lips)), strict=True)
    return replace(recording, lips=[lips.delayed(lag_s) for lips, lag_s in lags])


def _loud_frames(sound: np.ndarray, window: WindowEstimate, wanted: np.ndarray) -> np.ndarray:
    speech = in_frames(sound)
    is_loud = np.mean(speech**2, axis=1) > SPEECH_SHARE * np.mean(window.mixture**2)
    return speech[wanted & (np.convolve(is_loud, np.ones(5), "same") > 0)]


def _unseen_speech(window: WindowEstimate, has_cue: np.ndarray) -> np.ndarray:
    rest = window.mixture - window.sources[has_cue].sum(axis=0)
    segments = unassigned_speech(rest[:, None], window.mixture[:, None], MODEL_RATE)
    return _loud_frames(rest, window, covered(segments, lip_frame_times_s(0, len(in_frames(rest)))))


def _unit(embeddings: np.ndarray) -> np.ndarray:
    return embeddings / np.sqrt(np.mean(embeddings**2, axis=-1, keepdims=True) + 1e-9)

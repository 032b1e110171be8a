"""How well was each talker separated? An estimate of SI-SDR that needs no true sources.

A separator that is in doubt shares the sound out, so that a track correlates with what was left
out of it. For a least-squares estimate, that product is the expected error. It cannot show a track
that is sure but wrong, so the estimate is held down where the track sounds like two people, or
does not match the lips.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from avworkbench.engine.av.active_speaker.segments import Segment, segments_of
from avworkbench.engine.av.lip_predictor import predict
from avworkbench.engine.av.synchrony import (
    REACH_S,
    frame_log_odds,
    lag_log_odds,
    lags_within,
    over_lags,
)
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, frame_products
from avworkbench.engine.core.sliced import Map, SlicedArray, even_spans
from avworkbench.engine.vision.lip_motion import LipMotion, lip_motion
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import SILENT, Progress

DOUBTFUL_DB = 6.0
"""The estimate is good to about 2 dB, so this takes in nearly all that is truly under 3 dB."""
BEST_DB = 30.0
BLOCK_FRAMES = 30 * LIP_FRAMES_PER_S
WINDOW_FRAMES = 2 * LIP_FRAMES_PER_S
HEARD_SHARE = 0.05
"""Of the mixture's power, around a frame and over the recording. Less is a residue."""
SPEECH_SHARE = 0.01
"""A frame with less of the track's power around it is a pause."""
ALONE_SHARE = 0.8
USUAL_CORRELATION = 0.25
MISMATCH_LOG_ODDS, SWAP_LOG_ODDS = -2.0, 4.0
"""Over twice the window, a track matches its face under the one, or another leads by the other."""
OTHER_VOICE_LOG_ODDS = -0.75
"""Over all that a talker says alone. Of 67 people with their own voice, the lowest had -0.4."""
CLEAR_PIXELS, CLEAR_CONFIDENCE, CLEAR_MOTION = 28, 0.75, 0.4
"""Only a mouth this wide, this surely tracked and this lively can disown a voice."""


@dataclass(frozen=True, eq=False)
class Confidence:
    """One talker's."""

    overall_db: float
    over_time_db: np.ndarray
    """At each lip frame, or NaN where the talker is not heard."""
    is_other_voice: bool
    """The lips are in clear view and never match the track, as under a voice-over."""
    solo_log_odds: np.ndarray
    """Each lip frame's part of the log odds that the lips make the track's sound. It is NaN unless
    the track holds speech alone, and 0 unless the mouth is in clear view."""

    @property
    def doubtful(self) -> tuple[Segment, ...]:
        return segments_of(self.over_time_db < DOUBTFUL_DB, LIP_FRAMES_PER_S)


def estimate_confidence(
    mixture: SlicedArray,
    sources: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    map_blocks: Map = map,
    progress: Progress = SILENT,
) -> tuple[Confidence, ...]:
    """For the `(samples, talkers)` sources of a `(samples, 1)` mixture."""
    frames = max(len(mixture) * LIP_FRAMES_PER_S // rate, 1)

    def measure(span: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """`(6, frames, talkers)` of measures, and the faces' log odds."""
        own, shared = (frame_products(sources, other, rate, *span) for other in (sources, mixture))
        whole = np.broadcast_to(frame_products(mixture, mixture, rate, *span), own.shape)
        predicted = predict(sources, rate, *span)
        shares = _smoothed(own) / (_smoothed(whole) + 1e-300)
        mismatches, by_frame, odds = zip(
            *(_match(face, at, predicted.motion, shares, span) for at, face in enumerate(lips)),
            strict=True,
        )
        measures = whole, own, shared - own, predicted.overlap.T
        of_lips = np.transpose(mismatches), np.transpose(by_frame)
        return np.stack([*measures, *of_lips]), np.array(odds)

    blocks = []
    for block in map_blocks(measure, even_spans(frames, BLOCK_FRAMES)):
        blocks.append(block)
        progress(len(blocks) * BLOCK_FRAMES / frames)
    measures = np.concatenate([block[0] for block in blocks], axis=1)
    odds = over_lags(np.sum([block[1] for block in blocks], axis=0))
    return tuple(_judge(measures[..., talker], *odds[talker]) for talker in range(len(lips)))


def confidence_line(names: Sequence[str], confidences: Sequence[Confidence]) -> str:
    def describe(name: str, own: Confidence) -> str:
        doubtful_s = sum(each.duration_s for each in own.doubtful)
        if np.isnan(own.over_time_db).all():
            return f"{name} is hardly heard"
        verdict = " (doubtful)" if own.overall_db < DOUBTFUL_DB else ""
        spans = f" ({doubtful_s:.0f} s doubtful)" if doubtful_s >= 1 else ""
        return f"{name} at {round(own.overall_db)} dB{verdict or spans}"

    return "Estimated quality: " + ", ".join(map(describe, names, confidences))


def _match(
    face: Lips, track: int, predicted: np.ndarray, shares: np.ndarray, span: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The frames in which a face and its track disagree, their log odds by frame, and those by
    lag in all speech and in clear solo speech. `shares` are the tracks', of the mixture's power."""
    motion, lags_s = lip_motion(face, *span), lags_within(REACH_S)
    heard = predicted * (shares.T > HEARD_SHARE)[..., None]
    by_lag = np.array([lag_log_odds(each, motion, lags_s) for each in heard])
    lag_s, frames = lags_s[by_lag.max(axis=0).argmax()], 2 * WINDOW_FRAMES
    odds = np.transpose([frame_log_odds(each, motion, lag_s, USUAL_CORRELATION) for each in heard])
    by_frame, odds = odds[:, track], frames * _smoothed(odds, frames)
    mismatch = odds[:, track] < np.maximum(MISMATCH_LOG_ODDS, odds.max(axis=1) - SWAP_LOG_ODDS)
    alone = shares[:, track] > ALONE_SHARE
    solo = LipMotion(motion.motion * alone[:, None], motion.seen & alone)
    is_clear = _is_clear(face, solo, span)
    in_solo = lag_log_odds(predicted[track], solo, lags_s) * is_clear
    return mismatch, np.where(alone, by_frame * is_clear, np.nan), [by_lag[track], in_solo]


def _judge(measures: np.ndarray, log_odds: float, solo_log_odds: float) -> Confidence:
    whole, own, left_out, overlap, mismatch, by_frame = measures
    tiny = 1e-9 * whole.mean() + 1e-300
    power, loudness = _smoothed(own) + tiny, np.sqrt(own)
    is_heard = power > HEARD_SHARE * np.maximum(_smoothed(whole), HEARD_SHARE * whole.mean()) + tiny
    two_voices = _smoothed(overlap * loudness) / (_smoothed(loudness) + tiny**0.5)
    is_other_voice = bool(solo_log_odds < OTHER_VOICE_LOG_ODDS)
    errors = [
        np.abs(_smoothed(left_out)) / power,
        10 ** (0.5 * two_voices - 1.1),
        np.maximum(mismatch, is_other_voice or log_odds < -1e-3),
    ]
    error = np.clip(np.max(errors, axis=0), 10 ** (-BEST_DB / 10), 1)
    overall_db = -10 * np.log10(np.average(error, weights=power)) if is_heard.any() else 0.0
    over_time_db = np.where(is_heard, -10 * np.log10(error), np.nan).astype(np.float32)
    by_frame = np.where(is_heard & (own > SPEECH_SHARE * power), by_frame, np.nan)
    return Confidence(float(overall_db), over_time_db, is_other_voice, by_frame)


def _is_clear(face: Lips, motion: LipMotion, span: tuple[int, int]) -> bool:
    if motion.seen.sum() < WINDOW_FRAMES:
        return False
    shown = face.frame_at((span[0] + np.flatnonzero(motion.seen)) / LIP_FRAMES_PER_S)
    return bool(
        np.median(face.boxes[shown, 2]) >= CLEAR_PIXELS
        and face.confidence[shown].mean() >= CLEAR_CONFIDENCE
        and np.sqrt(np.mean(motion.motion[motion.seen] ** 2)) >= CLEAR_MOTION
    )


def _smoothed(values: np.ndarray, frames: int = WINDOW_FRAMES) -> np.ndarray:
    # Not a running sum, which would leave a trace of its rounding in digital silence.
    return convolve1d(values, np.full(frames + 1, 1 / (frames + 1)), axis=0)

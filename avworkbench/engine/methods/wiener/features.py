"""The audio and visual vectors that the joint GMM links."""

from dataclasses import dataclass

import numpy as np
import soxr

from avworkbench.engine.audio.mel import Filterbank
from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.lips import CROP_PIXELS, Lips

FRAMES_PER_S = 100
POWER_FLOOR = 1e-6

DCT_TERMS = 120
CONTEXT_S = 0.04 * np.array([-15, -10, -6, -4, -2, -1, 0, 1, 2, 4, 6, 10, 15])
CONTEXT_TERMS = len(CONTEXT_S) * (DCT_TERMS + 2)
SPEED_SPAN_S = 0.04
# A mouth is described by how it differs from its own average over this long either side.
AVERAGE_S = 1.5
MARGIN_S = AVERAGE_S + CONTEXT_S[-1] + 0.2
STILL = 0.02
_TAPER = np.hanning(CROP_PIXELS + 2)[1:-1] ** 0.7
FOCUS = np.outer(_TAPER, _TAPER).astype(np.float32)
"""Fades a crop towards its edges, where the nose and the background come and go with the box."""


@dataclass(frozen=True)
class MelAnalysis:
    rate: int
    channels: int
    frame_hops: int
    """A frame's length, in hops of 10 ms."""

    @property
    def filterbank(self) -> Filterbank:
        return Filterbank(self.channels, self.rate / 2)

    def stft(self, rate: int) -> Stft:
        """At 8 kHz, the paper's 20 ms frames get its 256-point transform."""
        return Stft(round(rate / FRAMES_PER_S), self.frame_hops, padded_size=256)


def log_filterbank(utterance: Utterance, analysis: MelAnalysis) -> np.ndarray:
    """`(frames, channels)` log mel power, at a level that does not depend on the sound's gain."""
    sound = soxr.resample(utterance.sound, utterance.rate, analysis.rate)
    stft = analysis.stft(analysis.rate)
    spectra = stft.analyse(sound[:, None], 0, len(sound) // stft.hop + 1)[..., 0]
    weights = analysis.filterbank.weights(stft.frequencies_hz(analysis.rate))
    return levelled_log(np.abs(spectra) ** 2 @ weights)


def levelled_log(power: np.ndarray) -> np.ndarray:
    energy = power.sum(axis=1, dtype=np.float64) + 1e-30
    # Weighting by energy measures the speech, however much of the time is silence.
    return np.log(power / np.average(energy, weights=energy) + POWER_FLOOR).astype(np.float32)


def _frames_around(lips: Lips, times_s: np.ndarray) -> slice:
    first, last = lips.frame_at(np.array([times_s[0] - MARGIN_S, times_s[-1] + MARGIN_S]))
    return slice(int(first), int(last) + 2)


def _interpolate(values: np.ndarray, times_s: np.ndarray, wanted_s: np.ndarray) -> np.ndarray:
    position = np.interp(wanted_s, times_s, np.arange(len(times_s)))
    before = position.astype(int)
    steps = np.diff(values, axis=0, append=values[-1:])
    result = steps[before]
    result *= (position - before).astype(np.float32)[..., None]
    result += values[before]
    return result


def paper_vectors(lips: Lips, times_s: np.ndarray) -> np.ndarray:
    """The paper's 20 DCT terms, interpolated to the rising `times_s`."""
    frames = _frames_around(lips, times_s)
    return _interpolate(lips.dct[frames], lips.times_s[frames], times_s)


def context_vectors(lips: Lips, times_s: np.ndarray) -> np.ndarray:
    """The mouth's shape and speed around each of the rising `times_s`, free of light and face."""
    frames = _frames_around(lips, times_s)
    frame_times_s = lips.times_s[frames]
    # A frame stands for the middle of its time on show, which comes sooner in faster video.
    frame_s = np.median(np.diff(frame_times_s)) if len(frame_times_s) > 1 else SPEED_SPAN_S
    frame_times_s = frame_times_s - max(SPEED_SPAN_S - frame_s, 0) / 2
    crops = lips.crops[frames].astype(np.float32)
    crops -= np.tensordot(crops, FOCUS / FOCUS.sum())[:, None, None]
    terms = zigzag_dct(crops * FOCUS, DCT_TERMS)
    shot = np.cumsum(lips.cuts[frames] | (np.diff(lips.seen[frames], prepend=False) != 0))
    shot_first, shot_stop = np.searchsorted(shot, shot), np.searchsorted(shot, shot, "right")

    first = np.maximum(np.searchsorted(frame_times_s, frame_times_s - AVERAGE_S), shot_first)
    stop = np.minimum(np.searchsorted(frame_times_s, frame_times_s + AVERAGE_S), shot_stop)
    totals = np.cumsum(np.vstack([np.zeros(DCT_TERMS), terms]), axis=0)
    average = (totals[stop] - totals[first]) / (stop - first)[:, None]
    contrast = np.linalg.norm(average[:, 1:], axis=1, keepdims=True) + 1.0
    shape = ((terms - average) / contrast).astype(np.float32)

    now = lips.frame_at(times_s) - frames.start
    shot_span_s = frame_times_s[shot_first[now], None], frame_times_s[shot_stop[now] - 1, None]
    around_s = np.clip(times_s[:, None] + CONTEXT_S, *shot_span_s)

    ends_s = np.clip(
        frame_times_s + np.array([[-SPEED_SPAN_S], [SPEED_SPAN_S]]),
        frame_times_s[shot_first],
        frame_times_s[shot_stop - 1],
    )
    before, after = _interpolate(shape, frame_times_s, ends_s)
    sizes = np.linalg.norm(np.stack([after - before, shape], axis=1), axis=2)
    described = np.hstack([shape, 0.05 * np.log(sizes + STILL)])
    return _interpolate(described, frame_times_s, around_s).reshape(len(times_s), -1)

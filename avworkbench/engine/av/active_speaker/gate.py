"""Sharing the mixture out by the lips alone, and keeping every method away from solo speech."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S, chapters
from avworkbench.engine.av.active_speaker.motion import watch
from avworkbench.engine.av.active_speaker.segments import (
    MOMENT_S,
    SILENT_SHARE,
    Segment,
    Solo,
    uncontested,
)
from avworkbench.engine.core.sliced import Keep, SlicedArray, spans
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

BLOCK_SAMPLES = 1 << 17
FADE_S = 0.02
OTHERS_SHARE = 10 ** (-23 / 10)
HOLD_STEPS = 5
UNSEEN_CLAIM = 0.25
STILL_TO_MOVING = (0.1, 1.0)
FULL_CLAIM = 0.2
"""Claims that add up to less than this do not get all of the mixture."""


def confirmed(solo: Solo, sources: SlicedArray, rate: int) -> Solo:
    """The stretches in which a separation, too, hears next to nothing of anyone else.

    Each is cut down to its speech: the pauses at its ends may hold the next talker's breath.
    """
    moment = round(MOMENT_S * rate)

    def spoken(talker: int, stretch: Segment) -> Iterator[Segment]:
        first = max(round(stretch.start_s * rate), 0)
        moments = (min(round(stretch.stop_s * rate), len(sources)) - first) // moment
        energies = np.zeros((max(moments, 0), len(solo)))
        for start, stop in spans(moments, BLOCK_SAMPLES // moment):
            block = sources[first + start * moment : first + stop * moment]
            energies[start:stop] = np.square(block).reshape(stop - start, moment, -1).sum(axis=1)
        own = energies[:, talker]
        if own.any() and energies.sum() - own.sum() <= OTHERS_SHARE * own.sum():
            loud = np.flatnonzero(own > SILENT_SHARE * own.max())
            yield Segment(*((first + moment * np.array([loud[0], loud[-1] + 1])) / rate).tolist())

    return [[part for each in own for part in spoken(at, each)] for at, own in enumerate(solo)]


def protect_solo(
    mixture: SlicedArray, sources: SlicedArray, rate: int, solo: Solo, keep: Keep
) -> SlicedArray:
    """The `(samples, talkers)` sources, but in a solo stretch the mixture and silence.

    The fades lie outside the stretches. Time that two talkers claim is left as it was.
    """
    return keep(_protected(mixture, lambda start, stop: sources[start:stop], rate, solo))


def lip_gate(
    mixture: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    activities: Sequence[Activity],
    solo: Solo,
    keep: Keep,
    progress: Progress,
) -> SlicedArray:
    """`(samples, talkers)`: the mixture, shared among the lips that move. Nothing is learned."""
    steps = len(mixture) * STEPS_PER_S // rate + 2
    claims = np.zeros((len(lips), steps), np.float32)
    for first, last in chapters(steps):
        progress(0.5 * first / steps)
        for talker, face in enumerate(zip(lips, activities, strict=True)):
            claims[talker, first:last] = _claim(*face, first, last)
    gains = gaussian_filter1d(claims / np.maximum(claims.sum(axis=0), FULL_CLAIM), 0.6, axis=1)

    def shared(start: int, stop: int) -> np.ndarray:
        progress(0.5 + 0.5 * stop / max(len(mixture), 1))
        position = np.arange(start, stop) * STEPS_PER_S / rate
        before = position.astype(int)
        between = gains[:, before] + (position - before) * (gains[:, before + 1] - gains[:, before])
        return mixture[start:stop] * between.T

    return keep(_protected(mixture, shared, rate, solo))


def _claim(lips: Lips, activity: Activity, first: int, last: int) -> np.ndarray:
    """A talker's claim on the mixture at each step, from 0 for still lips to 1."""
    mouth = watch(lips, activity, first, last)
    every = np.arange(last - first)
    moving = mouth.moving(every, np.zeros(len(every)))
    moving = np.interp(maximum_filter1d(moving, HOLD_STEPS), STILL_TO_MOVING, [0, 1])
    return np.where(mouth.seen, moving, UNSEEN_CLAIM)


def _protected(
    mixture: SlicedArray, read_sources: Callable[[int, int], np.ndarray], rate: int, solo: Solo
) -> Iterator[np.ndarray]:
    stretches = uncontested(solo)
    for start, stop in spans(max(len(mixture), 1), BLOCK_SAMPLES):
        sound = mixture[start:stop]
        times_s = (start + np.arange(len(sound))) / rate
        owned = np.stack([_ownership(own, times_s) for own in stretches], axis=1)
        total = owned.sum(axis=1, keepdims=True)
        rest = read_sources(start, start + len(sound)) * np.maximum(1 - total, 0)
        yield (sound * (owned / np.maximum(total, 1)) + rest).astype(np.float32)


def _ownership(stretches: Sequence[Segment], times_s: np.ndarray) -> np.ndarray:
    """1 in the stretches, falling to 0 within `FADE_S` of them."""
    owned = np.zeros(len(times_s), np.float32)
    for stretch in stretches:
        edges_s = [
            stretch.start_s - FADE_S,
            stretch.start_s,
            stretch.stop_s,
            stretch.stop_s + FADE_S,
        ]
        near = slice(*times_s.searchsorted([edges_s[0], edges_s[-1]]))
        if near.start < near.stop:
            owned[near] = np.maximum(owned[near], np.interp(times_s[near], edges_s, [0, 1, 1, 0]))
    return owned

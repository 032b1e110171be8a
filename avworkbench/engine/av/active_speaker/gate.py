"""Sharing the mixture out by who speaks, and leaving solo speech untouched."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from avworkbench.engine.av.active_speaker.detection import detect_speakers
from avworkbench.engine.av.active_speaker.segments import Segment, Solo, uncontested
from avworkbench.engine.core.clock import lip_frame_times_s
from avworkbench.engine.core.sliced import Keep, SlicedArray, spans
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

BLOCK_SAMPLES = 1 << 17
FADE_S = 0.02
HOLD_FRAMES = 5
CLOSED_TO_OPEN = (0.3, 0.7)
LEAST_CLAIM = 0.2
"""That of lips which move or are unseen. Smaller claims do not get all of the mixture."""


def lip_gate(
    mixture: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    solo: Solo,
    keep: Keep,
    progress: Progress,
) -> SlicedArray:
    """`(samples, talkers)`: the mixture, shared among those who speak.

    It is muted only where every mouth is seen to be still.
    """
    speakers = detect_speakers(mixture, rate, lips, progress.part(0, 0.5))
    likely, possible = (
        np.interp(maximum_filter1d(each, HOLD_FRAMES, axis=0), CLOSED_TO_OPEN, [0, 1])
        for each in (speakers.speaking, np.nan_to_num(speakers.moving, nan=1))
    )
    # Where nobody is likely, the sound stays with whoever may have made it.
    claims = likely + LEAST_CLAIM * possible * (1 - likely.max(axis=1, keepdims=True))
    gains = claims / np.maximum(claims.sum(axis=1, keepdims=True), LEAST_CLAIM)
    gains = gaussian_filter1d(gains, 0.6, axis=0).T.copy()
    frames_s = lip_frame_times_s(0, len(claims))

    def shared(start: int, stop: int) -> np.ndarray:
        progress(0.5 + 0.5 * stop / max(len(mixture), 1))
        times_s = np.arange(start, stop) / rate
        return mixture[start:stop] * np.stack([np.interp(times_s, frames_s, g) for g in gains], 1)

    return keep(protect_solo(mixture, shared, rate, solo))


def protect_solo(
    mixture: SlicedArray, read_sources: Callable[[int, int], np.ndarray], rate: int, solo: Solo
) -> Iterator[np.ndarray]:
    """Blocks of the `(samples, talkers)` sources, but in a solo segment the mixture and silence.

    The fades lie outside the segments. Time that two talkers claim is left as it was.
    """
    segments = uncontested(solo)
    for start, stop in spans(max(len(mixture), 1), BLOCK_SAMPLES):
        sound = mixture[start:stop]
        times_s = (start + np.arange(len(sound))) / rate
        owned = np.stack([_ownership(own, times_s) for own in segments], axis=1)
        total = owned.sum(axis=1, keepdims=True)
        rest = read_sources(start, start + len(sound)) * np.maximum(1 - total, 0)
        yield (sound * (owned / np.maximum(total, 1)) + rest).astype(np.float32)


def _ownership(segments: Sequence[Segment], times_s: np.ndarray) -> np.ndarray:
    """1 in the segments, falling to 0 within `FADE_S` of them."""
    owned = np.zeros(len(times_s), np.float32)
    for segment in segments:
        edges_s = [
            segment.start_s - FADE_S,
            segment.start_s,
            segment.stop_s,
            segment.stop_s + FADE_S,
        ]
        near = slice(*times_s.searchsorted([edges_s[0], edges_s[-1]]))
        if near.start < near.stop:
            owned[near] = np.maximum(owned[near], np.interp(times_s[near], edges_s, [0, 1, 1, 0]))
    return owned

"""The onset envelope: a series that follows a sound's syllables, whatever the microphone."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avworkbench.engine.audio.vad import band_power
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.progress import Progress

DETAIL_SHARE = 0.03
"""Of a band's usual power. Detail below it differs from one microphone to the next."""
QUIETEST_SHARE = 0.01
USUAL_FRAMES = 2 * LIP_FRAMES_PER_S
PHRASE_FRAMES = 4.0
BLOCK_FRAMES = 250


def onset_envelope(sound: SlicedArray, rate: int, frames: int, progress: Progress) -> np.ndarray:
    """`(frames, bands)`: the change of level from each lip frame to the next."""
    blocks = []
    for first, stop in spans(frames + 1, BLOCK_FRAMES):
        progress(first / frames)
        blocks.append(band_power(sound, rate, first, stop))
    power = np.concatenate(blocks, dtype=np.float64)
    usual = gaussian_filter1d(power, USUAL_FRAMES, axis=0, truncate=2)
    # Unbounded, the end of a digital silence would outweigh every syllable.
    least = DETAIL_SHARE * np.maximum(usual, QUIETEST_SHARE * power.mean(axis=0))
    changes = np.diff(np.log(power + least + 1e-14), axis=0)
    # Any two talkers are alike in the slow rise and fall of whole phrases.
    return (changes - gaussian_filter1d(changes, PHRASE_FRAMES, axis=0)).astype(np.float32)

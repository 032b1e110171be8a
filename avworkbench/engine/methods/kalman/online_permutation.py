"""Which output is whose, as a stream goes on. It is `engine.order`, without the hindsight."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.av.permutation import voice_loudness
from avworkbench.engine.av.sync.mouths import expected_rhythm
from avworkbench.engine.av.sync.onset_envelope import sound_rhythm
from avworkbench.engine.methods.kalman.cues import UNSEEN, Cues
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import SILENT

FRAMES_A_HOP = 2
USUAL_S = np.array([[0.07], [1.0]])
"""Lips and voices are set against their last while: once for syllables, and once for phrases."""
WEIGHTS = np.array([1.0, 0.1])
RHYTHM_SHARE = 0.7
RHYTHM_EVERY_STEPS = 5
RHYTHM_CONTEXT_STEPS = 30
MEMORY_S = 60.0
MARGIN = 0.015
"""The gain in correlation for which an output moves before the order has settled."""
SURE = 0.65
"""A lead in correlation, times the root of the seconds heard, that chance hardly ever gives."""


class Pairing:
    """A running correlation between each talker's lips and each output's loudness.

    The order settles when it has a `SURE` lead. From then on an output stays with its column of
    the mixing matrix, unless another order gains as sure a lead over all that is remembered.
    """

    def __init__(self, rate: int, talkers: int, lips: Sequence[Lips] = ()) -> None:
        self._rate = rate
        self._rhythms = _Rhythms(rate, lips) if lips else None
        """Slow to measure, so it is let go once the order has settled."""
        self._usual = np.zeros((2, len(USUAL_S), talkers))
        """Of the lips and of the outputs. So are the energies."""
        self._energies = np.zeros_like(self._usual)
        self._products = np.zeros((len(USUAL_S), talkers, talkers))
        self._heard_s = 0.0
        self._settled = False

    def order(self, cues: Cues, outputs: np.ndarray, hop: slice, position: int) -> np.ndarray:
        """For each talker, their column of `outputs`, in which order the next ones must come.

        `outputs[hop]` are new, and begin at sample `position` of the stream.
        """
        size = (hop.stop - hop.start) // FRAMES_A_HOP
        centres = np.arange(hop.start + size // 2, hop.stop, size)
        for at, heard in zip(centres, voice_loudness(outputs, self._rate, centres), strict=True):
            self._add(cues.loudness[at], cues.states[at] != UNSEEN, heard, size / self._rate)

        # One spread for all the talkers, so that a face that hardly moves has little say.
        spread = np.sqrt(self._energies.mean(axis=2).prod(axis=0)) + 1e-300
        correlation = np.tensordot(WEIGHTS / spread, self._products, 1)
        if self._rhythms:
            rhythm = self._rhythms.correlation(outputs[hop], position)
            correlation += RHYTHM_SHARE * (rhythm - correlation)
        sure, stay = SURE / np.sqrt(self._heard_s + 1e-9), np.eye(len(correlation))
        order = _best(correlation + (sure if self._settled else MARGIN) * stay)
        self._settled |= np.array_equal(_best(correlation - sure * stay[order]), order)
        self._products = self._products[..., order]
        self._usual[1], self._energies[1] = self._usual[1][:, order], self._energies[1][:, order]
        if self._settled:
            self._rhythms = None
        elif self._rhythms:
            self._rhythms.reorder(order)
        return order

    def _add(self, looks: np.ndarray, seen: np.ndarray, heard: np.ndarray, frame_s: float) -> None:
        if not seen.any():
            return
        self._heard_s += frame_s
        above = np.stack([looks, heard])[:, None] - self._usual
        above[0] *= seen
        # The first frames are all there is to call usual.
        pull = np.maximum(1 - np.exp(-frame_s / USUAL_S), frame_s / self._heard_s)
        self._usual += pull * above
        above *= 1 - pull
        keep = 1 - frame_s / MEMORY_S
        self._products = keep * self._products + above[0, :, :, None] * above[1, :, None]
        self._energies = keep * self._energies + above**2
        self._heard_s *= keep


class _Rhythms:
    """The running correlation of each mouth's expected rhythm with each output's."""

    def __init__(self, rate: int, lips: Sequence[Lips]) -> None:
        self._rate, self._lips = rate, lips
        self._voices = np.zeros((RHYTHM_CONTEXT_STEPS * rate // STEPS_PER_S, len(lips)))
        self._products = np.zeros((len(lips), len(lips)))
        self._energies = np.zeros(2)
        self._steps = 0

    def correlation(self, voices: np.ndarray, position: int) -> np.ndarray:
        self._voices = np.concatenate([self._voices[len(voices) :], voices])
        now_s = (position + len(voices)) / self._rate
        if now_s * STEPS_PER_S >= self._steps + RHYTHM_EVERY_STEPS:
            self._steps = round(now_s * STEPS_PER_S)
            # A step short, because a step's movement is read from the frame after it.
            start_s, steps = now_s - len(self._voices) / self._rate, RHYTHM_CONTEXT_STEPS - 1
            rhythms = [
                [expected_rhythm(lips, start_s, steps) for lips in self._lips],
                [
                    sound_rhythm(own[:, None], self._rate, 0, steps, SILENT)
                    for own in self._voices.T
                ],
            ]
            new = np.array(rhythms)[:, :, -RHYTHM_EVERY_STEPS:].reshape(2, len(self._lips), -1)
            self._products += new[0] @ new[1].T
            self._energies += np.sum(new**2, axis=2).mean(axis=1)
        return self._products / (np.sqrt(self._energies.prod()) + 1e-300)

    def reorder(self, order: np.ndarray) -> None:
        self._products, self._voices = self._products[:, order], self._voices[:, order]


def _best(correlation: np.ndarray) -> np.ndarray:
    return linear_sum_assignment(correlation, maximize=True)[1]

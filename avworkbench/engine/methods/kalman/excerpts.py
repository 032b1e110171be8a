"""The part of a recording that the offline methods learn from, which bounds their cost."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.permutation import face_order
from avworkbench.engine.methods.kalman.cues import FIRST_ACTIVE, UNSEEN, input_cues
from avworkbench.engine.vision.activity import TICKS_PER_S

MOST_SECONDS = 30
MOST_SAMPLES = 1 << 20


@dataclass(frozen=True, eq=False)
class Excerpts:
    """Stretches of up to a second. Together they are the whole of a short recording."""

    inputs: MultichannelInput
    spans: list[tuple[int, int]]
    samples: list[np.ndarray]
    """Each `(samples, microphones)` float64, less the offset."""
    offset: np.ndarray
    """`(microphones,)`: the constant in each channel, which is no talker's."""

    def talker_order(self, outputs: Iterable[np.ndarray]) -> np.ndarray:
        """For each talker, their column of the outputs. There is one output an excerpt."""
        return face_order(self.inputs, self.spans, np.concatenate(list(outputs), dtype=np.float32))


def read_excerpts(inputs: MultichannelInput) -> Excerpts:
    length, rate = len(inputs.mixture), inputs.rate
    spans = [(at * rate, min((at + 1) * rate, length)) for at in _chosen_seconds(inputs)]
    samples = [np.array(inputs.mixture[start:stop], np.float64) for start, stop in spans]
    offset = sum(np.ones(len(part)) @ part for part in samples) / sum(map(len, samples))
    for part in samples:
        part -= offset
    return Excerpts(inputs, spans, samples, np.asarray(offset))


def _chosen_seconds(inputs: MultichannelInput) -> list[int]:
    """Spread over the recording, with a share for each talker, however seldom they speak."""
    seconds = np.arange(-(-len(inputs.mixture) // inputs.rate))
    most = max(min(MOST_SECONDS, MOST_SAMPLES // inputs.rate), 1)
    states = input_cues(inputs).states
    active = (states >= FIRST_ACTIVE) & (states != UNSEEN)
    moving = np.add.reduceat(active, seconds * TICKS_PER_S, dtype=int)
    share = most // (len(inputs.activities) + 1)
    own = [_spread(seconds[ticks > ticks.max() / 2], share) for ticks in moving.T]
    spoken = np.unique(np.concatenate(own))
    rest = _spread(np.setdiff1d(seconds, spoken), most - len(spoken))
    return np.union1d(spoken, rest).tolist()


def _spread(values: np.ndarray, count: int) -> np.ndarray:
    if len(values) <= count:
        return values
    return values[((np.arange(count) + 0.5) * len(values) / count).astype(int)]

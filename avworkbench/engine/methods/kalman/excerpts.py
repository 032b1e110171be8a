"""The part of a recording that the offline methods learn from, which bounds their cost."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.excerpts import choose_excerpts
from avworkbench.engine.av.permutation import face_order

MOST_SECONDS = 30
MOST_SAMPLES = 1 << 20


@dataclass(frozen=True, eq=False)
class Excerpts:
    """Segments of up to a second. Together they are the whole of a short recording."""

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
    most = max(min(MOST_SECONDS, MOST_SAMPLES // rate), 1)
    starts_s = choose_excerpts(inputs, most, 1) if length > most * rate else range(most)
    spans = [(at * rate, min((at + 1) * rate, length)) for at in starts_s if at * rate < length]
    samples = [np.array(inputs.mixture[start:stop], np.float64) for start, stop in spans]
    offset = sum(np.ones(len(part)) @ part for part in samples) / sum(map(len, samples))
    for part in samples:
        part -= offset
    return Excerpts(inputs, spans, samples, np.asarray(offset))

"""One talker speaking alone, in sound and picture: what methods learn from."""

from dataclasses import dataclass

import numpy as np

from avworkbench.engine.vision.lips import Lips


@dataclass(frozen=True, eq=False)
class Utterance:
    sound: np.ndarray
    """`(samples,)` float32. Its first sample is time zero for the lips."""
    rate: int
    lips: Lips
    name: str = ""

    @property
    def duration_s(self) -> float:
        return len(self.sound) / self.rate

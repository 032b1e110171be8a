"""The input and the result of the methods for several microphones."""

from dataclasses import dataclass

import numpy as np

from avworkbench.engine.core.sliced import Keep, Map, SlicedArray, keep_in_memory
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.lips import Lips


@dataclass(frozen=True, eq=False)
class MultichannelInput:
    mixture: SlicedArray
    """`(samples, microphones)` float32: two or more, none silent or dependent on the others."""
    rate: int
    activities: tuple[Activity, ...]
    """One a talker. The outputs come in this order."""
    keep: Keep = keep_in_memory
    lips: tuple[Lips, ...] = ()
    """One a talker, or none. They make the order of the outputs surer."""
    map_blocks: Map = map


@dataclass(frozen=True, eq=False)
class Demixing:
    sources: SlicedArray
    """`(samples, talkers)` float32: each talker's image at the first microphone."""
    mixing: np.ndarray
    """`(frequencies, microphones, talkers)`, real or complex; the first microphone's row is 1."""
    frequencies_hz: np.ndarray
    """`(frequencies,)`: just `[0]` where the mixing is the same at every frequency."""
    log_likelihood: np.ndarray
    """`(iterations,)`: the objective for each observation as learning went on."""

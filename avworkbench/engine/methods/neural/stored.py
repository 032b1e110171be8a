"""What a set of weights holds beside the network, and whether it fits this network."""

from functools import cache

import numpy as np

from avworkbench.engine.methods.neural.layers import Weights
from avworkbench.engine.methods.neural.network import VOICE_WIDTH, random_weights
from avworkbench.errors import WorkbenchError

VOICES = "voices"
"""`(talkers, VOICE_WIDTH)`. Starting weights have none."""
CURVE = "curve"
"""`(checkpoints, 2)`: steps and scores of the training so far."""


def network_of(weights: Weights) -> Weights:
    """The network's own arrays, as float32."""
    for name, shape in _shapes().items():
        if name not in weights or weights[name].shape != shape:
            raise WorkbenchError("the neural weights are for another network; train again")
        if not np.isfinite(weights[name]).all():
            raise WorkbenchError("the neural weights are damaged; train again")
    return {name: np.asarray(weights[name], np.float32) for name in _shapes()}


def voices_of(weights: Weights, talkers: int) -> np.ndarray:
    voices = weights.get(VOICES, np.zeros((talkers, VOICE_WIDTH)))
    if voices.shape != (talkers, VOICE_WIDTH):
        raise WorkbenchError(
            f"the neural weights were trained for {len(voices)} talkers, not {talkers}; train again"
        )
    return np.asarray(voices, np.float32)


@cache
def _shapes() -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in random_weights(0).items()}

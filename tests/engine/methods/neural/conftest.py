from types import SimpleNamespace

import numpy as np
import pytest

from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lips import Lips
from avworkbench.media.sound import read_sound
from avworkbench.resources import resource
from avworkbench.workflow.stages.network import starting_weights
from avworkbench.workflow.stages.tracking import find_mouths


@pytest.fixture(scope="session")
def start():
    return starting_weights()


@pytest.fixture(scope="session")
def demo():
    """The demo's true sources and lips."""
    (first, rate), (second, _) = (
        read_sound(resource(f"demo/demo.speaker{n}.flac")) for n in (1, 2)
    )
    lips = find_mouths(resource("demo/demo.mp4"))
    return SimpleNamespace(sources=np.hstack([first, second]), rate=rate, lips=lips)


@pytest.fixture(scope="session")
def numbered_lips():
    """Lips whose grey level is the frame's number."""

    def make(frames, per_s=25.0, cuts=(), absent=()):
        order = np.arange(frames)
        return Lips(
            times_s=order / per_s,
            boxes=np.zeros((frames, 4), np.float32),
            confidence=np.float32(~np.isin(order, absent)),
            cuts=np.isin(order, cuts),
            crops=np.tile(np.uint8(order % 256)[:, None, None], (1, 48, 48)),
            dct=np.zeros((frames, 20), np.float32),
            features=np.zeros((frames, FEATURES), np.float32),
        )

    return make

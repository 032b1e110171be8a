"""The part of a long recording that a multichannel method learns from, which bounds its cost."""

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.vision.activity import TICKS_PER_S

SILENT_BELOW = 1e-4
"""Of the power of the loudest tenth of the recording."""


def choose_excerpts(inputs: MultichannelInput, excerpts: int, excerpt_s: int) -> list[int]:
    """The rising starts, in seconds, of that many excerpts of a recording that outlasts them.

    They are spread over the recording, and every talker has a share, however seldom they speak.
    """
    size = excerpt_s * inputs.rate
    count = len(inputs.mixture) // size
    power = np.array(
        [inputs.mixture[at * size : (at + 1) * size][:, 0].var(dtype=float) for at in range(count)]
    )
    sounding = power > SILENT_BELOW * np.quantile(power, 0.9)
    moving = np.stack(
        [
            read_padded(each.active & each.seen, 0, count * excerpt_s * TICKS_PER_S)
            .reshape(count, -1)
            .mean(axis=1)
            for each in inputs.activities
        ]
    )
    free = np.ones(count, bool)
    for turn in range(excerpts):
        own = moving[turn % len(moving)]
        # Sound matters most, then the talker's own lips, then that the others are still.
        merit = np.where(free, 4 * sounding + own * (2 - moving.mean(axis=0)), -1)
        good = np.flatnonzero(merit >= merit.max() - 0.3)
        free[good[np.abs(good - (turn + 0.5) * count / excerpts).argmin()]] = False
    return (np.flatnonzero(~free) * excerpt_s).tolist()

"""The part of a recording that the talkers' patterns are first learned on."""

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.vision.activity import TICKS_PER_S

EXCERPT_S = 3
EXCERPTS = 8
SAMPLE_S = EXCERPT_S * EXCERPTS
SILENT_BELOW = 1e-4
"""Of the power of the loudest tenth of the recording."""


def choose_excerpts(inputs: MultichannelInput) -> list[int]:
    """The rising starts, in seconds, of excerpts of a recording that outlasts `SAMPLE_S`.

    They are spread over the recording, and every talker has a share, however seldom they speak.
    """
    size = EXCERPT_S * inputs.rate
    count = len(inputs.mixture) // size
    power = np.array(
        [inputs.mixture[at * size : (at + 1) * size][:, 0].var(dtype=float) for at in range(count)]
    )
    sounding = power > SILENT_BELOW * np.quantile(power, 0.9)
    moving = np.stack(
        [
            read_padded(each.active & each.seen, 0, count * EXCERPT_S * TICKS_PER_S)
            .reshape(count, -1)
            .mean(axis=1)
            for each in inputs.activities
        ]
    )
    free = np.ones(count, bool)
    for turn in range(EXCERPTS):
        own = moving[turn % len(moving)]
        # Sound matters most, then the talker's own lips, then that the others are still.
        merit = np.where(free, 4 * sounding + own * (2 - moving.mean(axis=0)), -1)
        good = np.flatnonzero(merit >= merit.max() - 0.3)
        free[good[np.abs(good - (turn + 0.5) * count / EXCERPTS).argmin()]] = False
    return (np.flatnonzero(~free) * EXCERPT_S).tolist()

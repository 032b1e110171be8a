"""A recording's sound and lips, cut into the windows that the network takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import Map, SlicedArray, read_padded
from avworkbench.engine.vision.lip_motion import LipMotion, lip_motion
from avworkbench.engine.vision.lips import Lips

# Whole seconds hold whole samples at every rate.
WINDOW_S = 10
SHORT_WINDOW_S = 5
WINDOWS_PER_TALKER = 3


@dataclass(frozen=True, eq=False)
class AudioVisual:
    mixture: SlicedArray
    """`(samples, 1)`."""
    rate: int
    lips: Sequence[Lips]
    map_blocks: Map = map

    @property
    def seconds(self) -> int:
        return ceil(len(self.mixture) / self.rate)

    @property
    def window_s(self) -> int:
        """There are only two lengths, since each has to be compiled."""
        return SHORT_WINDOW_S if self.seconds <= SHORT_WINDOW_S else WINDOW_S

    def fitted(self, start_s: int) -> int:
        """The start of the window that covers this one's sound with the least padding."""
        return max(min(start_s, self.seconds - self.window_s), 0)

    def sound(self, start_s: int) -> np.ndarray:
        span = start_s * self.rate, (start_s + self.window_s) * self.rate
        sound = read_padded(self.mixture, *span)[:, 0]
        return np.where(np.isfinite(sound), sound, 0).astype(np.float32)

    def motion(self, start_s: int) -> list[LipMotion]:
        span = start_s * LIP_FRAMES_PER_S, (start_s + self.window_s) * LIP_FRAMES_PER_S
        return [lip_motion(lips, *span) for lips in self.lips]

    @cached_property
    def telling_starts_s(self) -> list[int]:
        """Of the windows in which each talker's lips move most, as a share of everyone's, and of
        the one in which all are stillest, where an unseen voice is likeliest."""
        starts = [self.fitted(start_s) for start_s in range(0, max(self.seconds, 1), self.window_s)]
        activity = np.array([[np.abs(m).mean() for m, _ in self.motion(s)] for s in starts])
        merit = activity**2 / (activity.sum(axis=1, keepdims=True) + 1e-6)
        liveliest = np.argsort(-merit, axis=0)[:WINDOWS_PER_TALKER, activity.any(axis=0)]
        return [starts[i] for i in np.union1d(liveliest, activity.sum(axis=1).argmin())]

"""A prior on each talker's power over time, from the motion of their lips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from avworkbench.engine.core.sliced import read_padded
from avworkbench.engine.methods.spatial.band import Band
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity

HOLD_TICKS = 21
"""Moving lips count for the sound in a window of this length around them."""
STILL_PRESENCE = 0.1
"""On GRID's clips, the sound under still lips has about this share of the power."""
CONTRADICTED_ABOVE = 0.08
"""Of an equal share of the power. Lips that were read well reached 0.03 in simulated rooms."""
LOWEST_VOICE_HZ = 100


@dataclass(frozen=True, eq=False)
class LipPrior:
    """Each is `(talkers, ticks)`."""

    motion: np.ndarray
    """As a multiple of the talker's threshold."""
    seen: np.ndarray

    @classmethod
    def read(cls, activities: Sequence[Activity], ticks: Sequence[tuple[int, int]]) -> "LipPrior":
        """Spans of ticks, end to end. Outside an activity, the face is unseen."""

        def joined(values: np.ndarray) -> np.ndarray:
            return np.concatenate([read_padded(values, *span) for span in ticks])

        return cls(
            np.stack([joined(each.motion) / (each.moving_share + 1e-9) for each in activities]),
            np.stack([joined(each.seen) for each in activities]),
        )

    def presence(self, times_s: np.ndarray, window_s: float) -> np.ndarray:
        """`(talkers, frames)`: from `STILL_PRESENCE` under still lips to 1 if moving or unseen."""
        moving = np.where(self.seen, np.clip(self.motion, 0, 1) ** 2, 1)
        # Only the middle half of a Hann window carries much weight.
        moving = maximum_filter1d(moving, HOLD_TICKS + round(window_s / 2 * TICKS_PER_S))
        ticks = np.clip(np.round(times_s * TICKS_PER_S).astype(int), 0, moving.shape[1] - 1)
        return np.maximum(moving[:, ticks], STILL_PRESENCE).astype(np.float32)

    def without(self, talkers: np.ndarray) -> "LipPrior":
        """With the faces of the `(talkers,)` that are true unseen throughout."""
        return replace(self, seen=self.seen & ~talkers[:, None])

    def contradicted(self, power: np.ndarray, band: Band, length: int) -> np.ndarray:
        """Which talkers in `(talkers, bins, frames)` are louder than the rest under still lips.

        A mask, a beard or a poor threshold hides speech, and such lips would only do harm.
        """
        power = power[:, band.frequencies_hz >= LOWEST_VOICE_HZ].sum(axis=1)
        still = self.presence(band.times_s(length), band.stft.size / band.rate) < 0.5
        others = np.maximum(power.sum(axis=0) - power, 0)
        # One voice split over two outputs keeps its proportions, whichever got more of it.
        usual = power.sum(axis=1, keepdims=True) / (others.sum(axis=1, keepdims=True) + 1e-12)
        excess = np.maximum(power - 3 * np.maximum(usual, 1) * others, 0)
        return (excess * still).sum(axis=1) > CONTRADICTED_ABOVE * power.sum() / len(power)

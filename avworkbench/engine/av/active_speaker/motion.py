"""Are these lips moving as much as they do in speech?"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from avworkbench.engine.av.active_speaker.articulation import (
    STEPS_PER_S,
    Articulation,
    articulation,
)
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity
from avworkbench.engine.vision.lips import Lips

SMOOTHING_STEPS = 2.5
SPEAKING_SPEED_LIMITS = (0.07, 0.25)
"""Without them, a face that never speaks, or one that is thrown about, would set its own scale."""
GUESS_STEPS = 25
MOVING_FROM = 0.45
"""Of the talker's speed in speech."""
STEEPNESS = 5.0
INACTIVE_SHARE = 0.8
"""Of its speed, a mouth keeps this much where lip activity, which the user can set, says still."""


@dataclass(frozen=True, eq=False)
class Mouth:
    articulation: Articulation
    speed: np.ndarray
    """`(steps,)`, smoothed over a syllable, less the camera's noise."""
    seen: np.ndarray

    def moving(self, steps: np.ndarray, speaking: np.ndarray) -> np.ndarray:
        """0 to 1 at every step, on a scale set by the chance of `speaking` at `steps`."""
        weights = speaking * self.seen[steps]
        guess = np.percentile(self.speed[self.seen], 85) if self.seen.any() else 0
        usual = (weights @ self.speed[steps] + GUESS_STEPS * guess) / (weights.sum() + GUESS_STEPS)
        threshold = MOVING_FROM * np.clip(usual, *SPEAKING_SPEED_LIMITS)
        return expit(STEEPNESS * np.log(self.speed / threshold + 1e-6))


def watch(lips: Lips, activity: Activity, first: int, last: int) -> Mouth:
    """Steps `first` up to `last` of one talker."""
    moves = articulation(lips, first / STEPS_PER_S, last - first)
    ticks = np.minimum(np.arange(first, last) * TICKS_PER_S // STEPS_PER_S, len(activity.seen) - 1)
    total, known = gaussian_filter1d(np.array([moves.speed, moves.known]), SMOOTHING_STEPS, axis=1)
    seen = activity.seen[ticks] & (known > 0.3)
    speed = np.where(seen, total / np.maximum(known, 0.3), 0)
    if seen.any():
        rest, fast = np.percentile(speed[seen], [5, 95])
        speed = np.sqrt(np.maximum(speed**2 - min(rest, fast / 3) ** 2, 0))
    return Mouth(moves, speed * np.where(activity.active[ticks], 1, INACTIVE_SHARE), seen)

from typing import NamedTuple

import numpy as np
import pytest
from scipy.signal import lfilter

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity


class Talk(NamedTuple):
    """Bursts of low-pitched noise, and lips that move a little ahead of them."""

    sources: np.ndarray
    active: np.ndarray
    activities: tuple[Activity, ...]
    rate: int

    def inputs(self, mixing, snr_db=30):
        """`mixing` is one matrix, or one for each sample."""
        clean = (np.asarray(mixing, float) @ self.sources[..., None])[..., 0]
        noise = np.random.default_rng(0).standard_normal(clean.shape) * clean.std()
        mixture = clean + noise * 10 ** (-snr_db / 20)
        return MultichannelInput(mixture.astype(np.float32), self.rate, self.activities)


@pytest.fixture(scope="session")
def talk():
    def make(talkers=2, duration_s=8, rate=8000, seed=0):
        rng = np.random.default_rng(seed)
        phrases = rng.random((2 * duration_s + 2, talkers)) < 0.55
        ticks = np.repeat(phrases, TICKS_PER_S // 2, axis=0)
        active = ticks[np.arange(duration_s * rate) * TICKS_PER_S // rate]
        bursts = rng.standard_normal(active.shape) * (active + 0.003)
        sources = lfilter([1], [1, -np.exp(-1500 / rate)], bursts, axis=0)
        activities = tuple(
            Activity(0.1 * own[11:].astype(np.float32), np.ones(len(own) - 11, bool), 5.0, 0.03)
            for own in ticks.T
        )
        return Talk(0.03 * sources / sources.std(), active, activities, rate)

    return make

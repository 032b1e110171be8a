import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.audio.correlation import cross_correlation, lags, shared_energy


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_correlation_is_numpys(first, second, seed):
    random = np.random.default_rng(seed)
    series, other = random.normal(size=(first, 2)), random.normal(size=(second, 2))
    expected = sum(np.correlate(a, b, "full") for a, b in zip(series.T, other.T, strict=True))
    np.testing.assert_allclose(cross_correlation(series, other), expected, atol=1e-9)
    assert len(lags(series, other)) == len(expected)


def test_shared_energy_is_the_variance_of_chance():
    series, other = np.random.default_rng(0).normal(size=(2, 2000, 4)) * np.arange(2000)[:, None]
    scores = cross_correlation(series, other) / np.sqrt(4 * shared_energy(series, other) + 1)
    assert scores[500:-500].std() == pytest.approx(1, abs=0.1)

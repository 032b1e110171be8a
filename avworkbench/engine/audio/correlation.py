"""Cross-correlation of two series of feature vectors, at every lag at which they meet."""

import numpy as np
import scipy.fft


def cross_correlation(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The sum of `series[frame + lag] * other[frame]` over frames and columns, at all `lags`."""
    count = len(series) + len(other) - 1
    size = scipy.fft.next_fast_len(count, real=True)
    spectrum = sum(
        scipy.fft.rfft(first.astype(np.float64), size)
        * scipy.fft.rfft(second[::-1].astype(np.float64), size)
        for first, second in zip(series.T, other.T, strict=True)
    )
    return scipy.fft.irfft(spectrum, size)[:count]


def shared_energy(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The product of their frames' powers, summed at all `lags`.

    If the series are unrelated, the variance of `cross_correlation` is in proportion to it.
    """
    powers = (np.mean(each**2, axis=1, keepdims=True) for each in (series, other))
    return np.maximum(cross_correlation(*powers), 0)


def lags(series: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.arange(1 - len(other), len(series))

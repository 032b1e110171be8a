"""The inner loop: one small Hermitian inverse for every time-frequency bin.

Frames are the last axis of every array, so that each innermost loop compiles to vector code.
A Hermitian matrix is packed into a real one: real parts on and below the diagonal, and the
imaginary part of each `[i, j]` below it at `[j, i]`.
"""

import numpy as np
from numba import njit

LOADING = np.float32(1e-5)
"""Share of each bin's power that is taken as white noise. It keeps float32 inverses sound."""

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def _invert(matrix: np.ndarray, pivots: np.ndarray, column: np.ndarray) -> None:
    """Turns packed `(size, size, frames)` into minus its inverse, by the sweep operator."""
    size, _, frames = matrix.shape
    for k in range(size):
        for t in range(frames):
            pivots[k, t] = matrix[k, k, t]
        for t in range(frames):
            matrix[k, k, t] = np.float32(-1) / pivots[k, t]
        for i in range(size):
            if i == k:
                continue
            low, high, sign = min(i, k), max(i, k), np.float32(1 if i > k else -1)
            real, imag, scale = matrix[high, low], matrix[low, high], matrix[k, k]
            kept_real, kept_imag, diagonal = column[0, i], column[1, i], matrix[i, i]
            for t in range(frames):
                kept_real[t] = real[t]
                kept_imag[t] = sign * imag[t]
            for t in range(frames):
                diagonal[t] += (real[t] * real[t] + imag[t] * imag[t]) * scale[t]
            for j in range(i):
                if j == k:
                    continue
                to_real, to_imag = matrix[i, j], matrix[j, i]
                other_real, other_imag = column[0, j], column[1, j]
                for t in range(frames):
                    to_real[t] += scale[t] * (
                        kept_real[t] * other_real[t] + kept_imag[t] * other_imag[t]
                    )
                    to_imag[t] += scale[t] * (
                        kept_imag[t] * other_real[t] - kept_real[t] * other_imag[t]
                    )
            for t in range(frames):
                real[t] *= -scale[t]
                imag[t] *= -scale[t]


@_compiled
def _solve(negated: np.ndarray, observed: np.ndarray, solved: np.ndarray) -> None:
    """`solved = -negated @ observed`, both `(2, size, frames)` real and imaginary parts."""
    size, _, frames = negated.shape
    for i in range(size):
        to_real, to_imag = solved[0, i], solved[1, i]
        for t in range(frames):
            to_real[t] = -negated[i, i, t] * observed[0, i, t]
            to_imag[t] = -negated[i, i, t] * observed[1, i, t]
        for j in range(size):
            if j == i:
                continue
            low, high, sign = min(i, j), max(i, j), np.float32(1 if i > j else -1)
            real, imag = negated[high, low], negated[low, high]
            x_real, x_imag = observed[0, j], observed[1, j]
            for t in range(frames):
                to_real[t] -= real[t] * x_real[t] - sign * imag[t] * x_imag[t]
                to_imag[t] -= real[t] * x_imag[t] + sign * imag[t] * x_real[t]


@_compiled
def _outer(vector: np.ndarray, packed: np.ndarray) -> None:
    _, size, frames = vector.shape
    for i in range(size):
        for j in range(i + 1):
            i_real, i_imag, j_real, j_imag = vector[0, i], vector[1, i], vector[0, j], vector[1, j]
            real, imag = packed[i, j], packed[j, i]
            for t in range(frames):
                imag[t] = i_imag[t] * j_real[t] - i_real[t] * j_imag[t]
            for t in range(frames):
                real[t] = i_real[t] * j_real[t] + i_imag[t] * j_imag[t]


@_compiled
def expect(
    observed: np.ndarray,
    variances: np.ndarray,
    covariances: np.ndarray,
    solved: np.ndarray,
    pivots: np.ndarray,
    found: np.ndarray,
    expected: np.ndarray,
    found_matrix: np.ndarray,
    expected_matrix: np.ndarray,
) -> None:
    """Fills the last six arrays from the first three. `gaussian.BinPosterior` describes them."""
    bins, _, size, frames = observed.shape
    components = variances.shape[0]
    matrix = np.empty((size, size, frames), np.float32)
    outer = np.empty((size, size, frames), np.float32)
    column = np.empty((2, size, frames), np.float32)
    for f in range(bins):
        for i in range(size):
            for j in range(size):
                entry = matrix[i, j]
                for t in range(frames):
                    entry[t] = 0
                for k in range(components):
                    value, variance = covariances[k, f, i, j], variances[k, f]
                    if i == j:
                        value += LOADING
                    for t in range(frames):
                        entry[t] += value * variance[t]
        _invert(matrix, pivots[f], column)
        _solve(matrix, observed[f], solved[f])
        _outer(solved[f], outer)
        for k in range(components):
            variance, to_found, to_expected = variances[k, f], found[k, f], expected[k, f]
            for t in range(frames):
                to_found[t] = 0
                to_expected[t] = 0
            for i in range(size):
                for j in range(size):
                    value = covariances[k, f, i, j]
                    value += LOADING if i == j else value
                    square, entry = outer[i, j], matrix[i, j]
                    found_sum = expected_sum = np.float32(0)
                    for t in range(frames):
                        to_found[t] += value * square[t]
                        to_expected[t] -= value * entry[t]
                        found_sum += variance[t] * square[t]
                        expected_sum -= variance[t] * entry[t]
                    found_matrix[k, f, i, j] = found_sum
                    expected_matrix[k, f, i, j] = expected_sum

"""The local Gaussian model of Duong, Vincent and Gribonval.

Each time-frequency bin is a sum of components, here the talkers and the noise. Component `k` is
complex Gaussian with covariance `variances[k, f, t] * covariances[k, f]`: a power that comes and
goes, times a full-rank spatial pattern of unit trace.
"""

from dataclasses import dataclass

import numpy as np

from avworkbench.engine.methods.spatial.kernel import expect

TINY = 1e-20


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def trace(matrices: np.ndarray) -> np.ndarray:
    return np.einsum("...ii->...", matrices).real


def unit_trace(matrices: np.ndarray, loading: float = 1e-6) -> np.ndarray:
    """Hermitian, with this share of white added, so that a zero matrix becomes white."""
    size = matrices.shape[-1]
    matrices = (matrices + adjoint(matrices)) / (2 * trace(matrices)[..., None, None] + TINY)
    matrices += np.eye(size, dtype=np.float32) * (loading / size)
    return (matrices / trace(matrices)[..., None, None]).astype(np.complex64)


def _packed(matrices: np.ndarray) -> np.ndarray:
    below = np.tri(matrices.shape[-1], dtype=bool)
    return np.ascontiguousarray(np.where(below, matrices.real, -matrices.imag), np.float32)


def _unpacked(packed: np.ndarray) -> np.ndarray:
    below = np.tri(packed.shape[-1], dtype=bool)
    mirrored = packed.swapaxes(-1, -2)
    imag = np.where(below, mirrored, packed) * (below.astype(np.float32) - below.T)
    return np.where(below, packed, mirrored) + 1j * imag


@dataclass(frozen=True, eq=False)
class BinPosterior:
    """With `S` a bin's total covariance, `R` a component's pattern and `z = inv(S) x`.

    The log-likelihood's slope along a variance is `found - expected`, and along a pattern it is
    `found_matrix - expected_matrix`.
    """

    solved: np.ndarray
    """`(bins, 2, channels, frames)`: the real and imaginary parts of `z`."""
    pivots: np.ndarray
    """`(bins, channels, frames)`: their product is the determinant of `S`."""
    found: np.ndarray
    """`(components, bins, frames)`: `z' R z`."""
    expected: np.ndarray
    """`(components, bins, frames)`: the trace of `inv(S) R`."""
    found_matrix: np.ndarray
    """`(components, bins, channels, channels)`, packed: variance times `z z'`, over frames."""
    expected_matrix: np.ndarray
    """The same for `inv(S)`."""


class WhitenedSpectra:
    """Spectra, whitened at each frequency. Variances and patterns describe the whitened ones.

    Whitening takes out the gain and phase of each microphone, and spreads apart talkers whom
    close microphones hear nearly alike, which float32 could not otherwise tell apart.
    """

    def __init__(self, spectra: np.ndarray, reference: np.ndarray) -> None:
        """`spectra` is `(channels, bins, frames)`, of sound that peaks near 1.

        Results are as heard in the sum of the channels that `reference` weights.
        """
        spectra = spectra.transpose(1, 0, 2)
        self.bins, self.channels, self.frames = spectra.shape
        covariance = (spectra @ adjoint(spectra)).astype(np.complex128) / self.frames
        power = np.einsum("fii->fi", covariance).real
        loading = 1e-5 * power + 1e-10 * power.mean() + 1e-14
        self.colouring = np.linalg.cholesky(covariance + loading[..., None] * np.eye(self.channels))
        self.whitening = np.linalg.inv(self.colouring)
        self._reference = reference @ self.colouring
        self._whitened = self.whitening.astype(np.complex64) @ spectra
        self._parts = np.ascontiguousarray(np.stack([self._whitened.real, self._whitened.imag], 1))
        self.power = np.einsum("fpct,fpct->ft", self._parts, self._parts)

    def scatter(self, weights: np.ndarray) -> np.ndarray:
        """Each frequency's sum of `x x'` under `(bins, frames)` weights."""
        return (self._whitened * weights[:, None]) @ adjoint(self._whitened)

    def posterior(self, variances: np.ndarray, covariances: np.ndarray) -> BinPosterior:
        posterior = BinPosterior(
            np.empty_like(self._parts),
            np.empty(self._whitened.shape, np.float32),
            np.empty_like(variances),
            np.empty_like(variances),
            np.empty(covariances.shape, np.float32),
            np.empty(covariances.shape, np.float32),
        )
        expect(self._parts, variances, _packed(covariances), *vars(posterior).values())
        return posterior

    def log_likelihood(self, posterior: BinPosterior) -> float:
        """For each whitened observation."""
        cost = np.vdot(posterior.solved, self._parts) + np.log(posterior.pivots).sum()
        return float(-cost / posterior.pivots.size - np.log(np.pi))

    def coloured(self, covariances: np.ndarray) -> np.ndarray:
        """Patterns in terms of the channels themselves."""
        return self.colouring @ covariances @ adjoint(self.colouring)

    def whitened_patterns(self, coloured: np.ndarray) -> np.ndarray:
        return unit_trace(self.whitening @ coloured @ adjoint(self.whitening))

    def reference_power(self, covariances: np.ndarray) -> np.ndarray:
        """`(components, bins, 1)`: the power that unit variance gives in the reference channel."""
        power = np.einsum("fi,kfij,fj->kf", self._reference, covariances, self._reference.conj())
        return np.abs(power[..., None]).astype(np.float32)

    def means(self, variances: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """`(components, bins, frames)`: the posterior means, which add up to what is heard."""
        solved = self.posterior(variances, covariances).solved
        rows = np.einsum("fi,kfij->fkj", self._reference, covariances)
        spectra = rows.astype(np.complex64) @ (solved[:, 0] + 1j * solved[:, 1])
        return spectra.transpose(1, 0, 2) * variances


def improved_covariances(
    covariances: np.ndarray, posterior: BinPosterior
) -> tuple[np.ndarray, np.ndarray]:
    """Likelier patterns for the first components, and the factor that each one's power gained.

    EM all but stalls on a pattern that is near rank one. This step, `R <- K R K'` with
    `K = 2 inv(found + expected) found`, has the same fixed points and is a damped Newton step on
    the root of `R`. It keeps `R` positive, and no eigenvalue of `K` exceeds 2.
    """
    count, identity = len(covariances), np.eye(covariances.shape[-1], dtype=np.float32)
    found, expected = posterior.found_matrix[:count], posterior.expected_matrix[:count]
    total = found + expected
    total += (1e-5 * np.abs(trace(total)) + 1e-12)[..., None, None] * identity
    step = identity + np.linalg.solve(_unpacked(total), _unpacked(found - expected))
    moved = step @ covariances @ adjoint(step)
    return unit_trace(moved), np.clip(trace(moved), 0.01, 4)

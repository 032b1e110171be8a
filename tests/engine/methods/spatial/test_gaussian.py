import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from avworkbench.engine.methods.spatial.gaussian import (
    WhitenedSpectra,
    adjoint,
    improved_covariances,
    unit_trace,
)


def complex_normal(random, *shape):
    return (random.standard_normal((*shape, 2)) @ [1, 1j] / np.sqrt(2)).astype(np.complex64)


def problem(seed, channels, components, bins=3, frames=19):
    random = np.random.default_rng(seed)
    roots = complex_normal(random, components, bins, channels, channels)
    variances = random.lognormal(0, 1, (components, bins, frames)).astype(np.float32)
    spectra = complex_normal(random, channels, bins, frames)
    return spectra, variances, unit_trace(roots @ adjoint(roots), 0.1)


@given(st.integers(0, 999), st.integers(2, 8), st.integers(1, 7))
def test_posterior_means_are_the_textbook_wiener_filter(seed, channels, components):
    spectra, variances, covariances = problem(seed, channels, components)
    observations = WhitenedSpectra(spectra, np.eye(channels)[0])
    each = variances[..., None, None] * observations.coloured(covariances)[:, :, None]
    solved = np.linalg.solve(each.sum(axis=0), spectra.transpose(1, 2, 0)[..., None])
    means = observations.means(variances, covariances)
    np.testing.assert_allclose(means, (each @ solved)[..., 0, 0], atol=5e-3)
    np.testing.assert_allclose(means.sum(axis=0), spectra[0], atol=5e-3)


@pytest.mark.parametrize("channels", [2, 3, 8])
def test_likelihood_and_its_slope_agree_with_scipy(channels):
    spectra, variances, covariances = problem(0, channels, 3)
    observations = WhitenedSpectra(spectra, np.eye(channels)[0])
    whitened = observations.whitening @ spectra.transpose(1, 0, 2)

    def oracle(variances):
        total = np.einsum("kft,kfij->ftij", variances, covariances.astype(complex))
        real = np.block([[total.real, -total.imag], [total.imag, total.real]]) / 2
        parts = np.concatenate([whitened.real, whitened.imag], axis=1)
        return sum(
            multivariate_normal(cov=real[f, t]).logpdf(parts[f, :, t])
            for f, t in np.ndindex(variances.shape[1:])
        )

    posterior = observations.posterior(variances, covariances)
    exact = oracle(variances)
    assert observations.log_likelihood(posterior) == pytest.approx(exact / spectra.size, abs=1e-3)
    nudged = variances.astype(float)
    nudged[1, 2, 5] += 1e-6
    slope = (posterior.found - posterior.expected)[1, 2, 5]
    assert slope == pytest.approx((oracle(nudged) - exact) / 1e-6, rel=0.01)


@pytest.mark.parametrize("channels", [2, 4])
def test_known_patterns_are_recovered_from_known_variances(channels):
    random = np.random.default_rng(1)
    roots = complex_normal(random, 3, 1, channels, channels) * 0.2 ** np.arange(channels)
    variances = random.lognormal(0, 2, (3, 1, 4000)).astype(np.float32)
    sources = complex_normal(random, 3, 1, channels, 4000) * np.sqrt(variances[:, :, None])
    spectra = (roots @ sources).sum(axis=0).transpose(1, 0, 2).astype(np.complex64)
    observations = WhitenedSpectra(spectra, np.eye(channels)[0])

    covariances = unit_trace(np.zeros(roots.shape, np.complex64))
    history = []
    for _ in range(25):
        posterior = observations.posterior(variances, covariances)
        history.append(observations.log_likelihood(posterior))
        covariances, gain = improved_covariances(covariances, posterior)
        variances *= gain[..., None]

    assert np.diff(history).min() > -1e-3
    found = unit_trace(observations.coloured(covariances))
    np.testing.assert_allclose(found, unit_trace(roots @ adjoint(roots)), atol=0.03)

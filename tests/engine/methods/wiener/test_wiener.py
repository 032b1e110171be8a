from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.signal import ShortTimeFFT
from scipy.signal.windows import hann
from scipy.stats import multivariate_normal

from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.wiener.features import context_vectors
from avworkbench.engine.methods.wiener.filter import WienerFilter, wiener_gains
from avworkbench.engine.methods.wiener.gmm import JointGmm, fit_joint_gmm
from avworkbench.engine.methods.wiener.levels import fit_levels
from avworkbench.engine.methods.wiener.model import PAPER_ANALYSIS, train_wiener
from avworkbench.progress import SILENT
from avworkbench.resources import resource
from avworkbench.workflow.storage.speaker import SpeakerModel

RANDOM = np.random.default_rng(0)
MIXTURE = RANDOM.normal(size=(4000, 1)).astype(np.float32)
LOG_POWERS = RANDOM.normal(size=(52, 23, 3)).astype(np.float32)


@pytest.fixture(scope="module")
def utterances():
    return SpeakerModel.load(resource("demo/speaker1.avspeaker")).utterances()


def test_the_estimate_weights_each_components_mode_by_its_posterior():
    random = np.random.default_rng(1)
    factors = random.normal(size=(3, 4, 4))
    gmm = JointGmm(
        np.array([0.2, 0.3, 0.5]), random.normal(size=(3, 4)), factors @ factors.mT + np.eye(4)
    )
    visual = random.normal(size=2)
    modes, posteriors = [], []
    for weight, mean, covariance in zip(*vars(gmm).values(), strict=True):
        joint = multivariate_normal(mean, covariance)
        modes.append(minimize(lambda a, joint=joint: -joint.logpdf([*a, *visual]), np.zeros(2)).x)
        posteriors.append(weight * multivariate_normal(mean[2:], covariance[2:, 2:]).pdf(visual))
    expected = np.log(np.average(np.exp(modes), axis=0, weights=posteriors))
    np.testing.assert_allclose(gmm.estimate_audio(visual[None])[0], expected, atol=1e-4)


def test_the_gmm_learns_a_bent_relation_at_any_scale():
    visual = np.random.default_rng(2).uniform(-1000, 1000, (2000, 1))
    gmm = fit_joint_gmm(np.abs(visual) / 1000, visual, 4)
    left, middle, right = gmm.estimate_audio(np.array([[-700.0], [0.0], [700.0]]))[:, 0]
    assert middle < 0.3 and (left, right) == pytest.approx((0.7, 0.7), abs=0.1)


def test_gains_are_each_talkers_share_even_when_powers_overflow():
    powers = np.exp(LOG_POWERS)
    np.testing.assert_allclose(
        wiener_gains(LOG_POWERS + 200), powers / powers.sum(-1, keepdims=True), atol=1e-4
    )


def test_the_filter_is_the_papers_section_4_done_with_scipy():
    curve, centres = GainCurve("h4"), PAPER_ANALYSIS.filterbank.edges_hz[1:-1]
    stft = ShortTimeFFT(hann(160, sym=False), 80, 8000, mfft=256)
    spectra = stft.stft(MIXTURE[:, 0])
    powers = np.exp(LOG_POWERS[: spectra.shape[1]])
    spline = CubicSpline(centres, curve(powers[..., 0] / powers.sum(-1)).T)
    expected = stft.istft(
        spectra * spline(stft.f.clip(centres[0], centres[-1])).clip(0, 1), k1=4000
    )
    ours = WienerFilter(MIXTURE, 8000, LOG_POWERS, PAPER_ANALYSIS).render(0, 4000, [curve] * 3)
    np.testing.assert_allclose(ours[:, 0], expected, atol=1e-4)


@given(st.sampled_from([8000, 11025, 44100]), st.integers(1, 3999))
def test_rendering_in_two_parts_changes_nothing(rate, split):
    wiener, curves = (
        WienerFilter(MIXTURE, rate, LOG_POWERS, PAPER_ANALYSIS),
        [GainCurve("h3")] * 3,
    )
    parts = np.vstack([wiener.render(0, split, curves), wiener.render(split, 4000, curves)])
    np.testing.assert_allclose(parts, wiener.render(0, 4000, curves), atol=1e-5)


@given(st.floats(-4, 4))
def test_a_level_difference_is_recovered(difference):
    estimated = np.random.default_rng(3).normal(0, 3, (2000, 2))
    levels = fit_levels(estimated, np.logaddexp(estimated[:, 0] + difference, estimated[:, 1]))
    assert levels[0] - levels[1] == pytest.approx(difference, abs=0.01 + 0.1 * abs(difference))


def test_context_vectors_ignore_the_light_and_the_block_they_are_made_in(utterances):
    lips, times_s = utterances[0].lips, np.arange(50, 200) / 100
    vectors = context_vectors(lips, times_s)
    dimmed = context_vectors(replace(lips, crops=lips.crops * 0.5 + 20), times_s)
    np.testing.assert_allclose(dimmed, vectors, atol=0.005)
    np.testing.assert_allclose(context_vectors(lips, times_s[100:]), vectors[100:], atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("paper", [False, True])
def test_a_model_does_not_depend_on_the_level_of_its_takes(utterances, paper):
    quiet = [replace(utterance, sound=utterance.sound / 64) for utterance in utterances[:2]]
    times_s, lips = np.arange(100) / 100, utterances[2].lips
    loud, soft = (
        train_wiener(each, paper=paper, progress=SILENT) for each in (utterances[:2], quiet)
    )
    np.testing.assert_allclose(
        loud.estimate(lips, times_s), soft.estimate(lips, times_s), atol=0.05
    )
    assert loud.gmm.means.shape[1] == (23 + 20 if paper else 56 + 16)

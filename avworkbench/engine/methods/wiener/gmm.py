"""The joint density of audio and visual vectors, and the MAP estimate (equations 8 to 10)."""

import warnings
from dataclasses import dataclass

import numpy as np

MAX_ITERATIONS = 25
# Broad components forgive a new day's light and framing.
VARIANCE_FLOOR = 0.2


@dataclass(frozen=True, eq=False)
class JointGmm:
    """A full-covariance mixture over `[audio, visual]`."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def estimate_audio(self, visual: np.ndarray) -> np.ndarray:
        """Each component's most probable filterbank, weighted by its posterior given `visual`.

        The vectors are log powers, but it is the powers that are weighted: a talker who may be
        speaking then has some power, where an average of logarithms would give them next to none.
        """
        split = self.means.shape[1] - visual.shape[1]
        cholesky = np.linalg.cholesky(self.covariances[:, split:, split:])
        whitening = np.linalg.inv(cholesky).mT
        whitened = (visual - self.means[:, None, split:]) @ whitening
        log_posterior = (np.log(self.weights) - np.log(np.diagonal(cholesky, 0, 1, 2)).sum(axis=1))[
            :, None
        ] - 0.5 * np.einsum("cfv,cfv->cf", whitened, whitened)
        regression = whitening.mT @ self.covariances[:, split:, :split]
        modes = self.means[:, None, :split] + whitened @ regression
        return _log_sum_exp(modes + (log_posterior - _log_sum_exp(log_posterior))[..., None])


def _log_sum_exp(values: np.ndarray) -> np.ndarray:
    """Over the components. Several times as fast as scipy's, which this spends its time in."""
    top = values.max(axis=0)
    return top + np.log(np.exp(values - top, dtype=np.float32).sum(axis=0))


def fit_joint_gmm(audio: np.ndarray, visual: np.ndarray, components: int) -> JointGmm:
    """EM on standardised vectors, so that one floor suits every dimension."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    joint = np.hstack([audio, visual]).astype(np.float64)
    centre, scale = joint.mean(axis=0), joint.std(axis=0) + 1e-6
    mixture = GaussianMixture(
        components,
        covariance_type="full",
        reg_covar=VARIANCE_FLOOR,
        max_iter=MAX_ITERATIONS,
        tol=0.01,
        random_state=0,
    )
    # Stopping early is deliberate: later iterations do not improve the estimates.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit((joint - centre) / scale)
    return JointGmm(
        mixture.weights_,
        mixture.means_ * scale + centre,
        mixture.covariances_ * np.outer(scale, scale),
    )

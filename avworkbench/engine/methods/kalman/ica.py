"""Infomax by the natural gradient, with the paper's prior p(s) ∝ 1 / cosh(s) (equation 2)."""

import numpy as np

from avworkbench.engine.methods.kalman.model import variance_floor
from avworkbench.progress import Progress

MOST_ITERATIONS = 300
GRADIENT_TOLERANCE = 1e-4
SMALLEST_STEP = 1e-4


def infomax(samples: np.ndarray, sources: int, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The `(sources, microphones)` demixing matrix, and the log likelihood a sample as it rose.

    `samples` is `(samples, microphones)` with zero mean. Spare microphones are projected away.
    """
    values, vectors = np.linalg.eigh(samples.T @ samples / len(samples))
    values = np.maximum(values[-sources:], variance_floor(np.abs(values)))
    whitening = (vectors[:, -sources:] / np.sqrt(values)).T
    white = (whitening @ samples.T).astype(np.float32)

    # Principal axes can lie exactly on a saddle, so the start is turned a little.
    identity = np.eye(sources)
    demixing = identity + 0.1 * (np.tri(sources) - np.tri(sources).T)
    likelihood, gradient = _evaluate(demixing, white)
    history, step = [likelihood], 0.5
    for iteration in range(MOST_ITERATIONS):
        progress(iteration / MOST_ITERATIONS)
        if np.abs(gradient).max() < GRADIENT_TOLERANCE or step < SMALLEST_STEP:
            break
        trial = (identity + step * gradient) @ demixing
        trial_likelihood, trial_gradient = _evaluate(trial, white)
        # A direction with no sound in it would be amplified without end.
        if trial_likelihood > history[-1] and np.abs(trial).max() < 1e3:
            demixing, gradient, step = trial, trial_gradient, 1.3 * step
            history.append(trial_likelihood)
        else:
            step /= 2
    return demixing @ whitening, np.array(history) - np.log(values).sum() / 2


def _evaluate(demixing: np.ndarray, white: np.ndarray) -> tuple[float, np.ndarray]:
    """The log likelihood a sample, and its natural gradient `I - E tanh(y) y'`."""
    outputs = demixing.astype(np.float32) @ white
    sources, count = outputs.shape
    size = np.abs(outputs)
    log_2_cosh = size + np.log(1 + np.exp(-2 * np.minimum(size, 20)))
    log_prior = sources * np.log(2 / np.pi) - log_2_cosh.sum(dtype=np.float64) / count
    gradient = np.eye(sources) - np.tanh(outputs) @ outputs.T / count
    return float(np.linalg.slogdet(demixing)[1] + log_prior), gradient

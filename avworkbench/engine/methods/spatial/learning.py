"""Fitting the model in one band: the steps, and the priors on the talkers' power."""

from dataclasses import dataclass

import cv2
import numpy as np

from avworkbench.engine.methods.spatial.gaussian import (
    BinPosterior,
    WhitenedSpectra,
    improved_covariances,
)

SPEECH_FLOOR = 1e-3
"""Of the noise's power."""
NEIGHBOUR_BINS = 5
NEIGHBOUR_FRAMES = (0.25, 1.0, 0.25)
ANCHOR_FRAMES = 8.0
"""A pattern learned beforehand counts as this many frames of the talker."""


@dataclass(frozen=True, eq=False)
class GaussianModel:
    """The talkers and then the noise, in terms of `WhitenedSpectra`. A `Learner` changes it."""

    variances: np.ndarray
    """`(talkers + 1, bins, frames)` float32."""
    covariances: np.ndarray
    """`(talkers + 1, bins, channels, channels)` complex64."""


def local_mean(planes: np.ndarray) -> np.ndarray:
    """Over each bin's nearest neighbours, in `(planes, bins, frames)` float32."""
    along = np.array(NEIGHBOUR_FRAMES) / sum(NEIGHBOUR_FRAMES)
    across = np.full(NEIGHBOUR_BINS, 1 / NEIGHBOUR_BINS)
    return np.stack([cv2.sepFilter2D(plane, -1, along, across) for plane in planes])


@dataclass(frozen=True, eq=False)
class Priors:
    lips: np.ndarray
    """`(talkers, frames)`: a factor of at most 1 on each talker's power."""
    coupling: float
    """From 0 to 1: how far each bin's power follows the `coupled_bins` around it."""
    coupled_bins: int
    damping: float
    """From 0 for a full step in the variances, to 2 for one like EM's, which is slow but safe."""
    anchor: np.ndarray | None
    """The talkers' patterns, as learned on other parts of the recording."""


class Learner:
    """Improves the talkers' part of a model, in place."""

    def __init__(self, observations: WhitenedSpectra, model: GaussianModel, priors: Priors) -> None:
        self._observations, self._model, self._priors = observations, model, priors
        self._speech, self._patterns = model.variances[:-1], model.covariances[:-1]

    def step(self, *, variances: bool = True, patterns: bool = True) -> BinPosterior:
        """Returns the posterior that the step began from."""
        posterior = self._observations.posterior(self._model.variances, self._model.covariances)
        # How many of each bin's dimensions a talker dominates.
        dominance = self._speech * np.maximum(posterior.expected[:-1], 1e-9)
        if patterns:
            self._patterns[:], gain = improved_covariances(self._patterns, posterior)
            self._draw_to_anchor(dominance)
            if not variances:
                self._speech *= gain[..., None]
        if variances:
            self._speech[:] = self._coupled(self._posterior_power(posterior, dominance))
        return posterior

    def _draw_to_anchor(self, dominance: np.ndarray) -> None:
        if self._priors.anchor is not None:
            evidence = np.einsum("kft,kft->kf", dominance, dominance)[..., None, None]
            share = ANCHOR_FRAMES / (ANCHOR_FRAMES + evidence)
            self._patterns += (self._priors.anchor - self._patterns) * share

    def _posterior_power(self, posterior: BinPosterior, dominance: np.ndarray) -> np.ndarray:
        """Averaged over neighbouring bins, each by how clearly it hears the talker."""
        damping = np.float32(self._priors.damping)
        explained = self._speech * np.maximum(posterior.found[:-1], 0)
        power = local_mean(self._speech * (explained + damping)) / local_mean(dominance + damping)
        power *= self._priors.lips[:, None]
        return np.maximum(power, SPEECH_FLOOR * self._model.variances[-1], out=power)

    def _coupled(self, power: np.ndarray) -> np.ndarray:
        """Tying frequencies together is what keeps a talker in the same output at all of them."""
        # The fourth root stops one loud harmonic from speaking for its whole neighbourhood.
        root = np.sqrt(np.sqrt(power))
        root /= root.mean(axis=2, keepdims=True)
        around = np.stack([cv2.blur(plane, (1, self._priors.coupled_bins)) for plane in root])
        return power * np.exp(np.log(around / root) * np.float32(4 * self._priors.coupling))

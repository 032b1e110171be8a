"""A first guess at each talker's direction: a time difference of arrival and a gain per channel.

Sound that has just begun has not yet been reflected. So each frame that is rich in onsets proposes
a direction, and the set of directions that explains the most onsets wins. No geometry is assumed.
"""

from dataclasses import dataclass

import numpy as np

from avworkbench.engine.methods.spatial.band import Band
from avworkbench.engine.methods.spatial.gaussian import TINY, adjoint
from avworkbench.engine.methods.spatial.lip_prior import LipPrior

WINDOW_S = 0.032
RANGE_HZ = (120, 7700)
LONGEST_DELAY_S = 0.008
DELAY_STEP_S = 1e-5
FRAMES_A_TALKER = 120
PROPOSALS_A_TALKER = 24
POOLED_FRAMES = 12


@dataclass(frozen=True, eq=False)
class Directions:
    """Each is `(microphones, talkers)`."""

    delays_s: np.ndarray
    gains: np.ndarray
    """Signed, and relative to each microphone's usual level at each frequency."""

    def __getitem__(self, talkers: np.ndarray) -> "Directions":
        return Directions(self.delays_s[:, talkers], self.gains[:, talkers])

    def vectors(self, frequencies_hz: np.ndarray) -> np.ndarray:
        """`(bins, microphones, talkers)`."""
        return self.gains * np.exp(-2j * np.pi * frequencies_hz[:, None, None] * self.delays_s)


def find_directions(mixture: np.ndarray, rate: int, lip_prior: LipPrior) -> Directions:
    band = Band.of(rate, WINDOW_S, 2, *RANGE_HZ)
    presence = lip_prior.presence(band.times_s(len(mixture)), WINDOW_S)
    onsets = _Onsets(band, mixture, presence)

    frames = np.eye(len(onsets.strength), dtype=np.float32)
    proposals = onsets.directions(frames[:, _best_for_each(onsets, PROPOSALS_A_TALKER)])
    # One frame is noisy, so each proposal is made again with the frames most like it.
    likeness = onsets.explained(proposals).sum(axis=1)
    likeness -= likeness.mean(axis=0)
    proposals = onsets.directions(frames[np.argsort(-likeness)[:, :POOLED_FRAMES]].sum(axis=1).T)

    explained = onsets.explained(proposals)
    chosen = np.zeros(len(presence), int)
    claims = np.zeros((len(presence), *explained.shape[1:]), np.float32)
    for talker in np.tile(np.arange(len(presence)), 3):
        claims[talker] = 0
        offered = explained * np.sqrt(onsets.presence[talker])
        chosen[talker] = np.maximum(offered, claims.max(axis=0)).sum(axis=(1, 2)).argmax()
        claims[talker] = offered[chosen[talker]]
    return proposals[chosen]


def _best_for_each(onsets: "_Onsets", count: int) -> np.ndarray:
    """The strongest frames, with a share for each talker when theirs are the lips that move."""
    scores = onsets.strength * onsets.presence**2 / onsets.presence.sum(axis=0)
    taken = np.zeros(scores.shape[1], bool)
    for score in scores:
        taken[np.argsort(np.where(taken, np.inf, -score), kind="stable")[:count]] = True
    return np.flatnonzero(taken)


class _Onsets:
    """The frames in which the most sound begins."""

    def __init__(self, band: Band, mixture: np.ndarray, presence: np.ndarray) -> None:
        spectra = band.analyse(mixture).transpose(1, 0, 2)
        usual = np.mean(np.abs(spectra) ** 2, axis=2, keepdims=True)
        spectra /= np.sqrt(usual + 1e-6 * usual.mean() + TINY)
        power = np.mean(np.abs(spectra) ** 2, axis=1) + 1e-4
        older = 4 * np.quantile(power, 0.1, axis=1, keepdims=True) + np.roll(power, 1, axis=1)
        weights = np.maximum(1 - older / power, 0)
        covariance = spectra @ adjoint(spectra) / spectra.shape[2] + 0.1 * np.eye(spectra.shape[1])

        self.strength, self.presence = weights.sum(axis=0), presence
        kept = _best_for_each(self, FRAMES_A_TALKER)
        self.strength, self.presence = self.strength[kept], presence[:, kept]
        self._weights, spectra = weights[:, kept], spectra[..., kept]
        self._frequencies_hz = band.frequencies_hz
        self._whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        self._directions = self._whitened_directions(spectra)
        cross = spectra * spectra[:, :1].conj()
        self._phases = self._weights[:, None] * cross / (np.abs(cross) + TINY)
        levels = np.log(np.abs(spectra) ** 2 / power[:, None, kept] + 1e-4) / 2
        self._levels = np.einsum("fmt,ft->mt", levels, self._weights)
        self._delays_s = np.arange(-LONGEST_DELAY_S, LONGEST_DELAY_S, DELAY_STEP_S)
        turns = np.outer(self._delays_s, self._frequencies_hz)
        self._advances = np.exp(2j * np.pi * turns).astype(np.complex64)

    def _whitened_directions(self, vectors: np.ndarray) -> np.ndarray:
        vectors = self._whitening @ vectors
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + TINY
        return vectors.astype(np.complex64)

    def directions(self, pools: np.ndarray) -> Directions:
        """One for each column of `(frames, pools)` weights, by phase-only cross-correlation."""
        correlation = np.tensordot(self._advances, self._phases @ pools, 1).real
        peaks = np.abs(correlation).argmax(axis=0)
        signs = np.where(np.take_along_axis(correlation, peaks[None], 0)[0] < 0, -1, 1)
        gains = np.exp(self._levels @ pools / (self.strength @ pools + TINY))
        return Directions(self._delays_s[peaks], signs * gains)

    def explained(self, directions: Directions) -> np.ndarray:
        """`(directions, bins, frames)`: each onset's weight, if it comes from that direction."""
        vectors = self._whitened_directions(directions.vectors(self._frequencies_hz))
        closeness = np.abs(adjoint(vectors) @ self._directions) ** 2
        # With more microphones, chance matches are rarer and true ones less exact.
        sharpness = 4 if vectors.shape[1] == 2 else 2
        return closeness.transpose(1, 0, 2) ** sharpness * self._weights

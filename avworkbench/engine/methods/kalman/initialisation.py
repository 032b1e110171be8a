"""Where EM starts: whitening, turned so that the talkers come apart.

Whitening leaves a rotation open, and EM hardly moves the mixing matrix when there is little noise.
So the rotation is settled first, from the way that speech comes and goes in time and frequency.
"""

from dataclasses import replace

import numpy as np

from avworkbench.engine.methods.kalman.cues import LIP_STATES
from avworkbench.engine.methods.kalman.local_covariance import ABOVE_NOISE, Survey
from avworkbench.engine.methods.kalman.model import Form, Limits, Model, variance_floor

DAMPING = 10.0
"""Holds the column of a talker who is silent."""
LARGEST_TURN = 0.3
CANDIDATES = 64
SPEECH_CORNER_HZ = 250
LEAST_DRIVE = 0.06
"""Of the starting model's, so that speech gets through where lips had always meant silence."""
NOISE_RANGE = (0.95, 1.1)
"""EM keeps C_x within these multiples of the measured noise, lest it take fricatives for noise."""


def first_mixing(heard: Survey, covariance: np.ndarray, sources: int) -> np.ndarray:
    """`(microphones, sources)` with unit columns, in no particular order."""
    if sources > len(covariance):
        mixing = sparse_mixing(heard, sources)
    else:
        mixing = whitening_mixing(covariance - np.diag(heard.white_noise), sources)
    return refine_mixing(mixing, heard, most_steps=60, enough=1e-5)


def whitening_mixing(covariance: np.ndarray, sources: int) -> np.ndarray:
    """`(microphones, sources)` with unit columns: the inverse of the whitening matrix.

    Sources beyond the number of microphones get directions between its columns.
    """
    values, vectors = np.linalg.eigh(covariance)
    spread = np.sqrt(np.maximum(values, 1e3 * variance_floor(np.abs(values))))
    principal = (vectors * spread)[:, ::-1][:, :sources]
    axes = np.arange(principal.shape[1])[:, None]
    # These turns leave no column on a principal axis, where it could stay for want of a reason.
    if sources > len(covariance):
        angles = np.pi * ((axes // 2 + 1) * (np.arange(sources) + 0.5) / sources - axes % 2 / 2)
    else:
        angles = np.pi * (axes + 0.5) * (np.arange(sources) + 0.5) / sources
    return _unit_columns(principal @ np.cos(angles))


def refine_mixing(mixing: np.ndarray, heard: Survey, most_steps: int, enough: float) -> np.ndarray:
    """Turns unit columns to explain the patches, until a step is under `enough`. Order is kept."""
    step = _diagonalising_step if mixing.shape[0] >= mixing.shape[1] else _clustering_step
    for _ in range(most_steps):
        change = step(mixing, heard)
        mixing = _unit_columns(mixing + change)
        if np.abs(change).max() < enough:
            break
    return mixing


def _diagonalising_step(mixing: np.ndarray, heard: Survey) -> np.ndarray:
    """A Gauss-Newton step that removes the sources' correlation in every patch at once."""
    microphones, sources = mixing.shape
    # Spare microphones add directions that hold noise alone.
    basis = np.hstack([mixing, np.linalg.svd(mixing)[0][:, sources:]])
    demixing = np.linalg.pinv(basis, rcond=1e-6)
    both_sides = np.kron(demixing, demixing).T
    signal = heard.signal.reshape(-1, microphones**2) @ both_sides
    diagonal = slice(None, None, microphones + 1)
    noise = heard.noise.reshape(-1, microphones**2) @ both_sides[:, diagonal]
    total = signal[:, diagonal] + noise
    total += 1e-5 * (total @ np.ones((microphones, 1))) + variance_floor(heard.power)
    power = np.maximum(total - ABOVE_NOISE * noise, 0)
    power[:, sources:] = 0
    precision, presence = heard.weights[:, None] / total, power / total

    # Mixing up `error[i, j]` of source j into i adds `error[i, j] * power[j]` to their covariance.
    signal = signal.reshape(-1, microphones, microphones)
    slope = np.einsum("pij,pi,pj->ij", signal, precision, presence)
    own = precision.T @ (power * presence) + DAMPING
    shared = (precision * power).T @ presence
    error = (own.T * slope - shared * slope.T) / (own * own.T - shared * shared.T)
    np.fill_diagonal(error, 0)
    error *= LARGEST_TURN / max(np.abs(error).max(), LARGEST_TURN)
    return basis @ error[:, :sources]


def sparse_mixing(heard: Survey, sources: int) -> np.ndarray:
    """With too few microphones, whitening says little. Take the directions of lone talkers."""
    if len(heard.signal) < CANDIDATES:
        return whitening_mixing(np.diag(heard.power), sources)
    shapes, blur = _shapes(heard)
    values, vectors = np.linalg.eigh(shapes)
    purest = np.argsort(np.abs(1 - values[:, -1]) + blur[:, 0])[: max(len(shapes) // 4, CANDIDATES)]
    candidates = vectors[purest[:: len(purest) // CANDIDATES], :, -1].T
    misfit = np.log(np.abs(1 - _along(shapes, candidates)) + blur)
    chosen = [0] * sources
    for source in [*range(sources)] * 3:
        others = misfit[:, np.delete(chosen, source)].min(axis=1, keepdims=True)
        chosen[source] = int(np.minimum(misfit, others).sum(axis=0).argmin())
    return candidates[:, chosen]


def _shapes(heard: Survey) -> tuple[np.ndarray, np.ndarray]:
    """The patches at unit power, and `(patches, 1)`: how far noise blurs each."""
    loudness = np.einsum("pii->p", heard.signal)[:, None]
    blur = np.einsum("pii->p", heard.noise)[:, None] / loudness + 1e-3
    return heard.signal / loudness[..., None], blur


def _along(shapes: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`(patches, directions)`: the share of each patch's power."""
    return np.tensordot(shapes, directions[:, None] * directions)


def _clustering_step(mixing: np.ndarray, heard: Survey) -> np.ndarray:
    """With too few microphones, each column moves to the patches that lie most nearly along it."""
    shapes, blur = _shapes(heard)
    along = _along(shapes, mixing)
    nearest = along == along.max(axis=1, keepdims=True)
    weights = nearest * heard.weights[:, None] / (np.abs(1 - along) + blur)
    pulled = np.einsum("sij,js->is", np.tensordot(weights.T, shapes, 1), mixing)
    return _unit_columns(pulled + DAMPING * mixing) - mixing


def _unit_columns(mixing: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(mixing, axis=0)
    return np.where(lengths > 0, mixing / np.where(lengths > 0, lengths, 1), len(mixing) ** -0.5)


def starting_model(mixing: np.ndarray, noise: np.ndarray, power: np.ndarray, rate: int) -> Model:
    """Equally loud sources with the slope of speech. `power` is each microphone's."""
    sources = mixing.shape[1]
    variance = np.full(sources, max((power - noise).sum(), 0.01 * noise.sum()) / sources)
    decay = np.full((LIP_STATES, sources), np.exp(-2 * np.pi * SPEECH_CORNER_HZ / rate))
    drive = np.maximum(variance * (1 - decay**2), variance_floor(power))
    return Model(mixing, np.maximum(noise, variance_floor(power)), decay, drive, variance)


def in_form(form: Form, model: Model) -> Model:
    """An audio-only model with the rows that `form` observes. Each V starts as half of A."""
    if form is not Form.STACKED:
        return model
    talkers = model.mixing.shape[1]
    gated_noise = (model.noise + model.mixing**2 @ model.first_variance) / 4
    return replace(
        model,
        mixing=np.vstack([model.mixing, *[model.mixing / 2] * talkers]),
        noise=np.concatenate([model.noise, *[gated_noise] * talkers]),
    )


def limits(first: Model, heard: Survey, least_samples: float) -> Limits:
    """EM may move the starting model's columns about as far as the patches leave them in doubt."""
    reach = (1 + heard.evidence) ** -0.5
    noise_range = np.outer(NOISE_RANGE, first.noise)
    return Limits(noise_range, first.mixing, reach, LEAST_DRIVE * first.drive, least_samples)

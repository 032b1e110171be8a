"""Blind estimation of an instantaneous mixing matrix: whitening, then joint diagonalisation.

Whitening leaves a rotation open. It is settled from the way that speech comes and goes in time and
frequency, which makes the sources' covariance diagonal in every patch at once.
"""

import numpy as np

from avworkbench.engine.audio.local_covariance import ABOVE_NOISE, SalientPatches, variance_floor

DAMPING = 10.0
"""Holds the column of a talker who is silent."""
LARGEST_TURN = 0.3
CANDIDATES = 64


def first_mixing(salient: SalientPatches, covariance: np.ndarray, sources: int) -> np.ndarray:
    """`(microphones, sources)` with unit columns, in no particular order."""
    if sources > len(covariance):
        mixing = sparse_mixing(salient, sources)
    else:
        mixing = whitening_mixing(covariance - np.diag(salient.white_noise), sources)
    return refine_mixing(mixing, salient, most_steps=60, enough=1e-5)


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


def refine_mixing(
    mixing: np.ndarray, salient: SalientPatches, most_steps: int, enough: float
) -> np.ndarray:
    """Turns unit columns to explain the patches, until a step is under `enough`. Order is kept."""
    step = _diagonalising_step if mixing.shape[0] >= mixing.shape[1] else _clustering_step
    for _ in range(most_steps):
        change = step(mixing, salient)
        mixing = _unit_columns(mixing + change)
        if np.abs(change).max() < enough:
            break
    return mixing


def _diagonalising_step(mixing: np.ndarray, salient: SalientPatches) -> np.ndarray:
    """A Gauss-Newton step that removes the sources' correlation in every patch at once."""
    microphones, sources = mixing.shape
    # Spare microphones add directions that hold noise alone.
    basis = np.hstack([mixing, np.linalg.svd(mixing)[0][:, sources:]])
    demixing = np.linalg.pinv(basis, rcond=1e-6)
    both_sides = np.kron(demixing, demixing).T
    signal = salient.signal.reshape(-1, microphones**2) @ both_sides
    diagonal = slice(None, None, microphones + 1)
    noise = salient.noise.reshape(-1, microphones**2) @ both_sides[:, diagonal]
    total = signal[:, diagonal] + noise
    total += 1e-5 * (total @ np.ones((microphones, 1))) + variance_floor(salient.power)
    power = np.maximum(total - ABOVE_NOISE * noise, 0)
    power[:, sources:] = 0
    precision, presence = salient.weights[:, None] / total, power / total

    # Mixing up `error[i, j]` of source j into i adds `error[i, j] * power[j]` to their covariance.
    signal = signal.reshape(-1, microphones, microphones)
    slope = np.einsum("pij,pi,pj->ij", signal, precision, presence)
    own = precision.T @ (power * presence) + DAMPING
    shared = (precision * power).T @ presence
    error = (own.T * slope - shared * slope.T) / (own * own.T - shared * shared.T)
    np.fill_diagonal(error, 0)
    error *= LARGEST_TURN / max(np.abs(error).max(), LARGEST_TURN)
    return basis @ error[:, :sources]


def sparse_mixing(salient: SalientPatches, sources: int) -> np.ndarray:
    """With too few microphones, whitening says little. Take the directions of lone talkers."""
    if len(salient.signal) < CANDIDATES:
        return whitening_mixing(np.diag(salient.power), sources)
    shapes, blur = _shapes(salient)
    values, vectors = np.linalg.eigh(shapes)
    purest = np.argsort(np.abs(1 - values[:, -1]) + blur[:, 0])[: max(len(shapes) // 4, CANDIDATES)]
    candidates = vectors[purest[:: len(purest) // CANDIDATES], :, -1].T
    misfit = np.log(np.abs(1 - _along(shapes, candidates)) + blur)
    chosen = [0] * sources
    for source in [*range(sources)] * 3:
        others = misfit[:, np.delete(chosen, source)].min(axis=1, keepdims=True)
        chosen[source] = int(np.minimum(misfit, others).sum(axis=0).argmin())
    return candidates[:, chosen]


def _shapes(salient: SalientPatches) -> tuple[np.ndarray, np.ndarray]:
    """The patches at unit power, and `(patches, 1)`: how far noise blurs each."""
    loudness = np.einsum("pii->p", salient.signal)[:, None]
    blur = np.einsum("pii->p", salient.noise)[:, None] / loudness + 1e-3
    return salient.signal / loudness[..., None], blur


def _along(shapes: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`(patches, directions)`: the share of each patch's power."""
    return np.tensordot(shapes, directions[:, None] * directions)


def _clustering_step(mixing: np.ndarray, salient: SalientPatches) -> np.ndarray:
    """With too few microphones, each column moves to the patches that lie most nearly along it."""
    shapes, blur = _shapes(salient)
    along = _along(shapes, mixing)
    nearest = along == along.max(axis=1, keepdims=True)
    weights = nearest * salient.weights[:, None] / (np.abs(1 - along) + blur)
    pulled = np.einsum("sij,js->is", np.tensordot(weights.T, shapes, 1), mixing)
    return _unit_columns(pulled + DAMPING * mixing) - mixing


def _unit_columns(mixing: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(mixing, axis=0)
    return np.where(lengths > 0, mixing / np.where(lengths > 0, lengths, 1), len(mixing) ** -0.5)

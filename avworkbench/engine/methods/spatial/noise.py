"""The noise: steady over a segment, of any colour, and with any spatial pattern."""

import cv2
import numpy as np
from scipy.ndimage import binary_erosion

from avworkbench.engine.methods.spatial.gaussian import WhitenedSpectra, adjoint, trace, unit_trace
from avworkbench.engine.methods.spatial.learning import GaussianModel

SILENT_BELOW = 1e-7
"""Of the usual power, which whitening has made 1."""
QUIET_SHARE = 0.12
"""The noise is measured in this share of the frames."""
MARGIN = 2.0
"""The quietest frames understate the noise, and what is left over would pass for speech."""
STEADY_SPREAD_DB = 1.5
"""Under steady noise, the 2nd and 10th percentiles of the local power lie this close."""
DB_FOR_EACH_DB_OF_SPREAD = 5.0
"""Measured in simulated rooms, on speech with its pauses cut out."""
MOST_EXCESS_DB = 25.0
RUMBLE_BELOW_HZ = 40
ABOVE_RUMBLE_HZ = (80, 200)


def noise_model(observations: WhitenedSpectra, talkers: int) -> GaussianModel:
    """A model with its noise filled in, and room for the talkers."""
    power = observations.power
    # Digital silence says nothing of the noise, nor do frames that reach into it or past an end.
    whole = binary_erosion(power.max(axis=0) > SILENT_BELOW, iterations=3)
    if not whole.any():
        whole[:] = True
    # Frames are judged over a wide band, so that no bin is chosen for its own chance dip.
    level = cv2.blur(np.log(power + SILENT_BELOW), (3, observations.bins // 8 | 1))
    highest = np.sort(level[:, whole])[:, int(QUIET_SHARE * whole.sum()), None]
    quiet = (whole & (level <= highest)).astype(np.float32)
    scatter = observations.scatter(quiet / quiet.sum(axis=1, keepdims=True))

    model = GaussianModel(
        np.empty((talkers + 1, *power.shape), np.float32),
        np.empty((talkers + 1, *scatter.shape), np.complex64),
    )
    gain = MARGIN * 10 ** (-_excess_db(power, whole) / 10)
    model.variances[-1] = gain * trace(scatter)[:, None] + 1e-6
    model.covariances[-1] = unit_trace(scatter, 2e-3)
    return model


def leave_rumble_to_talkers(
    model: GaussianModel, observations: WhitenedSpectra, frequencies_hz: np.ndarray
) -> None:
    """In a panned mix, rumble is part of the talkers' tracks, so the noise is read higher up."""
    rumble, low, top = np.searchsorted(frequencies_hz, (RUMBLE_BELOW_HZ, *ABOVE_RUMBLE_HZ))
    noise = observations.coloured(model.covariances[-1]) * model.variances[-1, :, :1, None]
    typical = noise[low + np.argsort(trace(noise[low:top]))[(top - low) // 2]]
    whitening = observations.whitening[:rumble]
    whitened = whitening @ typical @ adjoint(whitening)
    model.variances[-1, :rumble] = trace(whitened)[:, None] + 1e-6
    model.covariances[-1, :rumble] = unit_trace(whitened, 2e-3)


def _excess_db(power: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`(bins, 1)`: how far the quiet frames stand above the noise, where speech never pauses.

    Steady noise is a floor that the lowest powers pile up on. The gaps in speech trail off instead.
    """
    local = np.sort(cv2.blur(power, (3, 9))[:, whole])
    lowest, low = (local[:, int(share * whole.sum()), None] + SILENT_BELOW for share in (0.02, 0.1))
    spread_db = cv2.blur(10 * np.log10(low / lowest), (1, len(power) // 16 | 1))
    return np.clip(DB_FOR_EACH_DB_OF_SPREAD * (spread_db - STEADY_SPREAD_DB), 0, MOST_EXCESS_DB)

"""The model that EM starts from, and the limits that it keeps to.

EM hardly moves the mixing matrix when there is little noise, so `first_mixing` settles it first.
"""

from dataclasses import replace

import numpy as np

from avworkbench.engine.audio.local_covariance import SalientPatches, variance_floor
from avworkbench.engine.methods.kalman.cues import LIP_STATES
from avworkbench.engine.methods.kalman.model import Form, Limits, StateSpaceModel

SPEECH_CORNER_HZ = 250
LEAST_PROCESS_VARIANCE = 0.06
"""Of the starting model's, so that speech gets through where lips had always meant silence."""
NOISE_RANGE = (0.95, 1.1)
"""EM keeps C_x within these multiples of the measured noise, lest it take fricatives for noise."""


def starting_model(
    mixing: np.ndarray, noise: np.ndarray, power: np.ndarray, rate: int
) -> StateSpaceModel:
    """Equally loud sources with the slope of speech. `power` is each microphone's."""
    sources = mixing.shape[1]
    variance = np.full(sources, max((power - noise).sum(), 0.01 * noise.sum()) / sources)
    ar_coefficient = np.full((LIP_STATES, sources), np.exp(-2 * np.pi * SPEECH_CORNER_HZ / rate))
    process_variance = np.maximum(variance * (1 - ar_coefficient**2), variance_floor(power))
    return StateSpaceModel(
        mixing, np.maximum(noise, variance_floor(power)), ar_coefficient, process_variance, variance
    )


def in_form(form: Form, model: StateSpaceModel) -> StateSpaceModel:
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


def limits(first: StateSpaceModel, salient: SalientPatches, least_samples: float) -> Limits:
    """EM may move the starting model's columns about as far as the patches leave them in doubt."""
    reach = (1 + salient.evidence) ** -0.5
    noise_range = np.outer(NOISE_RANGE, first.noise)
    return Limits(
        noise_range,
        first.mixing,
        reach,
        LEAST_PROCESS_VARIANCE * first.process_variance,
        least_samples,
    )

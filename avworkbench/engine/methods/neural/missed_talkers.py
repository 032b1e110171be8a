"""The network can take a talker whose lips move little for a listener, under an unseen voice.

The synchrony score ignores the size of the motion, so it can tell whose the speech in the rest is.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avworkbench.engine.av.synchrony import (
    REACH_S,
    lag_log_odds,
    lags_within,
    over_lags,
    predict_lips,
)
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, MODEL_RATE
from avworkbench.engine.methods.neural.inference import WindowEstimate
from avworkbench.engine.methods.neural.recording import AudioVisual

LEAST_OF_MIXTURE, LEAST_OF_TRACK = 0.2, 0.5
"""The rest must hold these shares of their energy. A mere residue matches its talker's lips too."""
MOTION_GAIN = 2.5


def missed_talkers(recording: AudioVisual, windows: Sequence[WindowEstimate]) -> np.ndarray:
    """Whose lips match what the recording's telling windows have left in the rest."""
    rests = np.stack([each.mixture - each.sources.sum(axis=0) for each in windows], axis=1)
    rest, mixture = np.sum(rests**2), np.sum([each.mixture**2 for each in windows])
    tracks = np.sum([each.sources**2 for each in windows], axis=(0, 2))
    is_slight = rest > np.maximum(LEAST_OF_MIXTURE * mixture, LEAST_OF_TRACK * tracks)
    if not is_slight.any():
        return is_slight
    predicted = predict_lips(rests, MODEL_RATE, 0, recording.window_s * LIP_FRAMES_PER_S)
    by_lag = [
        [lag_log_odds(own, lips, lags_within(REACH_S)) for lips in recording.motion(start_s)]
        for own, start_s in zip(predicted, recording.telling_starts_s, strict=True)
    ]
    return is_slight & (over_lags(np.sum(by_lag, axis=0)) > 0)


def with_larger_motion(recording: AudioVisual, is_missed: np.ndarray) -> AudioVisual:
    lips = [
        replace(each, features=each.features[:] * MOTION_GAIN) if missed else each
        for each, missed in zip(recording.lips, is_missed, strict=True)
    ]
    return replace(recording, lips=lips)

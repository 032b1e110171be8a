"""How loud each talker is in a recording, which their lips cannot tell."""

import numpy as np

from avworkbench.engine.core.sliced import SlicedArray, read_windows, spans
from avworkbench.engine.methods.wiener.features import FRAMES_PER_S, MelAnalysis, levelled_log

SAMPLED_FRAMES = 4000
# Speech has most of its power below this, and every recording and codec keeps it.
TOP_HZ = 3700
ITERATIONS = 10
LOUD_CELL_EXPONENT = 0.25
EVEN_LEVEL_PRIOR = 0.002
# The fit is off by about this much either way, so smaller differences are taken as none.
LEVEL_DEAD_ZONE = np.log(10 ** (0.75 / 10))


def match_levels(
    mixture: SlicedArray, rate: int, log_powers: SlicedArray, analysis: MelAnalysis
) -> np.ndarray:
    """One log gain a talker, so that their estimated filterbanks add up to the mixture's."""
    frames = np.arange(0, len(log_powers), len(log_powers) // SAMPLED_FRAMES + 1)
    stft, filterbank = analysis.stft(rate), analysis.filterbank
    channels = filterbank.edges_hz[1:-1] < min(TOP_HZ, rate / 2)
    weights = filterbank.weights(stft.frequencies_hz(rate))[:, channels]
    centres = frames * rate // FRAMES_PER_S
    power = [
        np.abs(stft.analyse_at(mixture, centres[start:stop])[..., 0]) ** 2 @ weights
        for start, stop in spans(len(frames), 500)
    ]
    estimated = read_windows(log_powers, frames, 1)[:, 0, channels]
    levels = fit_levels(
        estimated.reshape(-1, estimated.shape[-1]), levelled_log(np.vstack(power)).ravel()
    )
    levels -= levels.mean()
    return (np.sign(levels) * np.maximum(np.abs(levels) - LEVEL_DEAD_ZONE, 0)).astype(np.float32)


def fit_levels(estimated: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Gauss-Newton on log powers: `(cells, talkers)` estimates against the `(cells,)` mixture."""
    talkers = estimated.shape[1]
    prior = EVEN_LEVEL_PRIOR * (np.eye(talkers) - 1 / talkers)
    levels = np.zeros(talkers)
    for _ in range(ITERATIONS):
        powers = np.exp(np.clip(estimated.T + levels[:, None], -50, 50))
        total = powers.sum(axis=0)
        shares, log_total = powers / total, np.log(total)
        weights = np.exp(LOUD_CELL_EXPONENT * np.maximum(log_total, observed))
        weighted = shares * (weights / weights.sum())
        gradient = weighted @ (observed - log_total) - prior @ levels
        levels += np.linalg.solve(weighted @ shares.T + prior, gradient)
    return levels

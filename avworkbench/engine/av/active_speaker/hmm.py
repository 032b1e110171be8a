"""A hidden Markov model of turn-taking. Its state is drawn afresh now and then, most in pauses."""

import numpy as np

CHANGE_IN_SPEECH = 0.01
CHANGE_IN_PAUSE = 0.05
"""Both are the chance, in one frame, that the state is drawn afresh."""


def state_probabilities(evidence: np.ndarray, frames: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """`(speech frames, states)`, by the forward-backward algorithm.

    `evidence` is each state's log likelihood at the rising `frames`, and `prior` its chance in a
    draw.
    """
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True), dtype=np.float64)
    stays = (1 - CHANGE_IN_SPEECH) * (1 - CHANGE_IN_PAUSE) ** (np.diff(frames) - 1)

    def predictions(likelihood: np.ndarray, stays: np.ndarray) -> np.ndarray:
        predicted = np.vstack([prior, np.outer(1 - stays, prior)])
        for at, stay in enumerate(stays.tolist()):
            belief = predicted[at] * likelihood[at]
            predicted[at + 1] += belief * (stay / belief.sum())
        return predicted

    # The chain is reversible, so the backward pass is the forward one, less one factor of prior.
    joint = predictions(likelihood, stays) * predictions(likelihood[::-1], stays[::-1])[::-1]
    joint *= likelihood / prior
    return joint / joint.sum(axis=1, keepdims=True)

"""Do these lips move with this sound? Each face's link to the sound is learned on the spot."""

import numpy as np

from avworkbench.engine.av.active_speaker.articulation import Articulation
from avworkbench.engine.av.active_speaker.held_out import fold_of, predict_held_out
from avworkbench.engine.av.active_speaker.vad import Heard
from avworkbench.engine.core.sliced import read_windows

REACH_STEPS = 3
"""The lips this far either side predict a step's sound, which also absorbs a sync error."""
OPENING_WEIGHT = 0.25
SLOW_SPEED = 0.05
PENALTY = 300.0
DOUBT = 50.0
FEWEST_STEPS_SEEN = 10
FEWEST_STEPS_TO_DISMISS = 375
CHANCE_CORRELATION = 0.11
"""Someone else's lips reach about this, and a talker's own 0.2 to 0.5."""


def expected_modulation(mouth: Articulation, heard: Heard, speaking: np.ndarray) -> np.ndarray:
    """`heard.modulation` in the speech steps as these lips would make it.

    `speaking` is how far to trust each of those steps as an example of this talker, from 0 to 1.
    """
    steps = np.flatnonzero(heard.speech)
    moves = np.column_stack([mouth.change, OPENING_WEIGHT * mouth.opening])
    moves /= np.sqrt(mouth.speed + SLOW_SPEED)[:, None]
    moves /= np.sqrt(speaking @ np.square(moves[steps]).mean(axis=1) / (speaking.sum() + 1) + 1e-4)
    around = read_windows(moves, steps - REACH_STEPS, 2 * REACH_STEPS + 1).reshape(len(steps), -1)
    folds = fold_of(steps)
    actual = heard.modulation[steps]
    expected = predict_held_out(around, actual, speaking, folds, PENALTY, around, folds)
    # A link that was learned badly must say nothing, or it would count against its own talker.
    hit, size = (speaking @ (expected * other).sum(axis=1) for other in (actual, expected))
    return expected * np.clip(hit / (size + DOUBT), 0, 1)


def agreement(expected: np.ndarray, heard: Heard) -> np.ndarray:
    """Each speech step's log-likelihood with the expectation, over that with none."""
    return (expected * (heard.modulation[heard.speech] - expected / 2)).sum(axis=-1)


def owns_voice(expected: np.ndarray, heard: Heard, speaking: np.ndarray, seen: np.ndarray) -> bool:
    """Not if the face is never seen to speak, or long seems to without following the sound."""
    weights, actual = speaking * seen, heard.modulation[heard.speech]
    if speaking.sum() < FEWEST_STEPS_TO_DISMISS:
        return bool(weights.sum() >= FEWEST_STEPS_SEEN)
    hit, expected_size, actual_size = (
        weights @ product.sum(axis=1) for product in (expected * actual, expected**2, actual**2)
    )
    return bool(hit > CHANCE_CORRELATION * np.sqrt(expected_size * actual_size))

"""Ridge regression that never predicts a moment from itself, so a guess cannot confirm itself."""

import numpy as np

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S

FOLDS = 5
FOLD_STEPS = 2 * STEPS_PER_S


def fold_of(steps: np.ndarray) -> np.ndarray:
    return steps // FOLD_STEPS % FOLDS


def predict_held_out(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    penalty: float,
    asked: np.ndarray,
    asked_folds: np.ndarray,
) -> np.ndarray:
    """The targets of the `asked` inputs, each learned from the examples in the other folds."""
    roots = np.sqrt(weights, dtype=np.float32)[:, None]
    both = np.hstack([inputs, targets], dtype=np.float32) * roots
    terms = inputs.shape[1]
    parts = (both[folds == fold] for fold in range(FOLDS))
    moments = np.array([(part.T @ part)[:terms] for part in parts], np.float64)
    predicted = np.zeros((len(asked), targets.shape[1]), np.float32)
    for fold, others in enumerate(moments.sum(axis=0) - moments):
        fit = np.linalg.solve(others[:, :terms] + penalty * np.eye(terms), others[:, terms:])
        predicted[asked_folds == fold] = asked[asked_folds == fold] @ fit.astype(np.float32)
    return predicted

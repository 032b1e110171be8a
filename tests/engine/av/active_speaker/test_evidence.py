from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from avworkbench.engine.av.active_speaker import hmm as turns
from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S, articulation
from avworkbench.engine.av.active_speaker.held_out import FOLDS, predict_held_out

TIMES_S = np.arange(100) / STEPS_PER_S
WAVE = np.sin(2 * np.pi * 3 * TIMES_S)


def test_nods_and_flicker_are_not_articulation(draw_lips):
    talking = articulation(draw_lips(TIMES_S, 0.5 + 0.4 * WAVE), 0, 100)
    nodding = draw_lips(TIMES_S, np.full(100, 0.5), (WAVE, 2 * WAVE), 1 + 0.1 * WAVE)
    assert articulation(nodding, 0, 100).speed.mean() < 0.15 * talking.speed.mean()


def test_opening_follows_the_mouth(draw_lips):
    opening = articulation(draw_lips(TIMES_S, 0.5 + 0.4 * WAVE), 0, 100).opening
    assert np.corrcoef(opening[1:-1], np.gradient(WAVE)[1:-1])[0, 1] > 0.9


def test_a_cut_is_not_articulation(draw_lips):
    lips = draw_lips(TIMES_S, 1.0 * (np.arange(100) >= 50))
    lips.cuts[50] = True
    moves = articulation(lips, 0, 100)
    assert not moves.speed.any()
    assert np.flatnonzero(~moves.known).tolist() == [0, 49, 50, 99]


@given(st.integers(0, 1000))
def test_held_out_predictions_match_scikit_learn(seed):
    random = np.random.default_rng(seed)
    inputs, targets = random.normal(size=(60, 4)), random.normal(size=(60, 2))
    weights, folds = random.random(60), np.arange(60) % FOLDS
    predicted = predict_held_out(inputs, targets, weights, folds, 2.0, inputs, folds)
    for fold in range(FOLDS):
        rest = folds != fold
        ridge = Ridge(2.0, fit_intercept=False).fit(inputs[rest], targets[rest], weights[rest])
        np.testing.assert_allclose(predicted[~rest], ridge.predict(inputs[~rest]), atol=1e-5)


@given(st.integers(0, 1000))
def test_turn_probabilities_match_a_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    evidence, steps = random.normal(0, 3, (5, 3)), np.cumsum(random.integers(1, 30, 5))
    stays = (1 - turns.CHANGE_IN_SPEECH) * (1 - turns.CHANGE_A_PAUSE_STEP) ** (np.diff(steps) - 1)
    total = np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        moves = stays * (np.diff(path) == 0) + (1 - stays) / 3
        total[range(5), path] += moves.prod() * np.exp(evidence[range(5), path].sum())
    np.testing.assert_allclose(turns.follow_turns(evidence, steps), total / total[0].sum())

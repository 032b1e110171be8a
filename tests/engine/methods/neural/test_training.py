from dataclasses import replace

import numpy as np
import pytest

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural import training
from avworkbench.engine.methods.neural.training import Checkpoint, default_steps, train


@pytest.fixture(scope="module", autouse=True)
def short_rounds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_STEPS", 3)
        patch.setattr(training, "HELD_OUT_BATCHES", 1)
        yield


@pytest.fixture(scope="module")
def utterances(demo):
    return [[Utterance(demo.sources[:, at], demo.rate, lips)] for at, lips in enumerate(demo.lips)]


@pytest.fixture(scope="module")
def spoiled(start):
    """Starting weights with much to learn."""
    return start | {"stage1.odds.bias": start["stage1.odds.bias"] - 8}


@pytest.fixture(scope="module")
def course(utterances, spoiled):
    return list(train(utterances, spoiled, steps=8, seed=1))


def same(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first.keys() - {"curve"})


def test_the_held_out_score_rises(course):
    assert [each.step for each in course] == [0, 3, 6, 8]
    scores_db = [score_db for _, score_db in course[-1].curve]
    assert scores_db[0] < scores_db[1] < scores_db[2] < scores_db[3]


def test_weights_depend_on_the_seed_and_the_step_alone(utterances, spoiled, course):
    assert same(list(train(utterances, spoiled, steps=3, seed=1))[-1].weights, course[1].weights)
    assert not same(
        list(train(utterances, spoiled, steps=3, seed=2))[-1].weights, course[1].weights
    )


def test_training_goes_on_from_stored_weights(utterances, course, tmp_path):
    np.savez(tmp_path / "stored.npz", allow_pickle=False, **course[1].weights)
    first, last = train(utterances, dict(np.load(tmp_path / "stored.npz")), steps=5, seed=1)
    assert same(first.weights, course[1].weights)
    assert last.step == 5 and last.curve[:-1] == course[1].curve


def test_harmful_training_leaves_the_starting_weights(utterances, start, monkeypatch):
    monkeypatch.setattr(training, "LEARNING_RATE", 100.0)
    first, last = train(utterances, start, steps=3)
    assert not last.curve[-1][1] >= last.curve[0][1]
    assert same(last.weights, first.weights) and not last.improved


def test_a_talker_without_speech_keeps_an_unknown_voice(utterances, spoiled):
    last = list(train([utterances[0], []], spoiled, steps=2))[-1]
    assert last.step == 2 and last.improved
    assert last.weights["voices"].any(axis=1).tolist() == [True, False]


def test_too_little_speech_gives_voices_but_no_training(utterances, start):
    utterance = utterances[0][0]
    little = [
        [replace(utterance, sound=utterance.sound[: utterance.rate])],
        [replace(utterance, sound=0 * utterance.sound)],
    ]
    (only,) = train(little, start, steps=100)
    assert (only.step, only.curve, default_steps(little)) == (0, (), 0)
    assert only.weights["voices"].any(axis=1).tolist() == [True, False]


def test_default_steps_grow_with_the_speech_up_to_a_limit(utterances):
    steps = [default_steps([own * copies for own in utterances]) for copies in (1, 3, 100, 1000)]
    assert 0 < steps[0] < steps[1] < steps[2] == steps[3] == training.MOST_DEFAULT_STEPS


@pytest.mark.parametrize(
    ("scores_db", "taken"),
    [([9, 8.9], False), ([9, 11, 10.8], True), ([9, 11, 10], False), ([9, np.nan], False)],
)
def test_later_weights_win_a_near_tie_but_never_below_the_start(scores_db, taken):
    assert Checkpoint({}, 0, tuple(enumerate(scores_db))).improved == taken

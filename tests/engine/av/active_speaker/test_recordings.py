import numpy as np
import pytest

from resources.measure import solo_study
from resources.measure.solo_study import Conditions, alone, assemble, gated_energy, tally_s


@pytest.fixture(scope="module")
def people(corpus):
    return solo_study.strangers(corpus, "lip2wav-*")


@pytest.mark.slow
def test_strangers_who_take_turns_with_restless_listeners(people):
    talks = [assemble(people, Conditions(), seed) for seed in range(3)]
    true_s, found_s, right_s = sum(tally_s(talk, talk.solo()) for talk in talks)
    assert right_s > 0.95 * found_s
    assert right_s > 0.7 * true_s


def test_the_gate_keeps_a_lone_strangers_speech_with_no_solo_segment(people):
    kept, whole = np.transpose([gated_energy(alone(each), [[]]) for each in people])
    assert np.all(kept > 0.99 * whole)


@pytest.mark.parametrize("name", ["duet", "twins"])
def test_next_to_nothing_is_found_where_both_always_talk(corpus, name):
    solo = solo_study.read_scene(corpus, name).solo()
    assert sum(each.duration_s for own in solo for each in own) < 1.5

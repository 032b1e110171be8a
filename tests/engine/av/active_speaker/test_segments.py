from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.active_speaker import segments
from avworkbench.engine.av.active_speaker.segments import (
    Segment,
    covered,
    cut_utterances,
    merged,
    uncontested,
)

WHOLE_SECONDS = st.lists(st.builds(Segment, st.integers(0, 20), st.integers(0, 20)), max_size=5)


def seconds(own):
    return {second for each in own for second in range(each.start_s, each.stop_s)}


def start_s(utterance, talk):
    return np.flatnonzero(talk.mixture[:, 0] == utterance.sound[0])[0] / talk.rate


@given(WHOLE_SECONDS)
def test_merging_keeps_the_time_and_parts_the_segments(own):
    assert seconds(merged(own)) == seconds(own) == set(np.flatnonzero(covered(own, np.arange(21))))
    assert all(one.stop_s < other.start_s for one, other in pairwise(merged(own)))


@given(WHOLE_SECONDS, WHOLE_SECONDS)
def test_time_that_two_talkers_claim_goes_to_neither(one, other):
    kept = list(map(seconds, uncontested([one, other])))
    assert kept == [seconds(one) - seconds(other), seconds(other) - seconds(one)]


def test_a_long_segment_is_split_with_nothing_lost_and_the_lips_in_step(converse):
    talk = converse([[(0, 20)]], 20)
    utterances = cut_utterances(
        talk.mixture, talk.rate, talk.lips[0], [Segment(-5, 12), Segment(8, 99)]
    )
    assert all(2 < utterance.duration_s < 6 for utterance in utterances)
    np.testing.assert_array_equal(np.concatenate([t.sound for t in utterances]), talk.mixture[:, 0])
    for utterance in utterances:
        frames = talk.lips[0].frame_at(utterance.lips.times_s + start_s(utterance, talk))
        np.testing.assert_array_equal(utterance.lips.crops, talk.lips[0].crops[frames])
        assert utterance.lips.times_s[0] == pytest.approx(0.02, abs=0.021)


def test_an_utterance_reaches_into_silence_but_not_into_another_voice(converse):
    talk = converse([[(2, 5)], [(5.1, 8)]], 8)
    (utterance,) = cut_utterances(talk.mixture, talk.rate, talk.lips[0], [Segment(2, 5)])
    assert 1.7 <= start_s(utterance, talk) < 1.85
    assert 5 <= start_s(utterance, talk) + utterance.duration_s <= 5.1


def test_too_much_speech_is_sampled_from_the_whole_recording(converse, monkeypatch):
    monkeypatch.setattr(segments, "MOST_SPEECH_S", 16)
    talk = converse([[(0, 60)]], 60)
    utterances = cut_utterances(talk.mixture, talk.rate, talk.lips[0], [Segment(0, 60)])
    assert sum(utterance.duration_s for utterance in utterances) == pytest.approx(16, abs=6)
    assert start_s(utterances[0], talk) < 15 and start_s(utterances[-1], talk) > 40


def test_nothing_is_taken_without_a_face_or_a_sound(converse):
    talk = converse([[(0, 5)]], 5)
    lips, whole = talk.lips[0], [Segment(0, 5)]
    assert not cut_utterances(
        talk.mixture, talk.rate, replace(lips, confidence=lips.cuts * 0), whole
    )
    assert not cut_utterances(talk.mixture * 0, talk.rate, lips, whole)
    assert not cut_utterances(talk.mixture, talk.rate, lips, [Segment(6, 9), Segment(1, 1.001)])

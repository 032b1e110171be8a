from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.av.permutation import face_order
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity, Thresholds, lip_activity
from avworkbench.lab.grid import clips, join_utterances, read_utterances

RATE = 8000


def in_step(talkers, seed=0):
    """Everybody's lips move all the time, so only the syllables tell the talkers apart."""
    rng = np.random.default_rng(seed)
    syllables = np.repeat(rng.random((40, talkers)), TICKS_PER_S // 5, axis=0)
    levels = np.repeat(syllables**2, RATE // TICKS_PER_S, axis=0)
    voices = (levels * rng.standard_normal(levels.shape)).astype(np.float32)
    everywhere = np.ones(len(syllables), bool)
    activities = tuple(
        Activity(0.1 * everywhere, everywhere, 5.0, 0.03, own + rng.normal(0, 0.3, len(own)))
        for own in syllables.T
    )
    return MultichannelInput(voices, RATE, activities)


@settings(max_examples=15)
@given(st.integers(0, 99), st.permutations(range(3)), st.sets(st.integers(0, 7), min_size=4))
def test_any_excerpts_of_shuffled_voices_are_put_back(seed, shuffle, seconds):
    inputs = in_step(3, seed)
    spans = [(second * RATE, (second + 1) * RATE) for second in sorted(seconds)]
    voices = np.concatenate([inputs.mixture[start:stop] for start, stop in spans])
    assert np.take(shuffle, face_order(inputs, spans, voices[:, shuffle])).tolist() == [0, 1, 2]


def test_with_no_face_seen_the_order_stays():
    inputs = in_step(2)
    unseen = tuple(replace(each, seen=~each.seen) for each in inputs.activities)
    order = face_order(replace(inputs, activities=unseen), [(0, 8 * RATE)], inputs.mixture[:, ::-1])
    assert order.tolist() == [0, 1]


def test_real_lips_alone_tell_apart_one_voice_twice(corpus):
    utterances = read_utterances(clips(corpus / "grid" / "s1" / "train")[:4])
    pair = join_utterances(utterances[:2]), join_utterances(utterances[2:])
    length = min(len(utterance.sound) for utterance in pair)
    voices = np.stack([utterance.sound[:length] for utterance in pair], axis=1)
    activities = (
        lip_activity(utterance.lips, utterance.duration_s, Thresholds()) for utterance in pair
    )
    blank = tuple(replace(each, seen=np.zeros_like(each.seen)) for each in activities)
    inputs = MultichannelInput(
        voices, pair[0].rate, blank, lips=tuple(utterance.lips for utterance in pair)
    )
    assert face_order(inputs, [(0, length)], voices[:, ::-1]).tolist() == [1, 0]


@pytest.mark.parametrize("shuffle", [[0, 1], [1, 0]])
@pytest.mark.parametrize("lead_s", [0, 0.2])
def test_landmarks_alone_order_leaky_excerpts(demo_talkers, shuffle, lead_s):
    rate, lips = demo_talkers[0].rate, tuple(each.lips.delayed(-lead_s) for each in demo_talkers)
    voices = np.stack([each.sound for each in demo_talkers], axis=1) @ [[1, 0.003], [0.3, 0.01]]
    unseen = Activity(np.zeros(0), np.zeros(0, bool), 5.0, 0.03)
    spans = [(second * rate, (second + 1) * rate) for second in (3, 4, 7, 9)]
    excerpts = np.concatenate([voices[start:stop, shuffle] for start, stop in spans])
    order = face_order(MultichannelInput(voices, rate, (unseen,) * 2, lips=lips), spans, excerpts)
    assert order.tolist() == shuffle

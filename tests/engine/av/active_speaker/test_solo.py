from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.active_speaker import detection
from avworkbench.engine.av.active_speaker.segments import Segment, covered, merged, uncontested
from avworkbench.engine.av.active_speaker.solo import find_solo
from avworkbench.errors import Cancelled
from avworkbench.progress import SILENT, Progress

FIRST = [(0.5, 6), (13, 18), (25, 29), (30, 34)]
SECOND = [(7, 12), (19, 24), (25, 29), (35, 39.5)]
TIMES_S = np.arange(0, 40, 0.01)


def during(spans):
    return covered([Segment(*span) for span in spans], TIMES_S)


def find(talk, lips=None, progress=SILENT):
    lips = talk.lips if lips is None else lips
    return find_solo(talk.mixture, talk.rate, lips, progress)


def assert_right(solo, turns=(FIRST, SECOND), recall=0.9):
    for talker, segments in enumerate(solo):
        others = during([span for n, own in enumerate(turns) if n != talker for span in own])
        found = covered(segments, TIMES_S)
        assert not (found & others).any()
        assert found[during(turns[talker]) & ~others].mean() > recall


@pytest.mark.parametrize(("rate", "fps"), [(8000, 25), (11_025, 12), (22_050, 59.94)])
def test_turns_are_found_and_the_overlap_is_not(converse, rate, fps):
    assert_right(find(converse([FIRST, SECOND], 40, rate=rate, fps=fps)))


def test_segments_end_in_the_pauses(converse):
    talk = converse([FIRST, SECOND], 40)
    edges_s = np.ravel([(each.start_s, each.stop_s) for own in find(talk) for each in own])
    assert edges_s.size
    for edge in (edges_s * talk.rate).astype(int):
        assert talk.mixture[max(edge - 80, 0) : edge + 80].std() < 0.03 * talk.mixture.std()


def test_the_lips_decide_between_equal_voices(converse):
    assert_right(find(converse([FIRST, SECOND], 40, voices=(0, 0))))


def test_a_listener_who_mouths_words_does_not_spoil_the_turn(converse):
    assert_right(find(converse([FIRST, SECOND], 40, mouthing=[[(19, 24)], [(13, 18)]])))


def test_a_voice_from_outside_the_picture_goes_to_nobody(converse):
    talk = converse([FIRST, SECOND], 40, mouthing=[[(20, 23)], []])
    assert_right(find(talk, talk.lips[:1]))


def test_a_face_under_a_voice_over_gets_nothing(converse):
    talk = converse([[(0.5, 39.5)], []], 40, mouthing=[[], [(0.5, 39.5)]])
    assert find(talk, talk.lips[1:]) == ((),)


def test_a_turn_outlasts_a_glance_away_but_an_unseen_turn_goes_to_nobody(converse):
    talk = converse([FIRST, SECOND], 40)
    shown = ~covered([Segment(3, 4), Segment(12.5, 18.5)], talk.lips[0].times_s)
    solo = find(talk, [replace(talk.lips[0], confidence=np.float32(shown)), talk.lips[1]])
    assert_right(solo, recall=0.5)
    assert covered(solo[0], np.array([3.5, 15.5])).tolist() == [True, False]


def test_a_face_that_is_never_seen_gets_nothing(converse):
    talk = converse([FIRST, SECOND], 40)
    solo = find(talk, [talk.lips[0], replace(talk.lips[1], confidence=0 * talk.lips[1].confidence)])
    assert_right(solo[:1])
    assert solo[1] == ()


def test_nothing_is_found_in_one_long_overlap(converse):
    assert find(converse([[(0.5, 14.5)]] * 2, 15)) == ((), ())


def test_a_segment_runs_on_from_block_to_block(converse, monkeypatch):
    monkeypatch.setattr(detection, "BLOCK_FRAMES", 300)
    assert find(converse([[(0.2, 29.8)]], 30)) == ((Segment(0, 30),),)


def test_the_result_repeats_and_ignores_the_level(converse):
    talk = converse([FIRST, SECOND], 40)
    solo = find(talk)
    talk.mixture *= 2.0**-12
    assert find(talk) == solo


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_steady_noise_hold_no_speech(converse, level):
    talk = converse([[(0.5, 9.5)]], 10)
    talk.mixture = np.random.default_rng(0).normal(0, level, talk.mixture.shape).astype(np.float32)
    assert find(talk) == ((),)


def test_it_can_be_cancelled(converse):
    def cancel(fraction, _label):
        if fraction > 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        find(converse([[(0.5, 4.5)]], 5), progress=Progress(cancel))


@pytest.mark.filterwarnings("error")
@given(
    samples=st.integers(0, 48_000),
    frames=st.integers(1, 150),
    delay_s=st.floats(-8, 8),
    talkers=st.integers(0, 2),
    lost=st.sampled_from([0, 0.1, 1]),
)
def test_any_scrap_gives_orderly_segments(converse, samples, frames, delay_s, talkers, lost):
    talk = converse([[(0, 4)], [(3.5, 6)]], 6)
    talk.mixture = talk.mixture[:samples]
    confidence = np.float32(np.random.default_rng(frames).random(frames) >= lost)
    lips = [
        type(each)(*(part[:frames] for part in vars(each).values())).delayed(delay_s)
        for each in talk.lips[:talkers]
    ]
    solo = find(talk, [replace(each, confidence=confidence) for each in lips])
    assert len(solo) == talkers
    assert all(own == merged(own) for own in solo)
    assert all(0 <= each.start_s < each.stop_s <= samples / 8000 for own in solo for each in own)
    assert not talkers or uncontested(solo) == solo

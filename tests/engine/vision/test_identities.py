import numpy as np
import pytest

from avworkbench.engine.vision.identities import TrackSummary, Voice, group_talkers
from avworkbench.engine.vision.lip_features import FEATURE_SCALES
from avworkbench.engine.vision.lips import Lips
from avworkbench.engine.vision.sampling import Pose

ANN, BOB, EVE = np.eye(3)
SCALES = np.array(list(FEATURE_SCALES.values()))


def track(views, x, start_s, stop_s, motion=1.0, speaks_s=np.inf, in_profile=False):
    """A face whose lips move by `motion` for its first `speaks_s` seconds."""
    times_s = np.arange(start_s, stop_s, 0.04)
    syllables = 2**0.5 * motion * np.sin(25 * times_s) * (times_s < start_s + speaks_s)
    zeros = np.zeros(len(times_s), bool)
    summary = TrackSummary()
    summary.add_lips(Lips(times_s, zeros, ~zeros, zeros, zeros, zeros, np.outer(syllables, SCALES)))
    for view in np.atleast_2d(views):
        summary.add_face(Pose(complex(x, 100), 100), view, in_profile)
    return summary


def between(one, other, similarity):
    return similarity * one + (1 - similarity**2) ** 0.5 * other


def test_talkers_keep_their_first_order_when_they_change_places():
    bob, ann = track(BOB, 500, 0, 4), track(ANN, 100, 0, 4)
    later_bob, later_ann = track(BOB, 100, 4, 20), track(ANN, 500, 4, 20)
    talkers = group_talkers([bob, later_bob, ann, later_ann])
    assert list(map(set, talkers)) == [{ann, later_ann}, {bob, later_bob}]


def test_people_who_share_a_place_go_in_the_order_of_time():
    ann, bob = track(ANN, 110, 0, 4), track(BOB, 100, 4, 12)
    assert group_talkers([bob, ann]) == [[ann], [bob]]


def test_people_who_are_shown_in_turn_go_in_the_order_of_time_wherever_they_sit():
    ann, bob, eve = track(ANN, 500, 0, 4), track(BOB, 300, 4, 12), track(EVE, 100, 6, 12)
    assert group_talkers([bob, eve, ann]) == [[ann], [eve], [bob]]


def test_twins_on_show_together_stay_apart():
    assert len(group_talkers([track(ANN, 100, 0, 4), track(ANN, 500, 0, 4)])) == 2


def test_a_doubtful_match_counts_only_in_the_same_place():
    ann, turned = track(ANN, 100, 0, 4), between(ANN, BOB, 0.68)
    assert len(group_talkers([ann, track(turned, 100, 4, 8)])) == 1
    assert len(group_talkers([ann, track(turned, 500, 4, 8)])) == 2


def test_voices_decide_where_the_faces_leave_doubt():
    def people(face_similarity, voice, speech_s=4.0):
        first, second = track(ANN, 100, 0, 4), track(between(ANN, BOB, face_similarity), 100, 4, 8)
        voices = {first: Voice(EVE, 4.0), second: Voice(voice, speech_s)}
        return len(group_talkers([first, second], voices.get))

    assert [people(0.68, voice) for voice in (EVE, BOB)] == [1, 2]
    assert [people(0.55, voice) for voice in (EVE, BOB)] == [1, 2]
    assert people(0.55, EVE, speech_s=0.6) == people(0.3, EVE) == 2
    assert people(0.85, BOB) == 1


def test_no_voice_is_needed_for_people_who_are_on_show_together():
    like = between(ANN, BOB, 0.6)
    tracks = [track(f, x, t, t + 4) for t in (0, 4) for f, x in ((ANN, 100), (like, 500))]
    assert len(group_talkers(tracks, lambda track: pytest.fail("a voice was asked for"))) == 2


def test_a_track_in_which_the_head_turns_joins_its_two_views():
    tracks = [track(ANN, 100, 0, 9), track(EVE, 100, 9, 18), track([ANN, EVE], 100, 18, 20)]
    assert len(group_talkers(tracks)) == 1


def test_one_short_remark_makes_a_talker_but_stillness_and_a_rare_yawn_do_not():
    ann, remark = track(ANN, 100, 0, 200), track(BOB, 500, 0, 10, speaks_s=1)
    assert group_talkers([ann, remark]) == [[ann], [remark]]
    for bystander in track(BOB, 500, 0, 10, motion=0.1), track(BOB, 500, 0, 200, speaks_s=2):
        assert group_talkers([ann, bystander]) == [[ann]]


def test_a_living_face_in_profile_may_be_speaking_but_a_photograph_may_not():
    ann = track(ANN, 100, 0, 10)
    assert len(group_talkers([ann, track(BOB, 500, 0, 10, 0.1, in_profile=True)])) == 2
    assert len(group_talkers([ann, track(BOB, 500, 0, 10, 0.02, in_profile=True)])) == 1


def test_a_lone_mouth_that_barely_opens_is_still_the_talker():
    mumbler = track(ANN, 100, 0, 3, motion=0.15)
    assert group_talkers([mumbler, track(BOB, 500, 0, 3, motion=0.02)]) == [[mumbler]]

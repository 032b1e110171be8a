import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from avworkbench.engine.av import synchrony
from avworkbench.engine.av.synchrony import best_match, frame_log_odds, predict_lips
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lip_motion import LipMotion, lip_motion
from avworkbench.lab.grid import read_utterances

FRAMES = 290


def predicted(talker, first=0, stop=FRAMES):
    return predict_lips(talker.sound[:, None], talker.rate, first, stop)[0]


@pytest.mark.parametrize("face", [0, 1])
def test_a_face_matches_its_own_voice_and_not_the_other(demo_talkers, face):
    lips = lip_motion(demo_talkers[face].lips, 0, FRAMES)
    own, other = (best_match(predicted(demo_talkers[at]), lips) for at in (face, 1 - face))
    assert own.correlation > 0.3 and own.log_odds > 10
    assert abs(own.lag_s) <= 0.04
    assert other.log_odds < 1


@given(st.floats(-0.25, 0.25), st.integers(50, 170), st.integers(0, 1))
def test_a_lead_is_found_from_three_seconds(demo_talkers, lead_s, first, face):
    talker = demo_talkers[face]
    expected = predicted(talker, first, first + 75)
    usual_s, found_s = (
        best_match(expected, lip_motion(lips, first, first + 75)).lag_s
        for lips in (talker.lips, talker.lips.delayed(-lead_s))
    )
    assert found_s - usual_s == pytest.approx(lead_s, abs=0.02)


@given(st.integers(0, 99), st.floats(0.1, 0.5))
def test_the_frames_add_up_to_a_ratio_of_normal_densities(seed, correlation):
    expected, motion = 100.0 * np.random.default_rng(seed).choice([-1, 1], (2, 60, FEATURES))
    spread = np.sqrt(synchrony.CHANCE_VARIANCE / 60)
    found = np.mean(expected * motion) / 100**2
    ratio = norm.logpdf(found, correlation, spread) - norm.logpdf(found, 0, spread)
    frames = frame_log_odds(expected, LipMotion(motion, np.ones(60, bool)), 0, correlation)
    assert frames.sum() == pytest.approx(ratio, abs=1e-3)


@pytest.mark.parametrize(("frames", "seen"), [(0, True), (1, True), (99, True), (99, False)])
def test_still_or_unseen_lips_say_nothing(demo_talkers, frames, seen):
    lips = LipMotion(np.zeros((frames, FEATURES), np.float32), np.full(frames, seen))
    assert best_match(predicted(demo_talkers[0], 0, frames), lips) == pytest.approx((0, 0, 0))


def test_strangers_are_matched_to_their_voices_from_three_seconds(corpus):
    people = read_utterances(sorted(corpus.glob("strangers/lrs3-*/1.mp4"))[:6])
    frames = 3 * LIP_FRAMES_PER_S
    voices = [predicted(each, 0, frames) for each in people]
    faces = [lip_motion(each.lips, 0, frames) for each in people]
    log_odds = np.array([[best_match(voice, face).log_odds for voice in voices] for face in faces])
    assert log_odds.argmax(axis=1).tolist() == list(range(6))
    assert log_odds.diagonal().mean() > 2
    assert log_odds[~np.eye(6, dtype=bool)].mean() < 0

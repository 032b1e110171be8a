from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.vision.activity import TICKS_PER_S, Thresholds, lip_activity
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.engine.vision.lips import CROP_PIXELS, PAPER_DCT_TERMS, Lips

DURATION_S = 6.0
STEADY_S = np.arange(150) / 25
AUTOMATIC = Thresholds()


def film(times_s=STEADY_S, speech_s=(2, 4), light=1.0, noise=1.0):
    """A dark ellipse that opens and closes during `speech_s`, and holds still otherwise."""
    phase = np.clip(times_s, *speech_s)[:, None, None]
    y, x = np.mgrid[-24:24, -24:24]
    height = 7 + 3 * np.sin(2 * np.pi * 3.1 * phase) + 2 * np.sin(2 * np.pi * 4.7 * phase)
    picture = light * (110 + 50 * np.tanh(3 * (np.hypot(x / 16, y / height) - 1)))
    grain = noise * np.random.default_rng(0).standard_normal(picture.shape)
    frames = len(times_s)
    return Lips(
        times_s,
        np.zeros((frames, 4), np.float32),
        np.ones(frames, np.float32),
        np.zeros(frames, bool),
        np.clip(picture + grain, 0, 255).round().astype(np.uint8),
        np.zeros((frames, PAPER_DCT_TERMS), np.float32),
        np.zeros((frames, FEATURES), np.float32),
    )


def assert_speaks_from_two_to_four_seconds(lips):
    active = lip_activity(lips, DURATION_S, AUTOMATIC).active
    assert len(active) == DURATION_S * TICKS_PER_S + 1
    assert active[215:385].all()
    assert not active[:170].any() and not active[435:].any()


def test_motion_is_the_papers_count_under_a_nine_frame_mean():
    lips = film(noise=3)
    changed = np.abs(np.diff(lips.crops.astype(int), axis=0)) > 6
    expected = [changed[frame - 5 : frame + 4].mean() for frame in range(5, 145)]
    activity = lip_activity(lips, DURATION_S, Thresholds(6, 0.2))
    np.testing.assert_allclose(activity.motion[20:580:4], expected, atol=1e-6)
    np.testing.assert_array_equal(activity.active, activity.motion > 0.2)


@pytest.mark.parametrize("fps", [12, 15, 24, 29.97, 60, 120])
def test_any_frame_rate_behaves_like_25(fps):
    lips = film(np.arange(0, DURATION_S, 1 / fps))
    assert_speaks_from_two_to_four_seconds(lips)
    motions = [lip_activity(f, DURATION_S, Thresholds(8)).motion.mean() for f in (lips, film())]
    assert motions[0] == pytest.approx(motions[1], rel=0.25)


@given(st.integers(0, 1000))
def test_a_variable_rate_behaves_like_25(seed):
    times_s = np.cumsum(np.random.default_rng(seed).uniform(1 / 60, 1 / 12, 200))
    assert_speaks_from_two_to_four_seconds(film(times_s[times_s < DURATION_S]))


@pytest.mark.parametrize("copies", [2, 3])
def test_duplicated_frames_leave_no_gaps(copies):
    lips = film()
    assert_speaks_from_two_to_four_seconds(
        replace(lips, crops=np.repeat(lips.crops[::copies], copies, axis=0))
    )


@pytest.mark.parametrize(("light", "noise"), [(0.15, 0.3), (1.5, 0), (1, 5), (0.4, 2)])
def test_thresholds_follow_light_and_noise(light, noise):
    assert_speaks_from_two_to_four_seconds(film(light=light, noise=noise))


@pytest.mark.parametrize("noise", [0, 1, 5])
def test_a_talker_may_never_or_always_speak(noise):
    assert not lip_activity(film(speech_s=(0, 0), noise=noise), 6, AUTOMATIC).active.any()
    assert lip_activity(film(speech_s=(0, 9), noise=noise), 6, AUTOMATIC).active.all()


def test_a_cut_is_not_motion():
    lips = film(np.arange(360) / 60, speech_s=(0, 0))
    lips.crops[100:] //= 2
    assert lip_activity(lips, DURATION_S, AUTOMATIC).active.any()
    lips.cuts[100] = True
    assert not lip_activity(lips, DURATION_S, AUTOMATIC).active.any()


def test_an_absent_face_and_the_time_beyond_the_video_are_unseen():
    lips = film(speech_s=(0, 0)).delayed(1.0)
    lips.confidence[50:75] = 0
    lips.crops[50:75] = 0
    activity = lip_activity(lips, 9.0, AUTOMATIC)
    assert not activity.active.any()
    assert activity.seen[[110, 290, 410, 690]].all()
    assert not activity.seen[[0, 310, 390, 800]].any()


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_few_frames_or_no_face_at_all(frames):
    lips = film(STEADY_S[:frames])
    assert np.isfinite(lip_activity(lips, 1.0, AUTOMATIC).motion).all()
    lips.confidence[:] = 0
    assert not lip_activity(lips, 1.0, AUTOMATIC).seen.any()


def test_opening_follows_single_syllables_and_ignores_cuts():
    lips = film(speech_s=(0, 9))
    lips.crops[75:] //= 2
    lips.cuts[75] = True
    height = 3 * np.sin(2 * np.pi * 3.1 * STEADY_S) + 2 * np.sin(2 * np.pi * 4.7 * STEADY_S)
    opening = lip_activity(lips, DURATION_S, AUTOMATIC).opening
    assert np.corrcoef(opening[:600:4], height)[0, 1] > 0.7


def test_zero_is_a_threshold():
    activity = lip_activity(film(), DURATION_S, Thresholds(0, 0))
    assert (activity.pixel_change, activity.moving_share) == (0, 0)
    assert activity.active.all()


def test_the_reported_thresholds_give_the_same_result_again():
    first = lip_activity(film(), DURATION_S, AUTOMATIC)
    again = lip_activity(film(), DURATION_S, Thresholds(first.pixel_change, first.moving_share))
    np.testing.assert_array_equal(first.active, again.active)


def test_crops_are_read_in_blocks():
    class Blank:
        largest = 0

        def __getitem__(self, span):
            self.largest = max(self.largest, span.stop - span.start)
            return np.zeros((span.stop - span.start, CROP_PIXELS, CROP_PIXELS), np.uint8)

    lips = replace(film(np.arange(2000) / 25, noise=0), crops=Blank())
    assert not lip_activity(lips, 80.0, AUTOMATIC).active.any()
    assert lips.crops.largest < 1000

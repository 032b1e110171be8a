import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.reel import reel_of, watch


@given(st.floats(5, 120))
def test_each_picture_is_the_frame_on_show_at_any_frame_rate(numbered_lips, per_s):
    shown = watch(numbered_lips(250, per_s), 5, 50).pictures[:, 0, 0] / per_s
    late_s = (np.arange(5, 50) + 0.5) / 25 - shown
    # Slow video fades from one frame into the next, so it can show the coming one.
    assert late_s.min() > (-1e-5 if per_s > 20.1 else -0.5 / per_s)
    assert late_s.max() < 1 / per_s + 1e-5


def test_a_cut_in_a_skipped_frame_still_counts(numbered_lips):
    sight = watch(numbered_lips(200, 100, cuts=[39]), 0, 50)
    assert np.flatnonzero(sight.cuts).tolist() == [0, 10]


def test_the_face_is_unseen_while_absent_and_outside_the_video(numbered_lips):
    seen = watch(numbered_lips(50, absent=range(20, 30)), -10, 70).seen
    assert seen[10:30].all() and seen[40:60].all()
    assert not (seen[:7].any() or seen[30:40].any() or seen[63:].any())


@given(st.floats(0.7, 1.45), st.sampled_from([8000, 11025, 48000]))
def test_sound_and_pictures_stay_together_at_any_speed(numbered_lips, speed, rate):
    sound = np.zeros(3 * rate, np.float32)
    sound[round(50.5 / 25 * rate)] = 1
    reel = reel_of(Utterance(sound, rate, numbered_lips(75))).at_speed(speed)
    assert abs(int(reel.pictures[reel.power.argmax(), 0, 0]) - 50) <= 1


@pytest.mark.parametrize("level", [1e-12, 1e4])
def test_speech_gets_one_level_however_long_the_pauses(numbered_lips, level):
    sound = np.r_[level * np.sin(np.arange(16000) / 5), np.zeros(64000)].astype(np.float32)
    reel = reel_of(Utterance(sound, 16000, numbered_lips(125)))
    assert reel.power[:25].mean() == pytest.approx(1, rel=0.02)


def test_dropped_frames_are_filled_in_from_their_neighbours(numbered_lips):
    whole = numbered_lips(20)
    kept = np.r_[0:5, 7:20]
    gappy = type(whole)(**{name: value[kept] for name, value in vars(whole).items()})
    np.testing.assert_array_equal(watch(gappy, 0, 20).pictures, watch(whole, 0, 20).pictures)

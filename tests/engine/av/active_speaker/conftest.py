"""Conversations cut from the demo's talkers, whose turns are known exactly."""

from types import SimpleNamespace

import numpy as np
import pytest
import soxr

from avworkbench.engine.av.active_speaker.segments import Segment, covered
from avworkbench.engine.vision.lips import Lips

SPEECH_FROM_S, SPEECH_S = 2.0, 8.0
"""Both of the demo's talkers speak throughout this span, which is played over and over."""


def during(spans, times_s):
    return covered([Segment(*span) for span in spans], times_s)


def voice(talker, turns, times_s, start_s):
    places = (SPEECH_FROM_S + (times_s + start_s) % SPEECH_S) * talker.rate
    return talker.sound[places.round().astype(int)] * during(turns, times_s)


def face(talker, turns, mouthing, times_s, start_s):
    """Still but in its turns, and where it mouths other words."""
    moments_s = np.where(during(mouthing, times_s), 0.83 * times_s + 3.1, times_s + start_s)
    moments_s = np.where(during([*turns, *mouthing], times_s), moments_s % SPEECH_S, -SPEECH_FROM_S)
    shown, lips = talker.lips.frame_at(SPEECH_FROM_S + moments_s), talker.lips
    measures = (each[shown] for each in (lips.crops, lips.dct, lips.features))
    cuts = np.zeros(len(shown), bool)
    return Lips(times_s, lips.boxes[shown], lips.confidence[shown], cuts, *measures)


@pytest.fixture(scope="session")
def converse(demo_talkers):
    def conversation(turns, duration_s, *, voices=(0, 1), mouthing=((), ()), rate=8000, fps=25):
        """`mouthing` has each talker's spans of moving their lips with no sound."""
        talkers = [demo_talkers[each] for each in voices[: len(turns)]]
        times_s = np.arange(duration_s * talkers[0].rate) / talkers[0].rate
        frames_s = np.arange(0, duration_s, 1 / fps)
        sound = sum(voice(each, turns[n], times_s, 3 * n) for n, each in enumerate(talkers))
        sound = soxr.resample(sound, talkers[0].rate, rate)
        sound = sound + np.random.default_rng(0).normal(0, 3e-4, len(sound))
        lips = [
            face(each, turns[n], mouthing[n], frames_s, 3 * n) for n, each in enumerate(talkers)
        ]
        return SimpleNamespace(mixture=sound.astype(np.float32)[:, None], rate=rate, lips=lips)

    return conversation

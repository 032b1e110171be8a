from dataclasses import replace

import numpy as np
import pytest

from avworkbench.engine.methods.neural.inference import separate_window
from avworkbench.engine.methods.neural.missed_talkers import missed_talkers, with_larger_motion
from avworkbench.engine.methods.neural.recording import AudioVisual
from avworkbench.media.sound import read_sound
from avworkbench.workflow.stages.tracking import find_mouths


class Passing:
    """Gives each slot a fixed share of the mixture."""

    def __init__(self, *shares):
        self._shares = np.float32(shares)[:, None]

    def separate(self, sound, motion, seen, embeddings):
        return self._shares * sound, self._shares


@pytest.mark.slow
def test_a_face_is_missed_only_if_the_rest_holds_its_speech(corpus):
    speaker, other = (corpus / f"strangers/{name}/1.mp4" for name in ("lip2wav-05", "talks-09"))
    sound, rate = read_sound(speaker)
    recording = AudioVisual(sound[:, :1], rate, [*find_mouths(speaker), *find_mouths(other)])

    def missed(*shares):
        model, voices = Passing(*shares), np.zeros((2, 1))
        windows = [separate_window(recording, model, voices, s) for s in recording.telling_starts_s]
        return missed_talkers(recording, windows).tolist()

    assert missed(0, 0) == [True, False]
    assert missed(0.8, 0) == [False, False]

    smaller = [replace(each, features=each.features[:] / 4) for each in recording.lips]
    recording = replace(recording, lips=smaller)
    larger = with_larger_motion(recording, np.array([True, False]))
    ratios = [
        a.motion.std() / b.motion.std()
        for a, b in zip(larger.motion(0), recording.motion(0), strict=True)
    ]
    assert ratios == pytest.approx([2.5, 1], rel=1e-3)

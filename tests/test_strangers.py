"""The default method, with no options, on real people whom the weights have never met."""

import cv2
import numpy as np
import pytest
import soxr

import avworkbench
from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.media.sound import read_sound
from avworkbench.workflow.stages.tracking import find_mouths
from resources.measure.neural_study import loudest_on_the_right_track

pytestmark = pytest.mark.slow

RATE = 16_000


@pytest.fixture
def scene(stranger, make_video, tmp_path):
    def make(names, start_s=0, stop_s=8, noise=0.0):
        pictures, sounds = zip(*(stranger(name, start_s, stop_s) for name in names), strict=True)
        path, mixture = tmp_path / f"{'+'.join(names)}-{start_s}.mkv", sum(sounds) + noise
        return make_video(path, np.concatenate(pictures, axis=2), mixture[:, None], RATE), sounds

    return make


def scores_db(result, sounds):
    return [si_sdr_db(*pair) for pair in zip(result.sources.T, sounds, strict=True)]


@pytest.mark.parametrize(
    ("names", "least_db"), [(("talks-06", "talks-08"), 11), (("talks-02", "talks-10"), 7)]
)
def test_two_strangers_at_once_are_separated_in_the_order_of_their_faces(scene, names, least_db):
    video, sounds = scene(names)
    result = avworkbench.separate(video)
    assert result.method == "neural" and min(scores_db(result, sounds)) > least_db


def test_one_stranger_alone_keeps_their_level(scene):
    video, (sound,) = scene(["talks-07"])
    assert abs(20 * np.log10(avworkbench.separate(video).sources.std() / sound.std())) < 0.5


@pytest.mark.parametrize("name", ["lrs3-07", "lip2wav-05"])
def test_a_lone_talker_is_not_taken_for_an_unseen_voice(corpus, name):
    result = avworkbench.separate(corpus / f"strangers/{name}/1.mp4")
    assert result.sources.std() > 0.9 * result.recording.mixture[:].std() and not result.notes


@pytest.mark.parametrize(
    ("clips", "people"),
    [((("mead-07", 1), ("celebv-03", 1)), 2), ((("talks-07", 1), ("talks-07", 3)), 1)],
    ids=["alike but for their voices", "one person from two sides"],
)
def test_voices_tell_who_is_who_across_a_cut(stranger, make_video, tmp_path, clips, people):
    shots, sounds = zip(*(stranger(name, 0, 3, clip) for name, clip in clips), strict=True)
    pictures = [cv2.resize(each, shots[0][0].shape[::-1]) for shot in shots for each in shot]
    heard = make_video(tmp_path / "heard.mkv", pictures, np.concatenate(sounds)[:, None], RATE)
    mute = make_video(tmp_path / "mute.mkv", pictures, None, RATE)
    assert len(find_mouths(heard)) == people != len(find_mouths(mute))


def test_noise_is_taken_from_one_stranger(scene, corpus):
    noise, rate = read_sound(corpus / "noise/blanket-coffee-shop.opus")
    noise = soxr.resample(noise[:, 0], rate, RATE)[: 8 * RATE]
    video, sounds = scene(["talks-02"], noise=noise / noise.std() * 0.035 * 10 ** (-5 / 20))
    assert scores_db(avworkbench.separate(video), sounds)[0] > 9


def test_adapting_to_two_strangers_helps_the_shipped_weights(scene):
    names = ("talks-06", "talks-08")
    models = [avworkbench.train(scene([name], 8, 24)[0]) for name in names]
    video, sounds = scene(names)
    before, after = (avworkbench.separate(video, speakers=models, steps=n) for n in (0, 40))
    assert np.mean(scores_db(after, sounds)) > np.mean(scores_db(before, sounds)) + 0.1


@pytest.mark.parametrize("name", ["leaning", "debate"])
def test_a_pair_on_television_keeps_its_speech(corpus, name):
    result = avworkbench.separate(corpus / f"wild/{name}.mp4")
    shares = np.sum(result.sources**2, axis=0) / np.sum(result.recording.mixture[:] ** 2)
    assert len(shares) == 2 and shares.sum() > 0.85 and shares.min() > 0.1


def test_four_people_who_argue_keep_their_level(corpus):
    result = avworkbench.separate(corpus / "wild/panel.mp4")
    kept, mixture = result.sources.sum(axis=1), result.recording.mixture[:]
    assert result.sources.shape[1] == 4 and np.sum(kept**2) > 0.85 * np.sum(mixture**2)


def test_three_friends_speak_on_their_own_tracks(corpus):
    result = avworkbench.separate(corpus / "wild/three-friends.mp4")
    assert len(result.project.talkers) == 3
    assert loudest_on_the_right_track(result, corpus / "wild/three-friends.rttm") > 0.9

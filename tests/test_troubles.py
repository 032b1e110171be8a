"""What editing, video calls and noise do to real people's video must lose none of their words."""

import cv2
import numpy as np
import pytest

import avworkbench
from avworkbench.engine.audio.metrics import si_sdr_db

RATE = 16_000
SECONDS = 10
SECOND_OF_FRAME = np.arange(25 * SECONDS) // 25
SECOND_OF_SAMPLE = np.arange(RATE * SECONDS) // RATE


@pytest.fixture(scope="module")
def couple(stranger):
    """The two people's pictures, and their voices."""
    return tuple(zip(*(stranger(n, 0, SECONDS) for n in ("talks-06", "talks-08")), strict=True))


@pytest.fixture(scope="module")
def separated(make_video, tmp_path_factory):
    def separate(panels, sound):
        path, sound = tmp_path_factory.mktemp("trouble") / "a.mkv", sound.reshape(len(sound), -1)
        return avworkbench.separate(make_video(path, np.concatenate(panels, axis=2), sound, RATE))

    return separate


def mean_db(result, voices):
    return np.mean([si_sdr_db(*pair) for pair in zip(result.sources.T, voices, strict=True)])


@pytest.fixture(scope="module")
def untroubled_db(couple, separated):
    return mean_db(separated(couple[0], sum(couple[1])), couple[1])


def frozen(left, right):
    return [np.concatenate([left[:75], left[[75] * 50], left[125:]]), right]


def late(left, right):
    """Each by an offset of its own."""
    return [each[np.maximum(np.arange(len(each)) - by, 0)] for each, by in ((left, 5), (right, 2))]


def leaning(left, right):
    size = left.shape[:0:-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 20, 1)
    return [np.array([cv2.warpAffine(picture, turn, size) for picture in left]), right]


def tiles_swap(left, right):
    before, after = np.concatenate([left, right], 2), np.concatenate([right, left], 2)
    return [np.concatenate([before[:125], after[125:]])]


@pytest.mark.parametrize(
    ("trouble", "within_db"), [(frozen, 1), (late, 0.5), (leaning, 0.5), (tiles_swap, 1)]
)
def test_a_troubled_picture_costs_little(couple, separated, untroubled_db, trouble, within_db):
    pictures, voices = couple
    assert mean_db(separated(trouble(*pictures), sum(voices)), voices) > untroubled_db - within_db


def test_three_seconds_are_enough_to_correct_a_late_picture(stranger, separated):
    pictures, voices = zip(*(stranger(name, 0, 3) for name in ("lrs3-14", "lrs2-01")), strict=True)
    delayed = [each[np.maximum(np.arange(75) - 5, 0)] for each in pictures]
    on_time, too_late = (separated(each, sum(voices)) for each in (pictures, delayed))
    assert mean_db(too_late, voices) > mean_db(on_time, voices) - 0.5 > 10


def test_centred_voices_over_stereo_noise_are_still_separated(couple, separated, untroubled_db):
    pictures, voices = couple
    white = np.fft.rfft(np.random.default_rng(0).normal(size=(RATE * SECONDS, 2)), axis=0)
    pink = np.fft.irfft(white / np.sqrt(np.arange(len(white)) + 200)[:, None], axis=0)
    result = separated(pictures, sum(voices)[:, None] + pink / pink.std() * sum(voices).std() / 3.2)
    assert result.method == "neural" and mean_db(result, voices) > untroubled_db - 4


def test_people_keep_their_tracks_through_a_two_shot_and_their_close_ups(couple, separated):
    pictures, (first, second) = couple

    def framed(picture, scale):
        small = cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA)
        return cv2.copyMakeBorder(small, 0, 288 - len(small), 0, 640 - small.shape[1], 0)

    shots = [
        framed(np.hstack(both), 0.6) if at < 3 else framed(both[int(at >= 6)], 1)
        for at, *both in zip(SECOND_OF_FRAME, *pictures, strict=True)
    ]
    # Each goes on for a second after the cut away from them.
    voices = first * (SECOND_OF_SAMPLE < 7), second * np.isin(SECOND_OF_SAMPLE // 3, (0, 2, 3))
    assert mean_db(separated([shots], sum(voices)), voices) > 12


def test_an_unseen_voice_goes_to_the_rest(couple, separated):
    (left, _), (seen, unseen) = couple
    unseen = unseen * (SECOND_OF_SAMPLE >= 5)
    result = separated([left], seen + unseen)
    assert mean_db(result, [seen]) > 13 and si_sdr_db(result.rest, unseen) > 10
    assert "in the rest" in result.notes[0]


def test_a_voice_over_in_part_of_a_turn_goes_to_the_rest(stranger, separated):
    (pictures, own), (_, other) = (stranger(name, 0, 16) for name in ("talks-02", "talks-10"))
    is_over = np.arange(len(own)) < 6 * RATE
    result = separated([pictures], np.where(is_over, other, own))
    assert mean_db(result, [own * ~is_over]) > 13 and "over the lips at 0:00–" in result.notes[0]


@pytest.mark.parametrize("name", ["reverse-shot", "over-the-shoulder"])
def test_the_one_who_speaks_in_an_edited_scene_keeps_every_second(corpus, name):
    result = avworkbench.separate(corpus / f"wild/{name}.mp4")
    (track,), seconds = result.sources.T, int(result.recording.duration_s)
    pairs = zip(*(np.array_split(x, seconds) for x in (track, track + result.rest)), strict=True)
    assert min(kept.std() / whole.std() for kept, whole in pairs) > 0.9


def test_a_restaurants_noise_is_taken_from_the_speech_too(corpus):
    result = avworkbench.separate(corpus / "wild/restaurant.mp4")
    levels = np.array([part.std() for part in np.array_split(result.rest, 16)])
    assert levels.min() > 0.4 * np.median(levels) and result.sources.std() > result.rest.std()

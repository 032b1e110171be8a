from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES
from avworkbench.engine.methods.neural.dataset import SpeakerData
from avworkbench.engine.methods.neural.dynamic_mixing import Environment, MixPlan, render_batch
from avworkbench.engine.methods.neural.lip_augmentation import augmented_lips
from avworkbench.engine.methods.neural.sound_augmentation import filtered, synthetic_noise
from avworkbench.engine.vision.lip_features import FEATURES

SEEDS = st.integers(0, 10_000)
RESIDUALS = [np.random.default_rng(0).normal(0, 0.7, (300, FEATURES))]


def speaker(seed, frames=400, is_predicted=False):
    """Noise whose amplitude the lips follow exactly."""
    rng = np.random.default_rng(seed)
    swell = np.interp(np.arange(frames) / 4, np.arange(frames), rng.uniform(-1, 1, frames))
    tone = np.sin(np.arange(frames * LIP_FRAME_SAMPLES) * rng.uniform(0.1, 0.5))
    sound = tone.reshape(frames, -1) * (1.2 + swell[:, None])
    motion = np.tile(swell[:, None], FEATURES).astype(np.float32)
    return SpeakerData(sound.astype(np.float32), motion, np.ones(frames, bool), is_predicted)


@given(seed=SEEDS, speed=st.floats(0.8, 1.25))
def test_lips_stay_in_step_at_any_speed(seed, speed):
    excerpt = speaker(seed).excerpt(100, speed, np.random.default_rng(seed))
    assert np.corrcoef(excerpt.sound.std(axis=1), excerpt.motion[:, 0])[0, 1] > 0.98


@given(seed=SEEDS)
def test_excerpts_start_at_multiples_of_their_step(seed):
    whole = replace(speaker(0), start_step=74)
    first = whole.excerpt(20, 1, np.random.default_rng(seed)).sound[0]
    assert (whole.sound[::74] == first).all(axis=1).any()


@given(seed=SEEDS)
def test_without_variety_a_mixture_is_the_sum_of_its_slots(seed):
    plans = [MixPlan([speaker(i) for i in range(count)], variety=0) for count in (1, 3, 2)]
    batch = render_batch(plans, Environment(synthetic_noise, ()), np.random.default_rng(seed))
    np.testing.assert_allclose(batch.mixture, batch.target + batch.others @ batch.target, atol=1e-4)
    assert batch.others.sum(axis=1).tolist() == [0, 2, 2, 2, 1, 1]
    envelopes = batch.target.reshape(*batch.seen.shape, -1).std(axis=2)
    for envelope, motion in zip(envelopes, batch.motion, strict=True):
        assert np.corrcoef(envelope, motion[:, 0])[0, 1] > 0.98


@given(seed=SEEDS)
def test_every_variation_is_finite_and_an_unseen_mouth_shows_nothing(seed):
    talkers = [speaker(0, frames=30), speaker(1, is_predicted=True)]
    environment = Environment(synthetic_noise, RESIDUALS, [np.float32([1, 0, 0.5] * 100)])
    batch = render_batch([MixPlan(talkers, [speaker(2)])], environment, np.random.default_rng(seed))
    assert all(np.isfinite(part).all() for part in batch) and batch.mixture.any()
    assert not batch.motion[~batch.seen].any()


def test_a_listeners_lips_do_not_follow_the_muted_speech():
    speech, rng = speaker(0, frames=128), np.random.default_rng(0)

    def correlation(speaks):
        speaking = np.full(speech.frames, speaks)
        lips = (augmented_lips(speech, speaking, RESIDUALS, rng).motion for _ in range(40))
        return np.mean([np.corrcoef(each[:, 0], speech.motion[:, 0])[0, 1] for each in lips])

    assert correlation(True) > 0.6 and abs(correlation(False)) < 0.1


def test_a_room_is_a_convolution():
    rng = np.random.default_rng(0)
    sound, response = np.pad(rng.normal(size=4000), (0, 1120)), rng.normal(size=300)
    expected = fftconvolve(sound, response)[: len(sound)]
    np.testing.assert_allclose(filtered(sound, np.ones(513), response), expected, atol=1e-6)

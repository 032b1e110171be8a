import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.company import Troupe, split
from avworkbench.engine.methods.neural.reel import reel_of
from avworkbench.engine.methods.neural.scenes import perform, write_script

TONES_HZ = (300, 1000)


@pytest.fixture(scope="module")
def reels(numbered_lips):
    times_s = np.arange(5 * 16000, dtype=np.float32) / 16000
    lips = numbered_lips(125)
    return [reel_of(Utterance(np.sin(2 * np.pi * hz * times_s), 16000, lips)) for hz in TONES_HZ]


@pytest.fixture(scope="module")
def troupe(reels):
    return Troupe(reels, varied=True)


def batch_of(troupe, seed, variety):
    rng, stock = np.random.default_rng(seed), troupe.pool.joined
    cast = troupe.cast(2, rng)
    script = write_script(troupe.pool, cast, rng, variety)
    sound, pictures = stock.sound[script.sound_rows], stock.pictures[script.picture_rows]
    return cast, script, jax.device_get(jax.jit(perform)(script, sound, pictures))


@given(st.integers(0, 1000))
def test_a_slot_hears_its_own_scene_and_sees_its_own_reel(troupe, seed):
    cast, script, batch = batch_of(troupe, seed, 1.0)
    assert np.isfinite(batch.mixture).all() and np.isfinite(batch.sight.pictures).all()
    for inputs in np.flatnonzero(cast.intruder_gains == 0):
        slots = cast.scenes == inputs
        for mixture in batch.mixture[slots]:
            np.testing.assert_allclose(mixture, batch.wanted[slots].sum(axis=0), atol=1e-4)
    reel_of_row = np.searchsorted(troupe.pool.starts, script.picture_rows, side="right") - 1
    assert (reel_of_row == cast.talkers[:, None]).all()


def test_without_variety_talkers_are_in_order_in_sync_and_undistorted(reels):
    troupe = Troupe(reels, varied=False)
    _, script, batch = batch_of(troupe, 0, 0.0)
    hz = np.abs(np.fft.rfft(batch.wanted)).argmax(axis=1) * 16000 / batch.wanted.shape[1]
    np.testing.assert_allclose(hz, TONES_HZ * 2, rtol=0.1)
    np.testing.assert_allclose(batch.wanted.std(axis=1), 1, atol=0.03)
    in_step = troupe.pool.joined.pictures[script.sound_rows[:4, :-1]]
    np.testing.assert_allclose(batch.sight.pictures, in_step, atol=0.2)
    assert batch.sight.seen.all()


def test_held_out_speech_is_not_trained_on(reels):
    learned, held_out = split(reels[0])
    assert learned.rows + held_out.rows == reels[0].rows
    assert learned.pictures.max() < held_out.pictures.min()

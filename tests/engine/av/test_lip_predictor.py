import subprocess
import sys

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from avworkbench.engine.av.lip_predictor import predict

RATE = 16_000
FRAMES = 290
BOTH_SPEAK = slice(50, 250)


@pytest.fixture(scope="module")
def voices(demo_talkers):
    return np.stack([each.sound for each in demo_talkers], axis=1)


@pytest.fixture(scope="module")
def whole(voices):
    return predict(voices, RATE, 0, FRAMES)


@settings(max_examples=8)
@given(st.integers(0, FRAMES), st.integers(0, 600), st.integers(0, 1))
def test_a_span_or_a_channel_alone_gives_the_same(voices, whole, first, before, channel):
    part = predict(voices[:, [channel]], RATE, first - before, FRAMES)
    np.testing.assert_allclose(part.motion[0, before:], whole.motion[channel, first:], atol=1e-3)


@pytest.mark.parametrize(
    ("rate", "gain", "least"), [(8000, 1, 0.9), (11_025, 1e-3, 0.9), (44_100, 30, 0.99)]
)
def test_rate_and_level_hardly_matter(voices, whole, rate, gain, least):
    motion = predict(gain * soxr.resample(voices, RATE, rate), rate, 0, FRAMES).motion
    assert np.corrcoef(motion.ravel(), whole.motion.ravel())[0, 1] > least


def test_two_voices_are_told_from_one(voices, whole):
    mixed = predict(voices.sum(axis=1, keepdims=True), RATE, 0, FRAMES)
    assert np.mean(mixed.overlap[:, BOTH_SPEAK] > 0) > 0.6
    assert np.mean(whole.overlap[:, BOTH_SPEAK] > 0) < 0.1


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_hardly_move_the_lips(whole, level):
    hiss = np.random.default_rng(0).normal(0, level, (5 * RATE, 1)).astype(np.float32)
    assert predict(hiss, RATE, 30, 90).motion.std() < 0.3 * whole.motion.std()


def test_it_does_not_import_jax():
    code = "import sys, avworkbench.engine.av.synchrony; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

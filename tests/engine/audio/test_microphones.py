import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from avworkbench.engine.audio.microphones import independent_channels
from avworkbench.media.sound import read_sound


def talkers(seed=0, samples=80_000):
    """Two low-pitched noises that take turns."""
    rng = np.random.default_rng(seed)
    turns = np.arange(samples)[:, None] // 20_000 % 2 == np.arange(2)
    return lfilter([0.01], [1, -1.96, 0.962], rng.standard_normal((samples, 2)) * turns, axis=0).T


def check(*channels):
    return independent_channels(np.stack(channels, axis=1).astype(np.float32))


@given(st.integers(0, 100), st.floats(-8, 2))
def test_a_noise_free_mix_is_two_microphones_at_any_level(seed, exponent):
    a, b = talkers(seed) * 10**exponent
    found = check(a + 2 * b, 2 * a + b)
    assert (found.usable, found.dropped) == ((0, 1), {})


def test_each_dropped_channel_has_its_cause():
    a, b = talkers()
    found = check(0 * a, a, -0.5 * a, b, a - 2 * b, np.full_like(a, 0.25))
    assert found.usable == (1, 3)
    assert found.dropped[0] == "channel 1 is silent"
    assert found.dropped[2].startswith("channel 3 is a duplicate of channel 2")
    assert found.dropped[4] == "channel 5 is a linear mix of channels 2, 4"
    assert found.dropped[5] == "channel 6 is silent"


def test_a_small_difference_is_a_microphone_only_when_it_is_spatial():
    a, b = talkers()
    close = np.roll(a, 1) + np.roll(b, -1)
    coded = a + b + np.random.default_rng(1).standard_normal(len(a)) * (close - a - b).std()
    assert np.corrcoef(a + b, close)[0, 1] > 0.997
    assert check(a + b, close).usable == (0, 1)
    assert check(a + b, coded).usable == (0,)


@pytest.mark.parametrize("samples", [0, 1, 1000])
def test_silence_has_no_microphone(samples):
    assert independent_channels(np.zeros((samples, 2), np.float32)).usable == ()


@pytest.mark.parametrize(
    ("name", "usable"),
    [
        ("awkward/duet/mono-as-stereo.mp4", (0,)),
        ("scenes/room.mkv", (0, 1)),
        ("scenes/two-mics.mkv", (0, 1)),
    ],
)
def test_real_recordings(corpus, name, usable):
    assert independent_channels(read_sound(corpus / name)[0]).usable == usable

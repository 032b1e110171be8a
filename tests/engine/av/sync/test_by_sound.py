import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.sync.offsets import LONGEST_LISTEN_S, offset_by_sound
from avworkbench.engine.av.sync.onset_envelope import agreement, correlate, lags, sound_rhythm
from avworkbench.progress import SILENT, Progress

RATE = 8000


def babble(seconds, seed):
    """Noise in bursts as long as syllables."""
    random = np.random.default_rng(seed)
    levels = np.repeat(random.uniform(size=seconds * 8) ** 3, RATE // 8)
    return (levels * random.normal(0, 0.1, len(levels))).astype(np.float32)[:, None]


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_correlation_is_numpys(first, second, seed):
    random = np.random.default_rng(seed)
    heard, other = random.normal(size=(first, 2)), random.normal(size=(second, 2))
    expected = sum(np.correlate(a, b, "full") for a, b in zip(heard.T, other.T, strict=True))
    np.testing.assert_allclose(correlate(heard, other), expected, atol=1e-9)
    assert len(lags(heard, other)) == len(expected)


def test_unrelated_series_agree_by_one_deviation_though_their_steps_are_not_independent():
    heard, other = np.random.default_rng(0).normal(size=(2, 1000, 3)).repeat(3, axis=1)
    assert agreement(heard, other)[300:-300].std() == pytest.approx(1, abs=0.1)


@given(
    st.integers(0, 12 * RATE),
    st.integers(0, 12 * RATE),
    st.sampled_from([8000, 11025, 44100, 96000]),
    st.sampled_from([-1e-3, 5.0]),
)
def test_finds_the_offset_across_rates_levels_echo_and_noise(start, own_start, rate, gain):
    said = babble(30, start)
    recording, own = said[start:][: 16 * RATE], said[own_start:][: 16 * RATE]
    own = own + 0.5 * np.roll(own, 300) + np.random.default_rng(1).normal(0, 0.01, own.shape)
    found_s = offset_by_sound(soxr.resample(recording * gain, RATE, rate), rate, own, RATE, SILENT)
    assert found_s == pytest.approx((own_start - start) / RATE, abs=0.002)


@pytest.mark.parametrize("sound", [babble(2, 0), babble(20, 0), np.tile(babble(3, 0), (8, 1))])
def test_the_same_sound_is_exactly_in_step(sound):
    assert repr(offset_by_sound(sound, RATE, sound, RATE, SILENT)) == "0.0"


@given(st.integers(1, 15), st.integers(1, 999))
def test_unrelated_sound_is_unclear_even_with_the_same_hum(seconds, seed):
    hum = 0.05 * np.sin(2 * np.pi * 150 * np.arange(seconds * RATE) / RATE)[:, None]
    recording, own = babble(seconds, 0) + hum, babble(seconds, seed) + hum
    assert offset_by_sound(recording, RATE, own, RATE, SILENT) is None


@pytest.mark.parametrize("samples", [0, 10, 5 * RATE])
def test_silence_is_unclear(samples):
    silence = np.zeros((samples, 1), np.float32)
    for pair in ((silence, silence), (silence, babble(5, 0)), (babble(5, 0), silence)):
        assert offset_by_sound(pair[0], RATE, pair[1], RATE, SILENT) is None


def test_the_end_of_a_digital_silence_does_not_outweigh_speech():
    sound = np.pad(babble(10, 0), ((10 * RATE, 0), (0, 0)))
    rhythm = np.abs(sound_rhythm(sound, RATE, 0, 500, SILENT))
    assert rhythm[:240].max() < 0.1 * rhythm[260:].max()


class Hours:
    """Four hours of silence but for one passage. It notes what is read."""

    def __init__(self, passage, start):
        self.passage, self.start, self.reads = passage, start, []

    def __len__(self):
        return 4 * 3600 * RATE

    def __getitem__(self, span):
        self.reads.append(span)
        at = np.arange(span.start, span.stop) - self.start
        return self.passage.take(at, axis=0, mode="clip") * (at >= 0)[:, None]


def test_an_hours_offset_is_found_in_short_reads():
    own, reports = np.pad(babble(20, 0), ((0, 1), (0, 0))), []
    recording = Hours(own, 3600 * RATE)
    progress = Progress(lambda fraction, _: reports.append(fraction))
    assert offset_by_sound(recording, RATE, own, RATE, progress) == 3600
    assert max(span.stop - span.start for span in recording.reads) < 15 * RATE
    assert max(span.stop for span in recording.reads) < (LONGEST_LISTEN_S + 1) * RATE
    assert len(reports) > 100 and reports == sorted(reports)

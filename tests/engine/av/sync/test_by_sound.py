import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.av.sync.by_sound import LONGEST_SEARCH_S, offset_by_sound
from avworkbench.engine.av.sync.onset_envelope import onset_envelope
from avworkbench.progress import SILENT, Progress

RATE = 8000


def babble(seconds, seed):
    """Noise in bursts as long as syllables."""
    random = np.random.default_rng(seed)
    levels = np.repeat(random.uniform(size=seconds * 8) ** 3, RATE // 8)
    return (levels * random.normal(0, 0.1, len(levels))).astype(np.float32)[:, None]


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
    onsets = np.abs(onset_envelope(sound, RATE, 500, SILENT))
    assert onsets[:240].max() < 0.1 * onsets[260:].max()


class Hours:
    """Four hours of silence but for one passage. It notes what is read."""

    shape = 4 * 3600 * RATE, 1

    def __init__(self, passage, start):
        self.passage, self.start, self.reads = passage, start, []

    def __len__(self):
        return self.shape[0]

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
    assert max(span.stop for span in recording.reads) < (LONGEST_SEARCH_S + 1) * RATE
    assert len(reports) > 100 and reports == sorted(reports)

from dataclasses import replace

import numpy as np
import pytest
import soxr

from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.methods.neural.separator import BLOCK_S, separate
from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.progress import Progress


def mixed(sources):
    return sources.sum(axis=1, keepdims=True)


def still(lips):
    return replace(lips, crops=lips.crops[:][np.zeros(len(lips.times_s), int)])


@pytest.fixture(scope="module")
def tracks(demo, start):
    return separate(mixed(demo.sources), demo.rate, demo.lips, start)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_it_separates_at_any_rate(demo, start, rate):
    sources = soxr.resample(demo.sources, demo.rate, rate)
    tracks = separate(mixed(sources), rate, demo.lips, start)
    assert (tracks.shape, tracks.dtype) == (sources.shape, np.float32)
    assert min(map(si_sdr_db, tracks.T, sources.T)) > 9


def test_tracks_follow_the_order_of_the_lips(demo, start, tracks):
    swapped = separate(mixed(demo.sources), demo.rate, demo.lips[::-1], start)
    np.testing.assert_allclose(swapped[:, ::-1], tracks, atol=1e-4)


@pytest.mark.parametrize("level", [1e-20, 1e6])
def test_the_level_does_not_matter(demo, start, tracks, level):
    scaled = separate(mixed(demo.sources) * level, demo.rate, demo.lips, start)
    np.testing.assert_allclose(scaled / level, tracks, atol=1e-3)


@pytest.mark.parametrize("talker", [0, 1])
def test_solo_speech_passes_and_the_listener_is_silent(demo, start, talker):
    lips = [own if at == talker else still(own) for at, own in enumerate(demo.lips)]
    voice = demo.sources[:, talker]
    tracks = separate(voice[:, None], demo.rate, lips, start)
    assert si_sdr_db(tracks[:, talker], voice) > 25
    assert tracks[:, 1 - talker].std() < voice.std() * 10 ** (-30 / 20)


def test_sound_above_the_networks_band_goes_with_the_talker(demo, start):
    voice = soxr.resample(demo.sources[:, 0], demo.rate, 48000)
    spectrum = np.fft.rfft(voice)
    hz = np.fft.rfftfreq(len(voice), 1 / 48000)
    top = np.fft.irfft(np.roll(spectrum * (hz > 6000) * (hz < 7500), len(hz) // 3), len(voice))
    tracks = separate((voice + top)[:, None], 48000, [demo.lips[0], still(demo.lips[1])], start)
    shares = tracks.T @ top / (top @ top)
    assert shares[0] > 0.8 and shares[1] < 0.05


def test_an_unseen_voice_is_left_out(demo, start):
    track = separate(mixed(demo.sources), demo.rate, demo.lips[:1], start)
    assert si_sdr_db(track[:, 0], demo.sources[:, 0]) > 7


def test_a_seam_between_blocks_changes_little(demo, start, tracks):
    delay_s = BLOCK_S - 5
    late = np.pad(mixed(demo.sources), ((delay_s * demo.rate, 0), (0, 0)))
    moved = separate(late, demo.rate, [lips.delayed(delay_s) for lips in demo.lips], start)
    seam = slice(4 * demo.rate, 6 * demo.rate)
    assert min(map(si_sdr_db, moved[delay_s * demo.rate :][seam].T, tracks[seam].T)) > 25


@pytest.mark.parametrize("sound", [[], [1.0], [0.0] * 900, [np.nan, np.inf, 1.0], [0.5] * 9000])
def test_odd_sound_and_an_absent_face_give_finite_tracks(numbered_lips, start, sound):
    lips = [numbered_lips(1), numbered_lips(3, absent=range(3))]
    tracks = separate(np.float32(sound)[:, None], 8000, lips, start)
    assert tracks.shape == (len(sound), 2) and np.isfinite(tracks).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hear.bias": np.zeros(3)}, "another network"),
        ({"voice.last.bias": np.full(32, np.nan)}, "damaged"),
        ({"voices": np.zeros((3, 32))}, "3 talkers, not 2"),
    ],
)
def test_weights_that_do_not_fit_are_refused(demo, start, change, message):
    with pytest.raises(WorkbenchError, match=message):
        separate(mixed(demo.sources), demo.rate, demo.lips, start | change)


def test_it_can_be_cancelled_between_blocks(demo, start):
    def cancel_once_begun(fraction, _label):
        if 0 < fraction < 1:
            raise Cancelled

    silence = np.zeros((5 * BLOCK_S * 8000, 1), np.float32)
    with pytest.raises(Cancelled):
        separate(silence, 8000, demo.lips, start, progress=Progress(cancel_once_begun))

import numpy as np
import pytest
from scipy.interpolate import make_interp_spline

from avworkbench.engine.audio.mel import Filterbank, hz_to_mel, mel_power

BANK, HZ = Filterbank(23, 4000), np.fft.rfftfreq(256, 1 / 8000)


def test_a_kilohertz_is_a_thousand_mel():
    assert hz_to_mel(1000) == pytest.approx(1000, abs=0.1)


def test_the_triangles_are_even_in_mel_and_add_up_to_one():
    edges, weights = BANK.edges_hz, BANK.weights(HZ)
    assert np.ptp(np.diff(hz_to_mel(edges))) < 1e-6 and edges[[0, -1]] == pytest.approx([64, 4000])
    np.testing.assert_allclose(
        weights[(edges[1] <= HZ) & (edges[-2] >= HZ)].sum(axis=1), 1, atol=1e-6
    )


def test_the_spline_matrix_is_a_cubic_spline_that_holds_its_ends():
    gains, centres = np.random.default_rng(0).random(23), BANK.edges_hz[1:-1]
    expected = make_interp_spline(centres, gains, 3)(HZ.clip(centres[0], centres[-1]))
    np.testing.assert_allclose(gains @ BANK.spline(HZ), expected, atol=1e-5)


@pytest.mark.parametrize("rate", [8000, 11_025, 48_000])
def test_a_tone_burst_lands_in_its_band_and_its_lip_frame(rate):
    times_s = np.arange(rate) / rate
    burst = np.sin(2 * np.pi * 1000 * times_s) * (np.abs(times_s - 0.42) < 0.02)
    power = mel_power(burst[:, None], rate, -5, 30, 20, 4000)[0]
    frame, band = np.unravel_index(power.argmax(), power.shape)
    assert frame - 5 == 10
    assert band == np.abs(Filterbank(20, 4000).edges_hz[1:-1] - 1000).argmin()

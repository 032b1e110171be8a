import jax
import numpy as np
import scipy.signal

from avworkbench.engine.core.clock import MODEL_RATE as RATE
from avworkbench.engine.methods.neural.spectra import HOP, SIZE, analyse, neighbours, synthesise

SOUND = np.random.default_rng(0).standard_normal((2, 12 * HOP), np.float32)


def test_frames_match_numpy_and_are_centred_on_their_hops():
    window = scipy.signal.windows.cosine(SIZE) ** 2
    centre = 5 * HOP + HOP // 2
    expected = np.fft.rfft(SOUND[:, centre - SIZE // 2 : centre + SIZE // 2] * window)
    np.testing.assert_allclose(jax.jit(analyse)(SOUND)[:, 5], expected, atol=1e-3)


def test_synthesis_undoes_analysis_up_to_the_edges():
    np.testing.assert_allclose(jax.jit(lambda x: synthesise(analyse(x)))(SOUND), SOUND, atol=1e-5)


def test_a_steady_tone_is_in_phase_with_its_neighbours():
    tone = np.cos(2 * np.pi * 20 * RATE / SIZE * np.arange(12 * HOP) / RATE + 1)
    whole, around = jax.jit(lambda x: (analyse(x), neighbours(analyse(x))))(tone[None])
    ratios = np.array(around)[:, 0, 5, 20] / np.array(whole)[0, 5, 20]
    np.testing.assert_allclose(ratios, [1, 0.5, 1, 0.5], atol=0.01)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.audio.noise import steady_noise
from avworkbench.engine.methods.curves import (
    CURVE_KINDS,
    ISOLATIONS,
    GainCurve,
    gain_to_sir_db,
    nearest_isolation,
    with_isolation,
)
from avworkbench.engine.methods.gate import Gated
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.errors import WorkbenchError
from avworkbench.progress import SILENT

unit = st.floats(0, 1)


@given(unit, unit, st.tuples(unit, unit).map(sorted))
def test_curves_are_the_papers_equations(gain, alpha, betas):
    low, high = betas
    expected = {
        "h1": gain,
        "h2": gain if gain > alpha else 0,
        "h3": gain**3,
        "h4": 0 if gain < low else gain**2 if gain <= high else gain,
    }
    for kind, value in expected.items():
        assert GainCurve(kind, alpha, low, high)(np.array([gain]))[0] == pytest.approx(value)


@given(st.sampled_from(CURVE_KINDS), unit)
def test_curves_rise_from_the_floor_to_one(kind, floor):
    shaped = GainCurve(kind, floor=floor)(np.linspace(0, 1, 101))
    assert (shaped[0], shaped[-1]) == (floor, 1) and np.diff(shaped).min() >= 0


@pytest.mark.parametrize(
    "wrong",
    [
        {"alpha": 1.5},
        {"alpha": np.nan},
        {"beta1": 0.6},
        {"kind": "h5"},
        {"points": ((1, 0), (0, 1))},
    ],
)
def test_wrong_parameters_are_refused(wrong):
    with pytest.raises(WorkbenchError):
        GainCurve(**wrong)


def test_the_papers_alpha_is_its_masking_level():
    assert gain_to_sir_db(0.6) == pytest.approx(1.8, abs=0.05)


def test_a_curve_on_finished_sources_cuts_leaks_and_a_floor_lets_the_mixture_back():
    tones = np.sin(2 * np.pi * np.outer(np.arange(8000) / 8000, [500, 2000])).astype(np.float32)
    leaky, mixture = tones + 0.2 * tones[:, ::-1], tones.sum(axis=1, keepdims=True)

    def amounts(curve):
        rendered = Waveforms(mixture, leaky, 8000).render(1000, 7000, [curve] * 2)[:, 0]
        return np.linalg.lstsq(tones[1000:7000], rendered)[0]

    assert amounts(GainCurve()) == pytest.approx([1, 0.2], abs=1e-4)
    assert amounts(GainCurve("h2")) == pytest.approx([1, 0], abs=1e-3)
    assert amounts(GainCurve(floor=0.5))[1] == pytest.approx(0.2 + 0.5 - 0.04 / 1.08, abs=1e-3)


def test_curves_act_on_a_lone_talker_and_a_floor_leaves_no_holes():
    tones = np.sin(2 * np.pi * np.outer(np.arange(8000) / 8000, [500, 2000])).astype(np.float32)
    # The second tone is noise, which the method has nearly removed.
    alone = Waveforms(tones.sum(axis=1, keepdims=True), tones @ np.float32([[1], [0.1]]), 8000)

    def amounts(curve):
        return np.linalg.lstsq(tones[1000:7000], alone.render(1000, 7000, [curve])[:, 0])[0]

    assert amounts(GainCurve("h2")) == pytest.approx([1, 0], abs=1e-3)
    assert amounts(GainCurve(floor=0.5)) == pytest.approx([1, 0.6 - 0.01 / 0.82], abs=1e-3)


def test_curves_act_on_the_noise_in_the_gates_solo_speech():
    times_s = np.arange(32_000)[:, None] / 8000
    speech = np.float32(np.sin(2 * np.pi * 500 * times_s) * (times_s % 2 > 1))
    mixture = speech + 0.03 * np.random.default_rng(0).standard_normal(speech.shape, np.float32)
    noise = np.concatenate(list(steady_noise(mixture, 8000, SILENT)))
    gated = Gated(mixture, np.hstack([mixture, 0 * mixture]), 8000, noise)

    def levels(curve):
        """Of the solo talker's speech and noise, and of the other talker."""
        own, other = gated.render(0, 32_000, [curve] * 2).T
        return own[9000:15_000].std() * 2**0.5, own[1000:7000].std() / 0.03, other.std() * 2

    assert levels(GainCurve()) == pytest.approx((1, 1, 0), abs=0.03)
    speech_level, noise_level, other = levels(GainCurve("h3"))
    assert speech_level > 0.98 and noise_level < 0.2 and other < 1e-3
    assert levels(GainCurve("h3", floor=0.5)) == pytest.approx((1, 0.5, 0.5), abs=0.03)


def test_each_step_towards_isolated_lets_less_through_and_can_be_read_back():
    curves = [with_isolation(GainCurve("h2", floor=0.9), isolation) for isolation in ISOLATIONS]
    changes = np.diff([curve(np.linspace(0, 1, 101)) for curve in curves], axis=0)
    assert (changes <= 0).all() and (changes < 0).any(axis=1).all()
    assert tuple(map(nearest_isolation, curves)) == ISOLATIONS
    assert with_isolation(GainCurve("h3"), 0).is_identity

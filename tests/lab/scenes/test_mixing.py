import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.errors import WorkbenchError
from avworkbench.lab.rooms import Room
from avworkbench.lab.scenes.mixing import mix_sounds
from avworkbench.lab.scenes.recipe import SceneRecipe, parse_matrix


def ratio_db(signal, rest):
    return 10 * np.log10(np.mean(signal**2) / np.mean(rest**2))


def talkers(count):
    sounds = np.random.default_rng(1).laplace(size=(16_000, count)) * np.logspace(-4, 1, count)
    return sounds.astype(np.float32)


@given(st.floats(-40, 40), st.floats(-40, 60), st.integers(2, 4))
def test_levels_are_as_asked_and_nothing_clips(sir_db, snr_db, count):
    heard = mix_sounds(talkers(count), 8000, SceneRecipe(sir_db, snr_db))
    speech = heard.images.sum(axis=1)
    others = heard.images[:, 1:].sum(axis=1)
    assert ratio_db(heard.images[:, 0], others) == pytest.approx(sir_db, abs=0.1)
    assert ratio_db(speech, heard.mixture[:, 0] - speech) == pytest.approx(snr_db, abs=0.01)
    assert max(np.abs(heard.mixture).max(), np.abs(heard.images).max()) < 1


def test_least_squares_finds_the_matrix():
    matrix = parse_matrix(" 1, 2; -2 1;0,3; ")
    heard = mix_sounds(talkers(2), 8000, SceneRecipe(matrix=matrix))
    found = np.linalg.lstsq(heard.images, heard.mixture)[0].T
    np.testing.assert_allclose(found / found[0, 0], [[1, 2], [-2, 1], [0, 3]], atol=1e-4)


def test_a_room_keeps_the_levels_and_follows_the_seed():
    pytest.importorskip("pyroomacoustics")
    first, again, other = (
        mix_sounds(talkers(2), 8000, SceneRecipe(6, 10, room=Room(0.15, microphones=3), seed=seed))
        for seed in (1, 1, 2)
    )
    speech = first.images.sum(axis=1)
    assert first.mixture.shape == (16_000, 3)
    assert ratio_db(*first.images.T) == pytest.approx(6, abs=0.01)
    assert ratio_db(speech, first.mixture[:, 0] - speech) == pytest.approx(10, abs=1)
    assert np.array_equal(first.mixture, again.mixture)
    assert not np.allclose(first.images, other.images)


@pytest.mark.parametrize("text", ["", "1,2;3", "a,b", "1,nan", "1,0;1,0", "0,0;1,1", "1,1;" * 9])
def test_bad_matrices_are_refused(text):
    with pytest.raises(WorkbenchError, match="matrix"):
        parse_matrix(text)


@pytest.mark.parametrize(
    "options",
    [
        {"sir_db": float("nan")},
        {"snr_db": -500},
        {"seed": -1},
        {"rate": 10},
        {"duration_s": 0},
        {"matrix": ((1, 1),), "room": Room()},
    ],
)
def test_bad_recipes_are_refused(options):
    with pytest.raises(WorkbenchError):
        SceneRecipe(**options)

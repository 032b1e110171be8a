import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.vision.sampling import Pose, mouth_pictures

poses = st.builds(
    Pose,
    st.complex_numbers(max_magnitude=500),
    st.complex_numbers(min_magnitude=1, max_magnitude=500),
)


def waves(x, y):
    return 128 + 50 * np.sin(x / 40) + 50 * np.cos(y / 30)


WAVES = waves(*np.indices((700, 700))[::-1] + 0.5).round().astype(np.uint8)


@given(poses, poses)
def test_relative_undoes_place(outer, inner):
    assert outer.relative(outer.place(inner)) == pytest.approx(inner, abs=1e-6)


@given(st.floats(10, 200), st.floats(10, 200), st.floats(20, 480), st.floats(20, 480))
def test_crops_sample_the_box_to_a_fraction_of_a_pixel(x, y, width, height):
    for crop in mouth_pictures(WAVES, np.array([x, y, width, height])):
        shares = (np.arange(len(crop)) + 0.5) / len(crop)
        error = crop - waves(x + width * shares, y + height * shares[:, None])
        assert error.std() < 0.7
        assert np.abs(error).max() < 3


@given(st.floats(-np.pi, np.pi))
def test_a_turned_box_is_sampled_along_its_own_axes(angle):
    turn = np.exp(1j * angle)
    _, crop = mouth_pictures(WAVES, np.array([250.0, 300, 200, 100]), turn)
    shares = (np.arange(48) + 0.5) / 48 - 0.5
    places = 350 + 350j + turn * (200 * shares + 100j * shares[:, None])
    assert np.abs(crop - waves(places.real, places.imag)).max() < 3


@pytest.mark.parametrize("side", [97, 110, 130, 150, 275, 410, 640])
def test_fine_stripes_do_not_alias(side):
    stripes = np.tile(np.array([0, 255], np.uint8), (700, 350))
    _, crop = mouth_pictures(stripes, np.array([10.3, 10.7, side, side]))
    assert crop.std() < 16


@pytest.mark.parametrize("corner", [-5000, -30, 690, 5000])
def test_a_box_over_the_edge_repeats_the_edge(corner):
    _, crop = mouth_pictures(WAVES, np.array([corner, corner, 60.0, 60.0]))
    nearest = 0 if corner < 0 else -1
    assert crop[nearest, nearest] == WAVES[nearest, nearest]

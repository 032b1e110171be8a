import numpy as np
import pytest

from avworkbench.engine.vision.window import picture_blocks

GREY = np.zeros((2, 2), np.uint8)


def pictures_at(rate, kept_s=()):
    frames = ((number / rate, GREY) for number in range(round(2 * rate)))
    return [picture for block in picture_blocks(frames, kept_s) for picture in block]


@pytest.mark.parametrize(
    ("rate", "step"), [(10, 1), (25, 1), (29.97, 1), (40, 1), (50, 2), (60, 2), (120, 5)]
)
def test_the_mesh_sees_about_25_frames_a_second_or_more_and_no_frame_is_lost(rate, step):
    pictures = pictures_at(rate)
    assert [picture.number for picture in pictures] == list(range(0, round(2 * rate), step))
    assert sum(1 + len(picture.skipped) for picture in pictures) == round(2 * rate)


def test_a_keyframes_picture_is_never_skipped():
    assert [picture.number for picture in pictures_at(50, [3 / 50])][:4] == [0, 2, 3, 5]

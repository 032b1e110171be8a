from dataclasses import astuple

import cv2
import numpy as np
import pytest

import avworkbench
from avworkbench.engine.vision.boxes import Keyframe
from avworkbench.workflow.project.file import save_project


@pytest.fixture
def film(demo_parts, make_video, tmp_path):
    """Writes two seconds of the demo, with every picture changed, over the one video."""
    pictures, sources, rate = demo_parts
    sound = sources[2 * rate : 4 * rate].sum(axis=1, keepdims=True)
    return lambda change: make_video(
        tmp_path / "talk.mkv", [change(each) for each in pictures[50:100]], sound, rate
    )


@pytest.mark.parametrize("knows_size", [True, False])
def test_boxes_follow_a_larger_copy(film, tmp_path, caplog, knows_size):
    project = avworkbench.separate(film(np.copy), method="gate").project
    first = project.talkers[0]
    project = project.with_talker(first.key, keyframes=(first.face, Keyframe(1.9, None)))
    if not knows_size:
        project = project.with_video(0, fingerprint=None)
    save_project(project, path := tmp_path / "job.avproject")
    assert avworkbench.separate(path).project.talkers == project.talkers
    assert "scaled" not in caplog.text

    film(cv2.pyrUp)
    first_now, second_now = avworkbench.separate(path).project.talkers
    pairs = (first_now.keyframes[0], first.face), (second_now.face, project.talkers[1].face)
    for now, before in pairs:
        assert astuple(now.box) == pytest.approx(2 * np.array(astuple(before.box)), rel=0.03)
    assert "boxes were scaled" in caplog.text and "different" not in caplog.text


@pytest.mark.parametrize(
    ("knows_size", "message"), [(True, "is a different video"), (False, "has no face where")]
)
def test_a_different_video_is_named(film, tmp_path, caplog, knows_size, message):
    project = avworkbench.separate(film(np.copy), method="gate").project
    if not knows_size:
        project = project.with_video(0, fingerprint=None)
    save_project(project, path := tmp_path / "job.avproject")
    film(lambda picture: np.roll(picture, picture.shape[1] // 4, axis=1))
    assert avworkbench.separate(path).project.talkers == project.talkers
    assert f"talk.mkv: {message}" in caplog.text

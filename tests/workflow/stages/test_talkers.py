"""What becomes of a preview's talkers once the whole video is known."""

from pathlib import Path

import numpy as np
import pytest

from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.lips import Lips
from avworkbench.workflow.project.document import Project, Video
from avworkbench.workflow.project.edits import remove_talker
from avworkbench.workflow.stages.talkers import add_found_faces, add_previewed_faces

VIDEO = Path("talk.mp4")


def face(x):
    boxes, nothing = np.tile([x, 50.0, 20, 20], (100, 1)), np.zeros(100, bool)
    return Lips(np.arange(100) / 25, boxes, np.ones(100), *[nothing] * 4)


def sighting(x, time_s=0.0):
    return Keyframe(time_s, Box(x, 50, 20, 20))


def previewed(*sightings):
    return add_previewed_faces(Project((Video(VIDEO),)), sightings)


def places(project, found, offered=()):
    project = add_found_faces(project, {VIDEO: tuple(map(face, found))}, offered=offered)
    return [(talker.key, talker.face.box.x) for talker in project.talkers]


def test_they_keep_their_keys_and_further_faces_follow():
    assert places(previewed(sighting(200)), [100, 200]) == [(1, 200), (2, 100)]


def test_two_who_are_one_person_are_merged_and_a_bystander_goes():
    project = previewed(sighting(100), sighting(300), sighting(100, 3))
    assert places(project, [100]) == [(1, 100)]


def test_a_talker_whom_the_user_has_named_stays():
    project = previewed(sighting(100), sighting(300)).with_talker(2, name="Guest")
    assert places(project, [100]) == [(1, 100), (2, 300)]


def test_a_talker_whom_the_user_has_removed_stays_out():
    offered = sighting(100), sighting(300)
    assert places(remove_talker(previewed(*offered), 2), [100, 300], offered) == [(1, 100)]


@pytest.mark.parametrize("named", [1, 2])
def test_of_two_who_are_one_person_the_named_one_takes_in_the_other(named):
    project = previewed(sighting(100), sighting(100, 3)).with_talker(named, name="Guest")
    (talker,) = add_found_faces(project, {VIDEO: (face(100),)}).talkers
    assert (talker.key, talker.name) == (named, "Guest")
    assert len(talker.appearance.sightings()) == 2

import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from avworkbench.engine.methods.protocol import Adaptation
from avworkbench.gui.state.analysis import Analysis
from avworkbench.workflow.demo import DEMO_VIDEO
from avworkbench.workflow.display.monitor import Monitor
from avworkbench.workflow.project.document import Project, Video
from avworkbench.workflow.project.edits import add_talker
from avworkbench.workflow.project.file import load_project, save_project

NETWORK = {"digest": {"weights": np.ones(3, np.float32)}}


@pytest.fixture
def trained_project(tmp_path):
    project = Project((Video(DEMO_VIDEO, searched=True),))
    save_project(project, path := tmp_path / "trained.avproject", NETWORK)
    return path


def test_what_is_typed_but_not_entered_is_saved(demo_user, tmp_path):
    user, card = demo_user, demo_user.window.docks.talkers.cards[0]
    user.session.document.path = path = tmp_path / "job.avproject"
    for field, text in ((card.name, "Ann"), (card.level.box, "-6")):
        user.press("Ctrl+S")
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
    user.will_answer("Save")
    user.window.close()
    saved = load_project(path)[0].talkers[0]
    assert (saved.name, saved.level_db) == ("Ann", -6)


def test_a_box_drawn_while_faces_are_being_found_does_not_add_the_person_twice(
    user, demo_pipeline, demo_result
):
    left, right = (talker.face for talker in demo_result.project.talkers)
    user.session.analysis.pipeline = demo_pipeline
    user.window.files.open([DEMO_VIDEO])
    assert not user.session.project.videos[0].searched
    user.session.document.edit("Draw", add_talker(user.session.project, 0, keyframe=left))
    user.wait(lambda: user.session.project.videos[0].searched)
    talkers = user.session.project.talkers
    assert [(each.face, each.keyframes) for each in talkers] == [(None, (left,)), (right, ())]


def test_a_network_is_not_saved_into_the_next_project(user, trained_project, tmp_path):
    user.window.files.open([trained_project])
    user.window.files.open([DEMO_VIDEO])
    user.will_answer(tmp_path / "next.avproject")
    user.press("Ctrl+S")
    assert load_project(tmp_path / "next.avproject")[1] == {}


def test_recovery_keeps_the_saved_network(user, trained_project, tmp_path):
    copy = tmp_path / "home/recovery/killed.avproject"
    save_project(load_project(trained_project)[0].with_choice(method="wiener"), copy)
    user.session.preferences.setValue("recovery/killed", str(trained_project))
    user.will_answer("Recover")
    user.window.files.offer_recovery()
    user.press("Ctrl+S")
    project, learned = load_project(trained_project)
    assert project.settings.choice.method == "wiener" and learned.keys() == NETWORK.keys()


def test_a_network_trained_after_saving_is_unsaved_work(demo_user, tmp_path, monkeypatch):
    user, analysis = demo_user, demo_user.session.analysis
    user.will_answer(path := tmp_path / "job.avproject")
    user.press("Ctrl+S")
    monkeypatch.setattr(Analysis, "adaptation", Adaptation(None, np.zeros((0, 2)), (1,), "digest"))
    monkeypatch.setattr(analysis.pipeline.network, "to_keep", lambda _: NETWORK)
    analysis.changed.emit()
    assert user.window.isWindowModified()
    user.press("Ctrl+S")
    analysis.changed.emit()
    assert not user.window.isWindowModified() and load_project(path)[1].keys() == NETWORK.keys()
    analysis.pipeline.network.adopt({})


def test_removing_the_video_that_gave_the_sound_resets_the_clock(user, faceless_video):
    videos = Video(faceless_video, 0, True, True), Video(DEMO_VIDEO, 1.5, True, True)
    user.session.document.open(Project(videos))
    user.window.pictures.captioned[0].remove.setFocus()
    user.press("Space")
    left = user.session.project.with_video(0, fingerprint=None)
    assert left.videos == (Video(DEMO_VIDEO, searched=True),)


def test_undo_takes_no_offset_from_another_videos_sound(demo_user, faceless_video):
    document, demo = demo_user.session.document, demo_user.session.project
    videos = Video(faceless_video, searched=True), Video(DEMO_VIDEO, searched=True)
    talkers = tuple(replace(talker, video=1) for talker in demo.talkers)
    document.open(both := replace(demo, videos=videos, talkers=talkers))
    demo_user.window.pictures.captioned[0].remove.click()
    demo_user.wait(lambda: document.project.videos[0].synced)
    document.history.undo()
    assert document.project.with_video(1, fingerprint=None) == both


def test_a_video_added_to_the_demo_leaves_its_talkers_alone(demo_user, faceless_video):
    user = demo_user
    user.choose("drop_truth")
    talkers = user.session.project.talkers
    for video in (faceless_video, DEMO_VIDEO):
        user.will_answer(video)
        user.choose("add_video")
    user.settle()
    assert user.session.project.talkers == talkers
    assert user.failures == [f"{DEMO_VIDEO}: is already in the project"]
    logging.getLogger("avworkbench").warning("turned down")
    assert "turned down" in user.window.notice.label.text()


def test_a_box_cannot_leave_the_picture(demo_user):
    user, picture = demo_user, demo_user.window.pictures.pictures[0]
    box = picture.sighting(user.session.talker)[0]
    places = QPointF(box.x + box.width / 2, box.y + box.height / 2), QPointF(-200, box.y)
    user.drag(
        picture.viewport(),
        *(picture.mapFromScene(picture.canvas.mapViewToScene(place)) for place in places),
    )
    user.wait(lambda: not user.session.analysis.lips.job.busy)
    assert user.session.talker.keyframes[0].box.x == pytest.approx(-box.width / 2)
    assert user.session.analysis.lips.ready


def test_a_replaced_video_is_shown_and_a_deleted_one_stops(user, faceless_video, tmp_path):
    shutil.copy(DEMO_VIDEO, path := tmp_path / "talk.mp4")
    user.session.document.open(Project((Video(path, searched=True),)))
    user.settle()
    width = user.window.pictures.pictures[0].info.width
    shutil.copy(faceless_video, tmp_path / "new").replace(path)
    user.press("Alt+3")
    user.settle()
    assert user.window.pictures.pictures[0].info.width != width
    user.press("L", "Space")
    path.unlink()
    user.press("Alt+2")
    user.wait(lambda: user.session.analysis.error)
    assert not user.session.transport.playing


def test_the_selection_stays_within_a_shorter_sound(user, tmp_path):
    user.session.document.open(Project((Video(DEMO_VIDEO, searched=True),)))
    user.settle()
    user.session.transport.select((0.5, 5))
    soundfile.write(short := tmp_path / "short.wav", np.zeros(16000), 16000)
    user.session.document.edit("", replace(user.session.project, audio=(short,)))
    user.settle()
    assert user.session.transport.selection_s == (0.5, 1)


def test_a_forgotten_true_source_gives_way_to_the_mixture(demo_user):
    demo_user.press("T")
    demo_user.choose("drop_truth")
    assert demo_user.session.transport.monitor == Monitor()

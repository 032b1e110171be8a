"""A long video is heard at the playhead before its faces have all been found."""

from threading import Event

import numpy as np
import pytest

from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.av.active_speaker.segments import covered
from avworkbench.workflow.stages import pipeline

TURNS = 4


@pytest.fixture(scope="module")
def long_video(demo_parts, make_video, tmp_path_factory):
    pictures, sources, rate = demo_parts
    sources = np.tile(sources[: len(pictures) * rate // 25], (TURNS, 1))
    path, mixture = tmp_path_factory.mktemp("long") / "long.mkv", sources.sum(1, keepdims=True)
    return make_video(path, [*pictures] * TURNS, mixture, rate), sources, rate


@pytest.fixture
def faces_may_end(monkeypatch):
    """Finding the faces takes until this is set."""
    may_end, find = Event(), pipeline.cached_faces

    def slowly(video, progress):
        while not may_end.wait(0.02):
            progress(0)
        return find(video, progress)

    monkeypatch.setattr(pipeline, "cached_faces", slowly)
    return may_end


def test_the_playhead_is_separated_first_and_edits_outlast_the_preview(
    user, long_video, faces_may_end
):
    (video, sources, rate), session = long_video, user.session
    analysis = session.analysis

    def worst_db(start_s):
        span = slice(start_s * rate, (start_s + 5) * rate)
        return min(map(si_sdr_db, analysis.adaptation.sources[span].T, sources[span].T))

    def is_done(time_s):
        adaptation = analysis.adaptation
        return adaptation and not covered(adaptation.unfinished, np.array([time_s]))[0]

    user.will_answer(video)
    user.press("Ctrl+O")
    user.wait(lambda: is_done(0))
    assert worst_db(1) > 7 and not is_done(40)
    assert not user.window.commands.by_name["split"].isEnabled()
    session.transport.seek(39)
    user.wait(lambda: is_done(39))
    assert worst_db(39) > 7
    picture, (first, second) = user.window.pictures.pictures[0], session.project.talkers
    user.wait(lambda: picture.is_current)
    assert picture.sighting(first)[0].x < picture.sighting(second)[0].x

    session.edit_talker("Rename", second.key, name="Guest")
    faces_may_end.set()
    user.settle()
    assert [talker.name for talker in session.project.talkers] == ["Talker 1", "Guest"]
    assert not analysis.adaptation.unfinished and worst_db(22) > 7
    assert analysis.result.method_result.confidence and not user.failures

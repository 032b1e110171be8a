import re
from dataclasses import replace

import cv2
import numpy as np
import pyloudnorm
import pytest
import soundfile

from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.protocol import MethodSettings
from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.lab.listening.building import build_test
from avworkbench.lab.listening.folder import Folder
from avworkbench.lab.listening.picture import face_view
from avworkbench.lab.listening.plan import Kind
from avworkbench.lab.listening.recipe import Condition, Excerpt, ListeningRecipe
from avworkbench.media.container import probe
from avworkbench.media.video import FrameReader
from avworkbench.progress import Progress
from avworkbench.workflow.display.monitor import Signal
from avworkbench.workflow.project.document import Settings
from avworkbench.workflow.stages.pipeline import Pipeline
from tests.lab.listening.scripted import tone, tone_test


def pair(first, second, stop_s=2.0):
    conditions = Condition("one", (first,)), Condition("two", (second,))
    return ListeningRecipe(Kind.ABX, conditions, (Excerpt(0, 0, stop_s),))


def sounds(folder):
    return [soundfile.read(folder.stimulus(name)) for name in folder.plan.items[0].sounds]


def loudness(sound):
    return pyloudnorm.Meter(sound[1]).integrated_loudness(sound[0])


def test_other_tools_files_get_one_rate_length_and_loudness(tmp_path):
    faint = tone(tmp_path / "faint.wav", 400, 1e-4, 1.9, 8000)
    loud = tone(tmp_path / "loud.wav", 400, 30.0, 3.0, 44100, channels=2)
    built = sounds(build_test(pair(faint, loud), tmp_path / "test", Pipeline()))
    assert [(samples.shape, rate) for samples, rate in built] == [((88200,), 44100)] * 2
    assert list(map(loudness, built)) == pytest.approx([-23, -23], abs=0.05)
    assert np.corrcoef(built[0][0][:80000], built[1][0][:80000])[0, 1] > 0.999
    assert built[1][0][0] == built[1][0][-1] == 0


def test_a_peaky_sound_turns_all_down_together(tmp_path):
    samples, rate = soundfile.read(tone(tmp_path / "peaky.wav", 400, 0.01))
    samples[9000] = 1
    soundfile.write(tmp_path / "peaky.wav", samples, rate)
    recipe = pair(tmp_path / "peaky.wav", tone(tmp_path / "plain.wav", 600))
    peaky, plain = sounds(build_test(recipe, tmp_path / "test", Pipeline()))
    assert np.abs(peaky[0]).max() == pytest.approx(10 ** (-1 / 20), abs=1e-4)
    assert loudness(peaky) == pytest.approx(loudness(plain), abs=0.05)


def test_neither_names_nor_sizes_of_files_tell_conditions(tmp_path):
    files = list((tone_test(tmp_path, Kind.MUSHRA).path / "stimuli").iterdir())
    assert len(files) == 6
    assert all(re.fullmatch(r"[0-9a-f]{32}\.wav", path.name) for path in files)
    assert len({path.stat().st_size for path in files}) == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"seconds": 1.0}, "bad.wav: ends at 1.00 s"), ({"level": 0}, "“two” is silent in excerpt 1")],
)
def test_a_failed_build_leaves_nothing(tmp_path, options, complaint):
    recipe = pair(tone(tmp_path / "good.wav", 400), tone(tmp_path / "bad.wav", 500, **options))
    with pytest.raises(WorkbenchError, match=complaint):
        build_test(recipe, tmp_path / "out" / "test", Pipeline())
    assert not list((tmp_path / "out").iterdir())


def test_a_cancelled_build_leaves_nothing_and_a_test_is_never_replaced(tmp_path):
    def cancel(fraction, label):
        if fraction > 0.5:
            raise Cancelled

    recipe = pair(tone(tmp_path / "a.wav", 400), tone(tmp_path / "b.wav", 500))
    (target := tmp_path / "out" / "тест 1").mkdir(parents=True)
    with pytest.raises(Cancelled):
        build_test(recipe, target, Pipeline(), Progress(cancel))
    assert list((tmp_path / "out").rglob("*")) == [target]
    built = build_test(recipe, target, Pipeline())
    with pytest.raises(WorkbenchError, match="already there"):
        build_test(recipe, target, Pipeline())
    assert Folder.open(target) == built


def test_the_same_sound_twice_is_pointed_out(tmp_path, caplog):
    path = tone(tmp_path / "a.wav", 400)
    build_test(pair(path, path), tmp_path / "test", Pipeline())
    assert "“one” and “two” are the same sound" in caplog.text


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"kind": Kind.MUSHRA}, "MUSHRA needs a reference"),
        ({"kind": Kind.INTELLIGIBILITY}, "at least 3 excerpts"),
        ({"kind": Kind.INTELLIGIBILITY, "excerpts": (Excerpt(0, 0, 1),) * 3}, "Type the words"),
        ({"excerpts": (Excerpt(0, 2, 1),)}, "Make excerpt 1 from"),
        ({"excerpts": (Excerpt(1, 0, 1),)}, "not there"),
        ({"excerpts": (Excerpt(0, 0, 1),) * 100, "repeats": 50}, "5000 trials"),
        ({"with_picture": True}, "Open a video"),
        ({"conditions": (Condition("same", ()),) * 2}, "its own name"),
    ],
)
def test_bad_recipes_are_refused(tmp_path, changes, complaint):
    with pytest.raises(WorkbenchError, match=complaint):
        replace(pair(tmp_path / "a.wav", tmp_path / "b.wav"), **changes)


def test_a_projects_test_holds_the_right_talker_span_and_face(tmp_path, demo_pipeline, demo_result):
    project = demo_result.project.with_video(0, offset_s=0.4)
    cubed = Settings(MethodSettings("wiener"), GainCurve("h3"))
    conditions = (
        Condition("reference", Signal.TRUTH),
        Condition("mixture", Signal.MIXTURE),
        Condition("cubed", cubed),
        Condition("theirs", (project.talkers[1].reference,)),
    )
    recipe = ListeningRecipe(
        Kind.MUSHRA, conditions, (Excerpt(1, 3.0, 4.0),), project, with_picture=True
    )
    built = build_test(recipe, tmp_path / "here", demo_pipeline)
    folder = Folder.open(built.path.rename(tmp_path / "moved"))
    folder.check_stimuli()
    assert folder.plan.origins[2].startswith("method=wiener, H3")

    rate, shaped = demo_result.rate, project.with_settings(cubed)
    truth = soundfile.read(project.talkers[1].reference)[0][3 * rate : 4 * rate]
    mixture = demo_result.recording.mixture[3 * rate : 4 * rate][:, 0]
    estimates = demo_pipeline.separate(shaped).separation.render(3 * rate, 4 * rate, shaped.curves)
    wanted = truth, mixture, estimates[:, 1], truth
    for (samples, _), original in zip(sounds(folder), wanted, strict=True):
        assert np.corrcoef(samples[300:-300], original[300:-300])[0, 1] > 0.9999

    picture = folder.stimulus(folder.plan.items[0].picture)
    assert (probe(picture).sound_tracks, probe(picture).duration_s) == (0, pytest.approx(1, 0.05))
    view = face_view(demo_pipeline.lips(project, project.talkers[1]), 3.0, 4.0)
    cut, whole = FrameReader(picture), FrameReader(project.videos[0].path)
    assert view[1].start > 0.45 * whole.frame_at(0).rgb.shape[1]

    def mismatch(start_s):
        errors = []
        for time_s in (0.22, 0.5, 0.82):
            ours, theirs = cut.frame_at(time_s).rgb, whole.frame_at(start_s + time_s).rgb[view]
            theirs = cv2.resize(theirs, ours.shape[1::-1])
            errors.append(np.mean((ours.astype(float) - theirs) ** 2))
        return sum(errors)

    assert min((2.52, 2.56, 2.6, 2.64, 2.68, 3.0), key=mismatch) == 2.6


def test_a_talker_without_a_true_source_cannot_be_rated(demo_result):
    project = demo_result.project
    project = project.with_talker(project.talkers[0].key, reference=None, name="Ann")
    conditions = Condition("reference", Signal.TRUTH), Condition("mixture", Signal.MIXTURE)
    with pytest.raises(WorkbenchError, match="Ann has no true source"):
        ListeningRecipe(Kind.ABX, conditions, (Excerpt(0, 0, 1),), project)

import shutil
from dataclasses import astuple, replace

import numpy as np
import pytest
import soundfile
import soxr

import avworkbench
from avworkbench import WorkbenchError
from avworkbench.engine.audio.metrics import si_sdr_db
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.errors import Cancelled
from avworkbench.resources import resource

MODELS = [resource(f"demo/speaker{number}.avspeaker") for number in (1, 2)]
WIENER = {"speakers": MODELS, "method": "wiener"}


@pytest.fixture(scope="module")
def short(demo_parts, make_video, tmp_path_factory):
    """Four seconds of the demo: together, and as one silent video a talker."""
    pictures, sources, rate = demo_parts
    pictures, sources = pictures[50:150], sources[2 * rate : 6 * rate]
    folder = tmp_path_factory.mktemp("short")
    both = make_video(folder / "both.mkv", pictures, sources.sum(axis=1, keepdims=True), rate)
    sides = np.split(pictures, 2, axis=2)
    return (
        both,
        [make_video(folder / f"{n}.mkv", side, None, rate) for n, side in enumerate(sides)],
        sources,
        rate,
    )


def separates(estimates, sources):
    """Is each talker clearer than in the mixture? Crossed or late lips make them less so."""
    return all(
        si_sdr_db(e, s) > si_sdr_db(sources.sum(axis=1), s) + 0.5
        for e, s in zip(estimates.T, sources.T, strict=True)
    )


def adds_up(result):
    mixture = result.recording.mixture[:][:, 0]
    return np.allclose(result.sources.sum(axis=1) + result.rest, mixture, atol=1e-6)


@pytest.mark.parametrize(("method", "gain"), [("wiener", "h3"), ("gate", "h1"), ("neural", "h1")])
def test_the_talkers_and_the_rest_add_up_to_the_mixture(short, tmp_path, method, gain):
    result = avworkbench.separate(short[0], speakers=MODELS, method=method, gain=gain, steps=0)
    assert [path.name for path in result.save(tmp_path)] == [f"both.speaker{n}.wav" for n in (1, 2)]
    assert adds_up(result)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "both.rest.wav")[0], result.rest)


def test_one_camera_on_everyone(short):
    video, _, sources, rate = short
    result = avworkbench.separate(video, **WIENER)
    assert (result.rate, result.sources.shape) == (rate, sources.shape) and separates(
        result.sources, sources
    )
    np.testing.assert_allclose(result.sources.sum(axis=1), sources.sum(axis=1), atol=0.02)


@pytest.mark.parametrize("rate", [8000, 96_000])
def test_one_video_each_with_the_sound_in_its_own_file(short, tmp_path, rate):
    _, videos, sources, original_rate = short
    sources = soxr.resample(sources, original_rate, rate)
    soundfile.write(tmp_path / "room.wav", sources.sum(axis=1), rate)
    result = avworkbench.separate(videos, audio=tmp_path / "room.wav", **WIENER)
    assert (result.rate, len(result.sources)) == (rate, len(sources)) and separates(
        result.sources, sources
    )
    with pytest.raises(WorkbenchError, match="has no sound"):
        avworkbench.separate(videos, **WIENER)


def test_a_separate_recording_that_starts_earlier_is_lined_up_unless_told_otherwise(
    short, tmp_path, caplog
):
    video, _, sources, rate = short
    sources = np.pad(sources, ((round(1.5 * rate), rate), (0, 0)))
    soundfile.write(recorder := tmp_path / "recorder.wav", sources.sum(axis=1), rate)
    result = avworkbench.separate(video, audio=recorder, **WIENER)
    assert separates(result.sources, sources) and "shown 1.500 s later" in caplog.text
    assert not separates(
        avworkbench.separate(video, audio=recorder, offsets_s=[0], **WIENER).sources, sources
    )


def test_three_talkers(short):
    video, videos, sources, _ = short
    result = avworkbench.separate(
        [video, videos[0]], speakers=[*MODELS, MODELS[0]], method="wiener"
    )
    assert separates(result.sources @ [[1, 0], [0, 1], [1, 0]], sources)


def test_boxes_are_numbered_left_to_right(short, demo_result):
    video, _, sources, _ = short
    boxes = [np.array(astuple(talker.face.box)) / 2 for talker in demo_result.project.talkers]
    assert separates(avworkbench.separate(video, rois=boxes[::-1], **WIENER).sources, sources)


def test_a_freshly_trained_model_needs_no_file_and_a_bad_clip_is_named(
    short, solo_clips, tmp_path, caplog
):
    folder = shutil.copytree(solo_clips[0], tmp_path / "clips")
    (folder / "broken.mp4").write_text("no")
    shutil.copy(short[0], folder / "two faces.mkv")
    model = avworkbench.train(folder)
    assert model.clips == 2 and "broken.mp4" in caplog.text and "shows 2 faces" in caplog.text
    result = avworkbench.separate(short[0], speakers=[model, MODELS[1]], method="wiener")
    assert separates(result.sources, short[2])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ica", "abss", "avbss", "spatial"])
def test_two_microphones_keep_the_faces_order_and_the_first_ones_level(
    two_microphone_video, demo_parts, method
):
    result, heard = (
        avworkbench.separate(two_microphone_video, method=method),
        demo_parts[1] * [1, 2] / 3,
    )
    assert separates(result.sources, heard)
    assert (result.sources * heard).sum(axis=0) / (heard**2).sum(axis=0) == pytest.approx(
        [1, 1], abs=0.2
    )
    assert adds_up(result)


def test_one_file_a_microphone_equals_one_file_with_both(short, tmp_path):
    video, _, sources, rate = short
    mixture = sources @ [[0.3, 0.6], [0.6, 0.3]]
    files = [tmp_path / f"{name}.wav" for name in ("left", "right", "both")]
    for file, samples in zip(files, (*mixture.T, mixture), strict=True):
        soundfile.write(file, samples, rate)
    apart, together = (
        avworkbench.separate(video, audio=each, method="avbss") for each in (files[:2], files[2])
    )
    np.testing.assert_array_equal(apart.sources, together.sources)
    with pytest.raises(WorkbenchError, match="channel 2 is a duplicate of channel 1"):
        avworkbench.separate(video, audio=[files[0], files[0]], method="avbss")


def test_silence_separates_into_silence(short, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros((16_000, 2)), 8000)
    for options in (WIENER, {}):
        assert not avworkbench.separate(
            short[0], audio=tmp_path / "silence.wav", **options
        ).sources.any()


def test_the_progress_listener_can_cancel(short):
    def stop(fraction, label):
        if fraction > 0.1:
            raise Cancelled(label)

    with pytest.raises(Cancelled, match="Finding faces"):
        avworkbench.separate(short[0], progress=stop, **WIENER)


def test_sound_that_would_clip_is_turned_down_together_and_said(demo_result, tmp_path, caplog):
    loud = demo_result.sources * 8
    separation = Waveforms(demo_result.recording.mixture, loud, demo_result.rate)
    result = replace(
        demo_result, method_result=replace(demo_result.method_result, separation=separation)
    )
    peak = max(np.abs(loud).max(), np.abs(result.rest).max())
    for form, gain in (("float", 1), ("wav16", 0.999 / peak)):
        written = np.stack(
            [soundfile.read(path)[0] for path in result.save(tmp_path, form)], axis=1
        )
        np.testing.assert_allclose(written, loud * gain, atol=1e-4)
        assert ("so as not to clip" in caplog.text) == (gain < 1)


def test_files_of_other_rates_score_like_arrays(short, tmp_path):
    sources, rate = short[2:]
    estimate = sources @ [1, 0.2]
    soundfile.write(tmp_path / "e.wav", soxr.resample(estimate, rate, 48_000), 48_000, "FLOAT")
    (from_file,), (from_array,) = (
        avworkbench.score(each, sources, rate) for each in (tmp_path / "e.wav", estimate)
    )
    assert from_file.sir_db == pytest.approx(from_array.sir_db, abs=0.05)

import os
import shutil
from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.resources import resource
from avworkbench.workflow.display.peaks import BLOCK_SAMPLES, Peaks
from avworkbench.workflow.export.labels import active_spans, audacity_labels, praat_textgrid
from avworkbench.workflow.project import edits
from avworkbench.workflow.storage import spill


def test_a_curve_recomputes_nothing_and_a_changed_file_is_read_again(
    demo_pipeline, demo_result, tmp_path
):
    project = demo_result.project
    bent = project.with_settings(replace(project.settings, curve=GainCurve("h3")))
    assert demo_pipeline.separate(bent) is demo_pipeline.separate(project)

    model = tmp_path / "model.avspeaker"
    project, outputs = project.with_talker(project.talkers[0].key, speaker=model), []
    for number in (1, 2):
        shutil.copy(resource(f"demo/speaker{number}.avspeaker"), model)
        os.utime(model, (number, number))
        outputs.append(
            demo_pipeline.separate(project).separation.render(50_000, 60_000, project.curves)
        )
    np.testing.assert_allclose(outputs[0], demo_result.sources[50_000:60_000], atol=1e-6)
    assert np.abs(outputs[0] - outputs[1]).max() > 0.01


def test_the_first_releases_sightings_still_name_their_faces(demo_pipeline, demo_result):
    project = demo_result.project
    stored = Box(182.1, 268.6, 111.2, 111.2), Box(661.8, 266.5, 116.3, 116.3)
    for talker, box in zip(project.talkers, stored, strict=True):
        lips = demo_pipeline.lips(project, replace(talker, face=Keyframe(4.0, box)))
        assert lips.crops is demo_pipeline.lips(project, talker).crops


def test_a_stored_face_that_is_no_longer_found_is_tracked_from_its_sighting(
    demo_pipeline, demo_result
):
    box = Box(440, 400, 60, 60)
    talker = replace(demo_result.project.talkers[0], face=Keyframe(0.0, box))
    assert Box(*demo_pipeline.lips(demo_result.project, talker).boxes[0]) == box


def test_swapping_mouths_twice_and_removing_a_video(demo_result):
    project = demo_result.project
    swapped = edits.swap_faces(project, *project.talkers)
    assert swapped.talkers[0].face == project.talkers[1].face
    assert edits.swap_faces(swapped, *swapped.talkers) == project
    doubled = edits.add_faces(
        replace(project, videos=project.videos * 2), 1, [project.talkers[0].face]
    )
    assert [(t.name, t.video) for t in edits.remove_video(doubled, 0).talkers] == [("Talker 3", 0)]


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(-50, 900), st.integers(-50, 900))
def test_spilled_rows_slice_like_an_array(sizes, start, stop):
    blocks = [np.random.default_rng(size).random((size, 3000)) for size in sizes]
    np.testing.assert_array_equal(
        spill.spill(blocks)[start:stop], np.concatenate(blocks)[start:stop]
    )


@given(st.sampled_from([1, 3, 16, 80, 160]))
def test_peaks_are_the_true_maxima_at_every_zoom(blocks):
    signal = np.random.default_rng(0).standard_t(3, (960 * BLOCK_SAMPLES, 1)).astype(np.float32)
    peaks, places = Peaks(signal).between(np.arange(0, len(signal) + 1, blocks * BLOCK_SAMPLES))
    columns = np.abs(signal).reshape(len(peaks), -1)
    np.testing.assert_array_equal(peaks, columns.max(axis=1))
    assert np.abs(places % columns.shape[1] - columns.argmax(axis=1)).max() <= BLOCK_SAMPLES / 2


def test_labels_are_timed_from_the_selection_and_keep_names_as_text():
    motion = np.zeros(500, np.float32)
    motion[50:150] = motion[160:200] = motion[300:305] = motion[400:] = 1
    tiers = [('a\t"b"\n', active_spans(Activity(motion, motion > -1, 8, 0.5), 1.0, 4.5))]
    assert audacity_labels(tiers) == '0.000000\t1.000000\ta "b"\n3.000000\t3.500000\ta "b"\n'
    lines = [line.strip() for line in praat_textgrid(tiers, 3.5).splitlines()]
    assert 'name = "a ""b"""' in lines and "intervals: size = 3" in lines
    assert [line for line in lines if line.startswith("text")] == [
        'text = "speech"',
        'text = ""',
        'text = "speech"',
    ]

"""The whole product on real faces and voices. GRID: Cooke, Barker, Cunningham and Shao, 2006."""

import numpy as np
import pytest

import avworkbench
from avworkbench.media.sound import read_sound
from avworkbench.workflow.export.result import Result
from avworkbench.workflow.project.edits import swap_faces
from avworkbench.workflow.stages.pipeline import Pipeline

AWKWARD = [
    "1080p-60fps.mp4",
    "mono-as-stereo.mp4",
    "non-square-pixels.mp4",
    "rotated.mov",
    "sound-starts-late.mkv",
    "variable-rate.mp4",
]


@pytest.fixture(scope="module")
def models(corpus, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("models") / f"{talker}.avspeaker" for talker in ("s1", "s4")]
    for path, step in zip(paths, (7, 1), strict=True):
        avworkbench.train(sorted((corpus / "grid" / path.stem / "train").iterdir())[::step]).save(
            path
        )
    return paths


@pytest.fixture(scope="module")
def scored(corpus):
    def score(result, scene, name):
        references = sorted((corpus / "scenes").glob(f"{scene}.speaker*.flac"))
        return np.array(
            [getattr(s, name) for s in avworkbench.score(result.sources, references, result.rate)]
        )

    return score


@pytest.fixture(scope="module")
def duet(corpus, models):
    return avworkbench.separate(corpus / "scenes/duet.mp4", speakers=models, method="wiener")


def test_wiener_halves_the_papers_interference_on_the_duet(corpus, models, duet, scored):
    cubed = avworkbench.separate(
        corpus / "scenes/duet.mp4", speakers=models, method="wiener", gain="h3"
    )
    assert (duet.rate, len(duet.sources)) == (44_100, 12 * 44_100)
    assert scored(duet, "duet", "sir_db").min() > 6.6
    assert scored(cubed, "duet", "sir_db").min() > 9.9


def test_swapping_the_twins_lips_swaps_the_outputs(corpus, models, scored):
    twins = avworkbench.separate(
        corpus / "scenes/twins.mp4", speakers=models[:1] * 2, method="wiener"
    )
    project = swap_faces(twins.project, *twins.project.talkers)
    swapped = Result(project, twins.recording, Pipeline().separate(project))
    assert scored(twins, "twins", "sir_db").min() > 4
    np.testing.assert_allclose(swapped.sources, twins.sources[:, ::-1], atol=1e-4)


@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_copy_separates_like_the_original(corpus, models, duet, scored, name):
    result = avworkbench.separate(corpus / "awkward/duet" / name, speakers=models, method="wiener")
    assert scored(result, "duet", "sdr_db").mean() > scored(duet, "duet", "sdr_db").mean() - 0.5


def test_the_browsers_copy_is_on_the_right_timeline(corpus, models, scored):
    """Its Opus coding alone costs more than half a decibel of SDR."""
    result = avworkbench.separate(
        corpus / "awkward/duet/no-duration.webm", speakers=models, method="wiener"
    )
    assert scored(result, "duet", "si_sdr_db").min() > 2


@pytest.mark.parametrize(("scene", "least_db"), [("two-mics", 4.5 + 3), ("room", 14.3)])
def test_auto_takes_two_microphones_past_the_peers(corpus, scored, scene, least_db):
    result = avworkbench.separate(corpus / f"scenes/{scene}.mkv")
    assert result.method == "spatial" and scored(result, scene, "sdr_db").min() > least_db


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cursed-vfr.mp4", "has no sound"),
        ("firefox53.webm", "no face"),
        ("multiple-aac-tracks.mp4", "has no picture"),
        ("rotate-buck-bunny.mp4", "no face"),
        ("sample_rf64.wav", "has no picture"),
    ],
)
def test_a_public_sample_is_told_what_it_lacks(corpus, name, message):
    with pytest.raises(avworkbench.WorkbenchError, match=f"{name}: {message}"):
        avworkbench.separate(corpus / "awkward/public" / name)


def test_damaged_frames_are_named_and_the_rest_is_learned(corpus, caplog):
    model = avworkbench.train(sorted((corpus / "awkward/public").glob("grid-damaged-*")))
    assert (
        model.clips == 2 and "bbizzn.mpg: the face cannot be seen from 0.0 to 0.5 s" in caplog.text
    )


def test_a_conversation_teaches_wiener_its_talkers(corpus):
    result = avworkbench.separate(corpus / "scenes/conversation.mp4", method="wiener")
    overlap = slice(12 * result.rate, 15 * result.rate)
    paths = sorted((corpus / "scenes").glob("conversation.speaker*.flac"))
    truth = np.hstack([read_sound(path)[0][overlap] for path in paths])
    scores = avworkbench.score(result.between(12, 15).sources, truth, result.rate)
    assert (result.method, result.notes) == ("wiener", ())
    assert np.mean([each.sir_db for each in scores]) > 6.6

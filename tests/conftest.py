import os
import tempfile
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import soxr
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


SLOW_FIXTURES = {"corpus", "demo_pipeline", "demo_parts", "new_user"}
"""These read real recordings, track faces or open the main window."""


def pytest_configure(config):
    """One store of compiled networks for this process and all that it starts.

    JAX decides at its first compilation whether to keep any, so this must come before that.
    """
    folder = tempfile.TemporaryDirectory(prefix="compiled-networks-")
    config.add_cleanup(folder.cleanup)
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", folder.name)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.2")


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["AVWORKBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return CORPUS


@pytest.fixture(scope="session")
def demo_pipeline():
    """Shared, so that the demo is tracked once."""
    from avworkbench.workflow.stages.pipeline import Pipeline

    return Pipeline(network_in_worker=True)


@pytest.fixture(scope="session")
def demo_result(demo_pipeline):
    from avworkbench.workflow.demo import demo_project
    from avworkbench.workflow.export.result import Result

    project = demo_project(demo_pipeline).with_choice(method="wiener")
    return Result(project, demo_pipeline.recording(project), demo_pipeline.separate(project))


def write_video(path, pictures, sound, rate):
    """25 grey frames a second, with lossless `(samples, channels)` sound unless it is None."""
    with av.open(str(path), "w") as output:
        video = output.add_stream("libx264", 25, options={"preset": "ultrafast", "crf": "20"})
        video.height, video.width = pictures[0].shape
        if sound is not None:
            layout = "mono" if sound.shape[1] == 1 else "stereo"
            track = output.add_stream("pcm_f32le", rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(
                sound.astype(np.float32).reshape(1, -1), "flt", layout
            )
            frame.sample_rate, frame.pts = rate, 0
            output.mux(track.encode(frame))
        for picture in pictures:
            output.mux(
                video.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "gray"))
            )
        output.mux(video.encode(None))
    return path


@pytest.fixture(scope="session")
def make_video():
    return write_video


@pytest.fixture(scope="session")
def stranger(corpus):
    from avworkbench.media.sound import read_sound
    from avworkbench.media.video import grey_frames

    def read(name, start_s, stop_s, clip=1):
        """Pictures at 25 a second, and 16 kHz sound at an even level."""
        path = corpus / "strangers" / name / f"{clip}.mp4"
        with closing(grey_frames(path)) as frames:
            times_s, pictures = zip(*((t, grey.copy()) for t, grey in frames), strict=True)
        shown = np.searchsorted(times_s, np.arange(25 * start_s, 25 * stop_s) / 25 + 0.02) - 1
        width = 2 * round(144 * pictures[0].shape[1] / pictures[0].shape[0])
        sound, rate = read_sound(path)
        sound = soxr.resample(sound[:, 0], rate, 16_000)[start_s * 16_000 : stop_s * 16_000]
        pictures = [
            cv2.resize(pictures[i], (width, 288), None, 0, 0, cv2.INTER_AREA) for i in shown
        ]
        return np.array(pictures), 0.035 * sound / sound.std()

    return read


@pytest.fixture(scope="session")
def demo_parts():
    """The demo's pictures at half size, its `(samples, 2)` true sources, and their rate."""
    from avworkbench.media.sound import read_sound
    from avworkbench.media.video import grey_frames
    from avworkbench.resources import resource

    pictures = [cv2.pyrDown(grey) for _, grey in grey_frames(resource("demo/demo.mp4"))]
    (first, rate), (second, _) = (
        read_sound(resource(f"demo/demo.speaker{n}.flac")) for n in (1, 2)
    )
    return np.array(pictures), np.hstack([first, second]), rate


@pytest.fixture(scope="session")
def solo_clips(demo_parts, tmp_path_factory):
    """For each of the demo's talkers, a folder of two clips of them alone."""
    pictures, sources, rate = demo_parts
    folders = [tmp_path_factory.mktemp("clips") for _ in range(2)]
    for talker, side in enumerate(np.split(pictures, 2, axis=2)):
        for name, start in (("a.mkv", 0), ("b.MKV", 6)):
            sound = sources[start * rate : (start + 6) * rate, talker, None]
            write_video(folders[talker] / name, side[start * 25 : (start + 6) * 25], sound, rate)
    return folders


@pytest.fixture(scope="session")
def off_screen_video(demo_parts, tmp_path_factory):
    """The demo without its right half. The unseen talker is alone for the first 3 s."""
    pictures, sources, rate = demo_parts
    left, sources = np.split(pictures, 2, axis=2)[0].copy(), sources.copy()
    left[:75], sources[: 3 * rate, 0] = left[0], 0
    path = tmp_path_factory.mktemp("off-screen") / "one.mkv"
    return write_video(path, left, sources.sum(axis=1, keepdims=True), rate), sources


@pytest.fixture(scope="session")
def two_microphone_video(demo_parts, tmp_path_factory):
    pictures, sources, rate = demo_parts
    mixture = sources @ np.array([[1, 2], [2, 1]]).T / 3
    mixture += np.random.default_rng(0).normal(0, 0.1 * mixture.std(), mixture.shape)
    return write_video(tmp_path_factory.mktemp("stereo") / "stereo.mkv", pictures, mixture, rate)


@pytest.fixture(scope="session")
def faceless_video(tmp_path_factory):
    random = np.random.default_rng(0)
    picture = np.kron(random.integers(0, 255, (12, 16)), np.ones((10, 10))).astype(np.uint8)
    path = tmp_path_factory.mktemp("faceless") / "tiles.mkv"
    return write_video(path, [picture] * 25, random.normal(0, 0.1, (8000, 1)), 8000)

import sys
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.errors import WorkbenchError
from avworkbench.media import timestamps, video
from avworkbench.media.video import FrameReader, grey_frames, open_picture
from avworkbench.resources import resource

STEADY_MS = list(range(0, 4000, 40))
UNEVEN_MS = [*range(0, 1000, 20), 1000, 2500, *range(2600, 5000, 100)]


def numbered(number):
    """A picture whose eight columns spell a number in binary, under a strip of noise."""
    bits = (number >> np.arange(8)) & 1
    picture = np.tile((bits * 255).astype(np.uint8).repeat(8)[None, :, None], (32, 1, 3))
    picture[:8] = np.random.default_rng(number).integers(0, 256, (8, 64, 3))
    return picture


def number_on(picture):
    row = picture[len(picture) // 2].reshape(64, -1)[4::8, 0]
    return int((row > 128) @ (1 << np.arange(8)))


def write(path, pictures, times_ms, codec="libx264", pixels="yuv420p", prepare=None, options=None):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate=25)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pixels
        stream.codec_context.gop_size = 30
        # So that the bytes, and where MPEG's packets split them, do not depend on the machine.
        stream.codec_context.thread_count = 2
        if "b-frames" in path.name:
            stream.codec_context.max_b_frames = 2
        elif codec != "mpeg2video":
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for picture, time_ms in zip(pictures, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_numbered(path, times_ms, **settings):
    return write(path, [numbered(n) for n in range(len(times_ms))], times_ms, **settings)


@pytest.fixture(
    scope="module",
    params=[
        ("steady.mp4", STEADY_MS, "libx264"),
        ("uneven.mp4", UNEVEN_MS, "libx264"),
        ("ÜNEVEN 映像.MKV", UNEVEN_MS, "libx264"),
        ("late.ts", [7000 + ms for ms in STEADY_MS], "libx264"),
        ("steady.mpg", STEADY_MS, "mpeg2video"),
        ("b-frames.avi", STEADY_MS, "libx264"),
        ("mpeg4-b-frames.avi", STEADY_MS, "mpeg4"),
        ("mpeg4-b-frames.asf", STEADY_MS, "mpeg4"),
        ("joined.ts", STEADY_MS, "libx264"),
        ("joined.mpg", STEADY_MS, "mpeg2video"),
        ("uneven.webm", UNEVEN_MS, "libvpx"),
    ],
    ids=lambda param: param[0],
)
def clip(request, tmp_path_factory):
    name, times_ms, codec = request.param
    path = tmp_path_factory.mktemp("clip") / name
    if name.startswith("joined"):
        # The second part's clock starts again, and the third's starts long before the first's.
        pictures, parts = [numbered(n) for n in range(100)], []
        for first, stop, start_ms in (0, 40, 90_000), (40, 75, 90_000), (75, 100, 0):
            part_ms = [start_ms + ms for ms in times_ms[: stop - first]]
            parts.append(write(path, pictures[first:stop], part_ms, codec).read_bytes())
        path.write_bytes(b"".join(parts))
    else:
        write_numbered(path, times_ms, codec=codec)
    return path, (np.array(times_ms) - times_ms[0]) / 1000


def test_frames_come_in_order_at_their_timestamps(clip):
    path, times_s = clip
    frames = list(grey_frames(path))
    assert [number_on(grey) for _, grey in frames] == list(range(len(times_s)))
    np.testing.assert_allclose([time_s for time_s, _ in frames], times_s, atol=1e-6)


def test_frames_can_start_from_the_one_on_show(clip):
    path, times_s = clip
    numbers = [number_on(grey) for _, grey in grey_frames(path, times_s[51] + 0.01)]
    assert numbers == list(range(51, len(times_s)))


@pytest.mark.slow
@given(asked_ms=st.lists(st.integers(-500, 7000), min_size=1, max_size=6))
def test_any_order_of_seeks_gives_the_frames_on_show(clip, asked_ms):
    path, times_s = clip
    with closing(FrameReader(path)) as reader:
        for time_s in np.array(asked_ms) / 1000:
            expected = max(np.sum(times_s <= time_s) - 1, 0)
            frame = reader.frame_at(time_s)
            assert number_on(frame.rgb) == expected
            assert frame.time_s == pytest.approx(times_s[expected], abs=1e-6)


def test_stepping_visits_every_frame_and_stops_at_the_ends(clip):
    path, times_s = clip
    with closing(FrameReader(path)) as reader:
        for step, expected in (1, times_s), (-1, times_s[::-1]):
            visited = [expected[0]]
            for _ in times_s:
                visited.append(reader.neighbour_time(visited[-1], step))
            np.testing.assert_allclose(visited, [*expected, expected[-1]], atol=1e-6)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_rotation_and_mirroring_are_applied(tmp_path, quarter_turns, mirrored):
    stored = np.zeros((32, 64, 3), np.uint8)
    stored[:16, :16] = 255
    path = write(
        tmp_path / "turned.mp4",
        [stored],
        [0],
        prepare=lambda stream: stream.set_display_rotation(90 * quarter_turns, hflip=mirrored),
    )
    shown = np.rot90(stored, quarter_turns)[:, :: -1 if mirrored else 1] > 128
    info = open_picture(path)
    assert (info.height, info.width) == shown.shape[:2]
    assert np.array_equal(next(grey_frames(path))[1] > 128, shown[..., 0])
    with closing(FrameReader(path)) as reader:
        assert np.array_equal(reader.frame_at(0).rgb > 128, shown)


def test_wide_pixels_are_made_square_and_frames_shrink_on_request(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    path = write_numbered(tmp_path / "wide.mp4", STEADY_MS[:9], prepare=widen)
    info = open_picture(path)
    assert (info.width, info.height, info.frame_s) == (96, 32, pytest.approx(0.04))
    assert next(grey_frames(path))[1].shape == (32, 96)
    with closing(FrameReader(path)) as reader:
        assert reader.frame_at(0, max_width=48).rgb.shape == (16, 48, 3)
        assert reader.frame_at(0, max_width=500).rgb.shape == (32, 96, 3)


@pytest.mark.parametrize(
    ("codec", "pixels"),
    [("libx264", "yuv420p"), ("libx264", "yuv420p10le"), ("mjpeg", "yuvj420p"), ("png", "rgb24")],
)
def test_grey_levels_are_the_same_in_every_pixel_format(tmp_path, codec, pixels):
    path = write(tmp_path / "levels.mov", [numbered(15)], [0], codec, pixels)
    grey = next(grey_frames(path))[1]
    np.testing.assert_allclose(grey[16, [12, 52]], [235, 16], atol=2)


def test_interlaced_fields_are_blended(tmp_path):
    def interlace(stream):
        stream.options = {"x264-params": "tff=1", "qp": "4"}

    combed = np.zeros((64, 64, 3), np.uint8)
    combed[::2] = 255
    path = write(tmp_path / "combed.mp4", [combed], [0], prepare=interlace)
    assert np.ptp(next(grey_frames(path))[1]) < 8
    with closing(FrameReader(path)) as reader:
        assert np.ptp(reader.frame_at(0).rgb) < 8


def test_joined_files_follow_on(tmp_path, monkeypatch):
    monkeypatch.setattr(timestamps, "READ_THROUGH_BYTES", 0)
    path = write_numbered(tmp_path / "joined.ts", STEADY_MS)
    path.write_bytes(2 * path.read_bytes())
    times_s = [time_s for time_s, _ in grey_frames(path)]
    np.testing.assert_allclose(times_s, np.arange(200) * 0.04, atol=1e-6)
    assert [next(grey_frames(path, at_s))[0] for at_s in (2, 6)] == pytest.approx([2, 6])


def test_real_copies_in_awkward_containers_give_every_frame_at_its_time(corpus):
    def small(path, start_s=None):
        return ((t, grey[::4, ::4].astype(int)) for t, grey in grey_frames(path, start_s))

    for name in "b-frames.avi", "joined.ts":
        frames = list(small(path := corpus / "awkward/more" / name))
        assert np.diff([time_s for time_s, _ in frames]) == pytest.approx([0.04] * 299)
        for index in 100, 149, 150, 249, 299:
            time_s, grey = next(small(path, frames[index][0] + 0.01))
            assert time_s == pytest.approx(frames[index][0]) and (grey == frames[index][1]).all()


def flat(path, levels, pixels, **tags):
    """A lossless picture of one colour, from its three planes' levels."""
    planes = np.full((3, 32, 64), np.reshape(levels, (3, 1, 1)), "u2" if "10" in pixels else "u1")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0"}, width=64, height=32)
        stream.pix_fmt = pixels
        frame = av.VideoFrame(64, 32, pixels)
        for plane, values in zip(frame.planes, planes, strict=True):
            plane.update(values)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            setattr(frame, name, value)
        container.mux([*stream.encode(frame), *stream.encode()])
    with closing(FrameReader(path)) as reader:
        return reader.frame_at(0).rgb[16, 32], next(grey_frames(path))[1][16, 32]


def test_ycgco_is_shown_in_its_colours(tmp_path):
    red, green, blue = 200, 120, 40
    levels = (
        (red + 2 * green + blue) / 4,
        128 + (2 * green - red - blue) / 4,
        128 + (red - blue) / 2,
    )
    shown, _ = flat(tmp_path / "a.mp4", levels, "yuv444p", colorspace=8, color_range=2)
    np.testing.assert_allclose(shown, [red, green, blue], atol=1)


# ITU-R BT.2408's signal levels for an 18% grey card (26 cd/m²) and for white (203 cd/m²).
@pytest.mark.parametrize(("transfer", "card", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)])
def test_hdr_is_tone_mapped(tmp_path, transfer, card, white):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    shown = []
    for signal in card, white, 1:
        rgb, luma = flat(tmp_path / "a.mp4", (64 + 876 * signal, 512, 512), "yuv444p10le", **tags)
        np.testing.assert_allclose(rgb / 255, (luma - 16) / 219, atol=0.015)
        shown.append(rgb[1] / 255)
    assert shown[0] == pytest.approx((26 / 203) ** (1 / 2.4), abs=0.015)
    assert 0.85 < shown[1] < 0.95 < shown[2]


@pytest.fixture
def noisy(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (100, 32, 64, 3), np.uint8)
    return write(tmp_path / "noisy.mp4", pictures, STEADY_MS, options={"movflags": "faststart"})


def test_a_sound_file_raises_no_warning(noisy, caplog):
    assert len(list(grey_frames(noisy))) == 100
    assert not caplog.records


def test_damage_is_passed_over_and_named(noisy, caplog):
    data = bytearray(noisy.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    noisy.write_bytes(data)
    times_s = [time_s for time_s, _ in grey_frames(noisy)]
    assert len(times_s) > 80
    assert times_s[-1] == pytest.approx(3.96)
    assert "noisy.mp4: its picture is damaged from 1." in caplog.text


def test_a_truncated_file_gives_what_is_left(noisy, caplog):
    noisy.write_bytes(noisy.read_bytes()[: noisy.stat().st_size // 2])
    times_s = [time_s for time_s, _ in grey_frames(noisy)]
    assert 35 < len(times_s) < 55
    assert f"noisy.mp4: its picture is missing from {times_s[-1]:.2f} to 4.00 s" in caplog.text
    with closing(FrameReader(noisy)) as reader:
        assert reader.frame_at(3.5).time_s == times_s[-1]


def test_files_without_a_usable_picture_are_refused_by_name(tmp_path, noisy, monkeypatch):
    soundfile.write(tmp_path / "voice.wav", np.zeros(800), 8000)
    with pytest.raises(WorkbenchError, match=r"voice\.wav: has no picture"):
        FrameReader(tmp_path / "voice.wav")
    monkeypatch.setattr(video, "MAX_PIXELS", 1000)
    with pytest.raises(WorkbenchError, match=r"noisy\.mp4: its 64×32 picture is beyond"):
        open_picture(noisy)


@pytest.mark.parametrize(
    "name", ["rotated.mov", "non-square-pixels.mp4", "no-duration.webm", "1080p-60fps.mp4"]
)
def test_real_copies_show_the_same_picture(corpus, name):
    with (
        closing(FrameReader(corpus / "scenes/duet.mp4")) as original,
        closing(FrameReader(corpus / "awkward/duet" / name)) as copy,
    ):
        expected, shown = (reader.frame_at(7.02, 360).rgb for reader in (original, copy))
    assert np.abs(shown.astype(int) - expected).mean() < 4


def test_tags_that_are_not_utf8_do_not_stop_a_file_opening(tmp_path):
    path = tmp_path / "latin1.mp4"
    write_numbered(path, [0, 40, 80])
    content = path.read_bytes()
    assert b"VideoHandler" in content
    path.write_bytes(content.replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(grey_frames(path))) == 3


def test_decoding_drops_no_references_to_none():
    """A wheel that takes None to be immortal aborts Python 3.11 in the middle of a long video."""
    before = sys.getrefcount(None)
    frames = sum(1 for _ in grey_frames(resource("demo/demo.mp4")))
    assert sys.getrefcount(None) > before - frames // 2

"""A scene's frames and microphones into one file."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from avworkbench.lab.scenes.clip_sequence import Clock

SUFFIXES = (".mkv", ".mp4")
# Good enough to read lips from, and a key frame every second or so for seeking.
H264_OPTIONS = {"crf": "18", "preset": "veryfast", "g": "25"}


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    size: tuple[int, int],
    mixture: np.ndarray,
    clock: Clock,
) -> None:
    """RGB frames as H.264, and the sound as 24-bit FLAC, so that the true sources stay true."""
    layout = f"{mixture.shape[1]}c"
    with av.open(str(path.absolute()), "w") as output:
        picture = output.add_stream("libx264", clock.frames_per_s, H264_OPTIONS, pix_fmt="yuv420p")
        picture.width, picture.height = size
        track = output.add_stream("flac", clock.rate, layout=layout, format="s32")
        assert isinstance(track, av.AudioStream)
        for number, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts = number
            output.mux(picture.encode(frame))
            start, stop = clock.sample_at(number), clock.sample_at(number + 1)
            sound = av.AudioFrame.from_ndarray(mixture[start:stop].reshape(1, -1), "flt", layout)
            sound.sample_rate, sound.pts = clock.rate, start
            output.mux(track.encode(sound))
        output.mux(picture.encode())
        output.mux(track.encode())

"""Cutting an excerpt's picture out of a video, with no sound."""

import math
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from avworkbench.engine.vision.lips import Lips
from avworkbench.media.video import FrameReader, open_picture
from avworkbench.progress import Progress

MOST_FRAMES_PER_S = 60
MOST_HEIGHT = 540
# From the mouth's box to the left, top, right and bottom of the view, in widths of the box.
FACE_MARGINS = np.array([-1.6, -2.4, 1.6, 1.0])
# Frequent keyframes let a loop jump back at once.
ENCODING = {"crf": "18", "g": "12", "preset": "veryfast"}


def face_view(lips: Lips, start_s: float, stop_s: float) -> tuple[slice, slice]:
    """The rows and columns that hold the talker's face throughout. All, if it is never seen."""
    boxes = lips.boxes[lips.seen & (lips.times_s >= start_s) & (lips.times_s <= stop_s)]
    if not len(boxes):
        return slice(None), slice(None)
    corners = [*boxes[:, :2].min(axis=0), *(boxes[:, :2] + boxes[:, 2:]).max(axis=0)]
    edges = corners + FACE_MARGINS * np.median(boxes[:, 2])
    left, top, right, bottom = edges.clip(0).round().astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def cut_picture(
    video: Path,
    span_s: tuple[float, float],
    view: tuple[slice, slice],
    target: Path,
    progress: Progress,
) -> None:
    """`span_s` is on the video's own clock, and starts at the target's time zero."""
    start_s, stop_s = span_s
    frames_per_s = min(max(round(1 / open_picture(video).frame_s), 1), MOST_FRAMES_PER_S)
    count = math.ceil((stop_s - start_s) * frames_per_s)
    with closing(FrameReader(video)) as reader, av.open(str(target.absolute()), "w") as output:
        stream = output.add_stream("libx264", frames_per_s, ENCODING, pix_fmt="yuv420p")
        height, width, _ = reader.frame_at(start_s).rgb[view].shape
        scale = min(MOST_HEIGHT / height, 1)
        context = stream.codec_context
        context.width, context.height = (max(round(n * scale / 2), 1) * 2 for n in (width, height))
        for number in range(count):
            progress(number / count)
            # The middle of a frame's time is the least that it can be off by.
            rgb = reader.frame_at(start_s + (number + 0.5) / frames_per_s).rgb[view]
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb))))
        output.mux(stream.encode())

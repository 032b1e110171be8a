"""A file's picture as arrays: upright, in square pixels, and placed by timestamp."""

import logging
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from math import inf
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from avworkbench.errors import WorkbenchError
from avworkbench.media.colour import matrix_override, standard_luma, to_rgb
from avworkbench.media.container import open_media
from avworkbench.media.decoder import SAME_TIME_S, PictureDecoder
from avworkbench.progress import SILENT, Progress

log = logging.getLogger(__name__)

MAX_PIXELS = 8192 * 4320
DECODE_THROUGH_S = 1.0
"""A jump forward of up to this much is decoded through, not sought."""
RECENT_FRAMES = 8
_LUMA_FIRST_FORMATS = {"yuv420p", "yuv422p", "yuv444p", "yuv411p", "nv12"}


@dataclass(frozen=True)
class PictureInfo:
    width: int
    height: int
    """As displayed: upright, in square pixels."""
    frame_s: float
    """The typical time between frames."""
    duration_s: float | None
    """As the file states it, so good for progress bars and little else."""


@dataclass(frozen=True, eq=False)
class Frame:
    time_s: float
    rgb: np.ndarray
    """`(height, width, 3)` uint8, upright and contiguous."""


class _Display:
    """How a stream's stored pixels become displayed ones."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        # The matrix takes stored (x, y) to displayed (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._mirrored, self._upended = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        stored = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        self.width, self.height = stored[::-1] if self._transposed else stored
        self._reformatter = VideoReformatter()

    def grey(self, frame: av.VideoFrame) -> np.ndarray:
        if frame.format.name not in _LUMA_FIRST_FORMATS or frame.color_range == ColorRange.JPEG:
            plane = self._reformatter.reformat(
                frame,
                format="yuv420p",
                src_color_range=frame.color_range,
                dst_color_range=ColorRange.MPEG,
                **matrix_override(frame),
            ).planes[0]
        else:
            plane = frame.planes[0]
        stored = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
        luma = standard_luma(stored.reshape(-1, plane.line_size)[:, : frame.width], frame)
        if frame.interlaced_frame:
            luma = _blend_fields(luma)
        return self._upright(luma, self.width, self.height)

    def rgb(self, frame: av.VideoFrame, max_width: int | None) -> np.ndarray:
        width = max(min(max_width or self.width, self.width), 1)
        height = max(round(self.height * width / self.width), 1)
        stored = (height, width) if self._transposed else (width, height)
        if frame.interlaced_frame:
            stored = frame.width, frame.height
        rgb = to_rgb(frame, stored, self._reformatter)
        if frame.interlaced_frame:
            rgb = _blend_fields(rgb)
        return np.ascontiguousarray(self._upright(rgb, width, height))

    def _upright(self, pixels: np.ndarray, width: int, height: int) -> np.ndarray:
        if self._transposed:
            pixels = cv2.transpose(pixels)
        if self._mirrored:
            pixels = cv2.flip(pixels, 1)
        if self._upended:
            pixels = cv2.flip(pixels, 0)
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, (width, height))
        return pixels


def _blend_fields(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (1, 3), 0)


def _inspect(decoder: PictureDecoder) -> tuple[_Display, Iterator[tuple[float, av.VideoFrame]]]:
    """The display geometry, which only a decoded frame tells, and every frame from the first."""
    path, stream = decoder.path, decoder.stream
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MAX_PIXELS:
        raise WorkbenchError(
            f"{path}: its {width}×{height} picture is beyond the limit of 8K; scale it down first"
        )
    frames = decoder.frames()
    first = next(frames, None)
    if first is None:
        raise WorkbenchError(f"{path}: its picture is empty or cannot be decoded")
    display = _Display(stream, first[1])
    if not 0 < display.width * display.height <= MAX_PIXELS:
        raise WorkbenchError(f"{path}: states an impossible pixel shape; re-encode it")
    return display, chain([first], frames)


def open_picture(path: Path) -> PictureInfo:
    with open_media(path) as container:
        decoder = PictureDecoder(path, container)
        display, frames = _inspect(decoder)
        gaps_s = np.diff([time_s for time_s, _ in islice(frames, 8)])
        frame_s = float(np.median(gaps_s)) if len(gaps_s) else decoder.stated_frame_s
        return PictureInfo(display.width, display.height, frame_s, decoder.duration_s)


def grey_frames(
    path: Path,
    start_s: float | None = None,
    progress: Progress = SILENT,
    warn: Callable[[str], None] = log.warning,
    stop_s: float = inf,
) -> Generator[tuple[float, np.ndarray], None, None]:
    """Each frame's time and its `(height, width)` uint8 luma, from black at 16 to white at 235.

    Begins with the frame on show at `start_s`, and ends before `stop_s`. Times rise strictly.
    Never write to the arrays. At the end, `warn` is told of any damage.
    """
    with open_media(path) as container:
        decoder = PictureDecoder(path, container)
        display, frames = _inspect(decoder)
        if start_s is not None and start_s > 0:
            frames = decoder.frames_from(start_s, earlier=0)
        for time_s, frame in frames:
            if time_s >= stop_s:
                problems = decoder.damage()
                break
            progress(decoder.fraction_read(time_s, start_s or 0.0, stop_s))
            yield time_s, display.grey(frame)
        else:
            problems = decoder.damage() + decoder.shortfall()
        for problem in problems:
            warn(f"{path}: {problem}")


def colour_frames(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time and its `(height, width, 3)` uint8 picture."""
    with open_media(path) as container:
        display, frames = _inspect(PictureDecoder(path, container))
        for time_s, frame in frames:
            yield time_s, display.rgb(frame, None)


class FrameReader:
    """Frames at any time, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            self._decoder = PictureDecoder(path, stack.enter_context(open_media(path)))
            self._display, self._coming = _inspect(self._decoder)
            self._recent = deque([next(self._coming)], RECENT_FRAMES)
            self._first_s = self._recent[0][0]
            self._last_s = inf
            self._open = stack.pop_all()

    def frame_at(self, time_s: float, max_width: int | None = None) -> Frame:
        """The frame on show at `time_s`: the first before the picture starts, the last after."""
        index = self._reach(time_s)
        shown_s, frame = self._recent[index]
        return Frame(shown_s, self._display.rgb(frame, max_width))

    def neighbour_time(self, time_s: float, step: int) -> float:
        """The time of the frame `step` frames from the one on show, stopping at either end."""
        index = self._reach(time_s)
        for _ in range(abs(step)):
            if step > 0:
                time_s = self._recent[min(index + 1, len(self._recent) - 1)][0]
            else:
                time_s = self._recent[index][0] - 2 * SAME_TIME_S
            index = self._reach(time_s)
        return self._recent[index][0]

    def close(self) -> None:
        self._recent.clear()
        self._open.close()

    def _reach(self, time_s: float) -> int:
        """Decode up to the frame after the one on show, and give the latter's place."""
        time_s = min(max(time_s, self._first_s), self._last_s)
        due_s = time_s + SAME_TIME_S
        if not self._recent[0][0] <= due_s <= self._recent[-1][0] + DECODE_THROUGH_S:
            self._coming = self._decoder.frames_from(time_s, earlier=RECENT_FRAMES - 2)
            self._recent = deque(list(islice(self._coming, 1)) or self._recent, RECENT_FRAMES)
        while self._recent[-1][0] <= due_s:
            following = next(self._coming, None)
            if following is None:
                self._last_s = self._recent[-1][0]
                break
            self._recent.append(following)
        return max(bisect_right(self._recent, due_s, key=lambda entry: entry[0]) - 1, 0)

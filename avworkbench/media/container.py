"""Opening a media file, and the clock that its streams share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from avworkbench.errors import WorkbenchError

# PyAV 18 must be told to accept tags that are not UTF-8. Later versions always do.
_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}


@dataclass(frozen=True)
class MediaInfo:
    origin_s: float
    """The timestamp of time zero: the start of whichever of picture and sound comes first."""
    duration_s: float | None
    """As the file states it, so good for progress bars and little else."""
    has_picture: bool
    sound_tracks: int


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    # Unlike Path's, these do not raise on a name that is too long or a folder that is locked.
    if not os.path.isfile(path):  # noqa: PTH113
        problem = "is a folder, not a file" if os.path.isdir(path) else "no such file"  # noqa: PTH112
        raise WorkbenchError(f"{path}: {problem}")
    try:
        # An absolute path cannot be mistaken for a URL, and a playlist may not reach for one.
        container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"}, **_TAGS)
    except av.FFmpegError as error:
        raise WorkbenchError(
            f"{path}: cannot be read as video or sound ({error.strerror})"
        ) from None
    with container:
        yield container


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The first moving picture: cover art does not count."""
    cover = av.stream.Disposition.attached_pic
    return next((s for s in container.streams.video if not s.disposition & cover), None)


def stated_end_s(stream: av.stream.Stream) -> float:
    """The timestamp where MP4 or Matroska says a stream ends. Others only guess, and give 0."""
    if "mp4" in stream.container.format.name and stream.duration and stream.time_base:
        return float(((stream.start_time or 0) + stream.duration) * stream.time_base)
    if "matroska" in stream.container.format.name:
        with suppress(ValueError):
            hours, minutes, seconds = map(float, stream.metadata.get("DURATION", "").split(":"))
            return 3600 * hours + 60 * minutes + seconds
    return 0.0


def probe(path: Path) -> MediaInfo:
    with open_media(path) as container:
        picture = picture_stream(container)
        starts_s = []
        if picture is not None and picture.start_time is not None and picture.time_base:
            starts_s.append(float(picture.start_time * picture.time_base))
        if container.streams.audio:
            # The stated start can include codec priming, which the decoder drops.
            with suppress(av.FFmpegError, StopIteration):
                starts_s.append(next(container.decode(audio=0)).time or 0.0)
        return MediaInfo(
            origin_s=min(starts_s, default=0.0),
            duration_s=container.duration / av.time_base if container.duration else None,
            has_picture=picture is not None,
            sound_tracks=len(container.streams.audio),
        )

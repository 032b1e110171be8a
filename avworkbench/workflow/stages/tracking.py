"""From a video file to its talkers' lips, found automatically or from the user's boxes."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import astuple, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.cropping import Window
from avworkbench.engine.vision.faces import FaceDetector
from avworkbench.engine.vision.finder import Finder
from avworkbench.engine.vision.follower import follow
from avworkbench.engine.vision.identities import Evidence, group_talkers
from avworkbench.engine.vision.lips import Lips
from avworkbench.errors import WorkbenchError
from avworkbench.media.decoder import SAME_TIME_S
from avworkbench.media.video import FrameReader, grey_frames, open_picture
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.stages.lip_store import StretchStore

log = logging.getLogger(__name__)

MAX_BOX_PICTURES = 4
"""A box may be at most this many times the picture's longer side."""


class _PerThread(threading.local):
    """Loading the cascades costs as much as tracking a second of video, so threads keep theirs."""

    @cached_property
    def detector(self) -> FaceDetector:
        return FaceDetector()


_thread = _PerThread()


def find_mouths(
    path: Path, progress: Progress = SILENT, warn: Callable[[str], None] = log.warning
) -> tuple[Lips, ...]:
    """Every talker in the video, left to right, each over all of its frames."""
    window, store = Window(), StretchStore[Evidence]()
    with closing(grey_frames(path, progress=progress, warn=warn)) as frames:
        for track, stretch in Finder(window, _thread.detector).stretches(frames):
            store.put(track, stretch)
    times_s = np.array(window.times_s)
    talkers = tuple(store.lips(tracks, times_s) for tracks in group_talkers(store.owners))
    progress(1.0)
    return talkers


def follow_mouth(
    path: Path, keyframes: Sequence[Keyframe], found: Lips | None, progress: Progress = SILENT
) -> Lips:
    """One mouth, tracked on from each of the user's boxes, which hold exactly on their frames.

    Before the first keyframe it is `found`, which must be on this file's own timeline, or without
    that, whatever the first box was placed on.
    """
    if found is None:
        return follow_mouths(path, [keyframes], progress)[0]
    if not keyframes:
        return found
    _check_boxes(path, keyframes)
    keys = sorted(keyframes, key=lambda key: key.time_s)
    keys = [replace(key, time_s=found.times_s[found.frame_at(key.time_s)]) for key in keys]
    window, store = Window(), StretchStore[int]()
    with closing(grey_frames(path, float(keys[0].time_s), progress)) as frames:
        for mouth, stretch in follow(window, _thread.detector, frames, [keys], [None]):
            store.put(mouth, stretch)
    kept = int(np.searchsorted(found.times_s, window.times_s[0] - SAME_TIME_S))
    store.put_start_of(0, found, kept)
    progress(1.0)
    return store.lips([0], np.concatenate([found.times_s[:kept], window.times_s]), first=-kept)


def follow_mouths(
    path: Path, keyframes: Sequence[Sequence[Keyframe]], progress: Progress = SILENT
) -> tuple[Lips, ...]:
    """A mouth for each sequence of keyframes, in one pass over the video."""
    _check_boxes(path, [key for keys in keyframes for key in keys])
    with closing(FrameReader(path)) as reader:
        on_frames = [
            [
                replace(key, time_s=reader.neighbour_time(key.time_s, 0))
                for key in sorted(keys, key=lambda key: key.time_s)
            ]
            for keys in keyframes
        ]
    lead_ins = [_lead_in(path, keys) for keys in on_frames]
    window, store = Window(), StretchStore[int]()
    with closing(grey_frames(path, progress=progress)) as frames:
        for mouth, stretch in follow(window, _thread.detector, frames, on_frames, lead_ins):
            store.put(mouth, stretch)
    progress(1.0)
    times_s = np.array(window.times_s)
    return tuple(store.lips([mouth], times_s) for mouth in range(len(keyframes)))


def _lead_in(path: Path, keyframes: Sequence[Keyframe]) -> tuple[Box, np.ndarray] | None:
    for key in keyframes:
        if key.box is not None:
            with closing(grey_frames(path, key.time_s)) as frames:
                return key.box, next(frames)[1]
    return None


def _check_boxes(path: Path, keyframes: Sequence[Keyframe]) -> None:
    picture = open_picture(path)
    largest = MAX_BOX_PICTURES * max(picture.width, picture.height)
    for box in (key.box for key in keyframes if key.box is not None):
        named = f"{path}: the box {','.join(f'{value:g}' for value in astuple(box))}"
        if not (1 <= box.width <= largest and 1 <= box.height <= largest):
            raise WorkbenchError(f"{named} must be from 1 to {largest} pixels wide and high")
        if not (-box.width < box.x < picture.width and -box.height < box.y < picture.height):
            raise WorkbenchError(
                f"{named} lies outside the {picture.width}×{picture.height} picture;"
                " place it on a mouth"
            )

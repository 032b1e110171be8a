"""From a video file to its talkers' lips, found automatically or from the user's boxes."""

import logging
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import astuple, replace
from itertools import chain, pairwise
from math import inf
from pathlib import Path
from threading import Event, Lock

import numpy as np
from threadpoolctl import threadpool_limits

from avworkbench.engine.core.sliced import Map
from avworkbench.engine.vision.auto_tracker import AutoTracker
from avworkbench.engine.vision.boxes import Box, Keyframe, widths_apart
from avworkbench.engine.vision.cropping import LipRun
from avworkbench.engine.vision.identities import TrackSummary, Voice, group_talkers
from avworkbench.engine.vision.keyframe_tracker import MouthTracker, track_keyframes
from avworkbench.engine.vision.lip_motion import LONGEST_GAP_S
from avworkbench.engine.vision.lips import Lips
from avworkbench.engine.vision.window import Picture, Window, picture_blocks
from avworkbench.errors import Cancelled, WorkbenchError
from avworkbench.media.container import probe
from avworkbench.media.video import FrameReader, grey_frames, open_picture
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.stages.lip_store import SegmentStore
from avworkbench.workflow.stages.parallel import worker_count
from avworkbench.workflow.stages.track_voices import TrackVoices
from avworkbench.workflow.storage.face_models import face_models

log = logging.getLogger(__name__)

PART_S = 90.0
"""A long video is tracked in an even number of parts, each at least this long."""
JOINED_WIDTHS = 0.1
MAX_BOX_PICTURES = 4
"""A box may be at most this many times the picture's longer side."""


class FaceTracks:
    """The faces in some spans of one video. Spans may be added in any order, and side by side."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._store = SegmentStore[TrackSummary]()
        self._spans: dict[float, tuple[list[float], list[TrackSummary]]] = {}

    def add(
        self,
        span_s: tuple[float, float],
        progress: Progress,
        warn: Callable[[str], None],
        in_threads: bool = True,
    ) -> None:
        """Tracks the frames from one time up to the other, unless that has been done."""
        start_s, stop_s = span_s
        if start_s in self._spans:
            return
        window, tracks = Window(), dict[TrackSummary, None]()
        with closing(grey_frames(self.path, max(start_s, 0), progress, warn, stop_s)) as frames:
            blocks = picture_blocks(frame for frame in frames if frame[0] >= start_s)
            with _threaded(blocks) if in_threads else nullcontext((blocks, map)) as (ahead, each):
                for track, segment in AutoTracker(face_models(), window, each).segments(ahead):
                    self._store.put(track, segment)
                    tracks[track] = None
        self._spans[start_s] = window.times_s, list(tracks)

    def talkers(self, voices: TrackVoices | None = None) -> tuple[Lips, ...]:
        """Left to right, each over all the frames that have been tracked."""
        times_s, origins = list[float](), dict[TrackSummary, int]()
        for _, (own_s, tracks) in sorted(self._spans.items()):
            origins |= dict.fromkeys(tracks, len(times_s))
            times_s += own_s
        all_times_s, joins = np.array(times_s), np.array([*{*origins.values()} - {0}], int)

        def lips(*tracks: TrackSummary) -> Lips:
            own = self._store.lips({track: origins[track] for track in tracks}, all_times_s)
            # A mouth that goes straight on from one span into the next has not been cut.
            is_near = widths_apart(own.boxes[joins - 1], own.boxes[joins]) < JOINED_WIDTHS
            is_next = all_times_s[joins] - all_times_s[joins - 1] < LONGEST_GAP_S
            own.cuts[joins[is_near & is_next & own.seen[joins - 1] & own.seen[joins]]] = False
            return own

        def voice_of(track: TrackSummary) -> Voice | None:
            return voices.of(track, lips(track)) if voices else None

        return tuple(lips(*tracks) for tracks in group_talkers(list(origins), voice_of))


def find_mouths(
    path: Path, progress: Progress = SILENT, warn: Callable[[str], None] = log.warning
) -> tuple[Lips, ...]:
    """Every talker in the video, left to right, each over all of its frames."""
    tracks, duration_s = FaceTracks(path), probe(path).duration_s or 0.0
    # The same parts on any machine, so that the result does not depend on its cores.
    if count := 2 * int(duration_s / (2 * PART_S)):
        edges_s = -inf, *(duration_s * at / count for at in range(1, count)), inf
        _track_parts(tracks, list(pairwise(edges_s)), progress, warn)
    else:
        tracks.add((-inf, inf), progress, warn)
    talkers = tracks.talkers(TrackVoices(path, progress.part(1, 1)))
    progress(1.0)
    return talkers


def _track_parts(
    tracks: FaceTracks,
    spans_s: Sequence[tuple[float, float]],
    progress: Progress,
    warn: Callable[[str], None],
) -> None:
    """Whole parts keep the cores busier than the threads of one pass do."""
    done, reporting, has_ended = [0.0] * len(spans_s), Lock(), Event()

    def track(part: int) -> list[str]:
        def report(fraction: float, _: str) -> None:
            if has_ended.is_set():
                raise Cancelled
            with reporting:
                done[part] = fraction
                progress(sum(done) / len(done))

        warnings: list[str] = []
        tracks.add(spans_s[part], Progress(report), warnings.append, in_threads=False)
        return warnings

    with threadpool_limits(1), ThreadPoolExecutor(worker_count()) as pool, ExitStack() as stack:
        # After an error or an interrupt, the other parts must not run to their ends.
        stack.callback(has_ended.set)
        for warning in dict.fromkeys(chain(*pool.map(track, range(len(spans_s))))):
            warn(warning)


def follow_box(path: Path, key: Keyframe, progress: Progress) -> Generator[LipRun, None, None]:
    """One box from its frame on, which is number 0, for as long as the caller goes on."""
    _check_boxes(path, [key])
    with (
        closing(grey_frames(path, key.time_s, progress)) as frames,
        _threaded(picture_blocks(frames, [key.time_s])) as (blocks, _),
    ):
        for _, run in track_keyframes([MouthTracker(face_models(), [key])], Window(), blocks):
            yield run


def follow_mouths(
    path: Path, keyframes: Sequence[Sequence[Keyframe]], progress: Progress = SILENT
) -> tuple[Lips, ...]:
    """A mouth for each sequence of keyframes, in one pass over the video.

    Before its first keyframe, each is whatever its first box was placed on.
    """
    _check_boxes(path, [key for keys in keyframes for key in keys])
    with closing(FrameReader(path)) as reader:
        on_frames = [
            [
                replace(key, time_s=reader.neighbour_time(key.time_s, 0))
                for key in sorted(keys, key=lambda key: key.time_s)
            ]
            for keys in keyframes
        ]
    mouths = [MouthTracker(face_models(), keys, _lead_in(path, keys)) for keys in on_frames]
    keys_s = [key.time_s for keys in on_frames for key in keys]
    window, store = Window(), SegmentStore[int]()
    with (
        closing(grey_frames(path, None, progress)) as frames,
        _threaded(picture_blocks(frames, keys_s)) as (blocks, map_mouths),
    ):
        for mouth, segment in track_keyframes(mouths, window, blocks, map_mouths):
            store.put(mouth, segment)
    progress(1.0)
    return tuple(store.lips({mouth: 0}, np.array(window.times_s)) for mouth in range(len(mouths)))


@contextmanager
def _threaded(source: Iterator[list[Picture]]) -> Iterator[tuple[Iterator[list[Picture]], Map]]:
    """The blocks, each decoded while the last is tracked, and a map that uses threads."""
    with (
        # BLAS's own threads would spin between our small products, and double the cost.
        threadpool_limits(1),
        ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool,
    ):

        def blocks() -> Iterator[list[Picture]]:
            coming = pool.submit(next, source, None)
            while block := coming.result():
                coming = pool.submit(next, source, None)
                yield block

        yield blocks(), pool.map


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

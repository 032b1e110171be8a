"""The user's boxes on a mouth that is already tracked. Each is followed over its own span only.

A box that reframes the mouth holds until the next keyframe. One that repairs a lost or wrong track
ends sooner, where the track has found that mouth again.
"""

from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avworkbench.engine.vision.boxes import SAME_MOUTH_WIDTHS, Keyframe, widths_apart
from avworkbench.engine.vision.cropping import LipRun
from avworkbench.engine.vision.lips import DOUBTFUL_BELOW, Lips
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.stages.joined_lips import NOBODY, picked_lips
from avworkbench.workflow.stages.lip_store import SegmentStore
from avworkbench.workflow.stages.tracking import follow_box
from avworkbench.workflow.storage.memo import Memo


class Correction(NamedTuple):
    lips: Lips
    """From the keyframe on."""
    is_whole: bool
    """No later keyframe has cut it short."""


def correct_mouth(
    path: Path,
    keyframes: Sequence[Keyframe],
    found: Lips,
    progress: Progress = SILENT,
    known: Memo[Correction] | None = None,
) -> Lips:
    """`found` is on the file's own timeline. Boxes hold exactly on their frames."""
    known, frames = known or Memo(1), len(found.times_s)
    by_frame = {
        int(found.frame_at(key.time_s)): key for key in sorted(keyframes, key=attrgetter("time_s"))
    }
    faces, owners, rows = [found], np.zeros(frames, int), np.arange(frames)
    for (first, key), stop in zip(by_frame.items(), [*by_frame, frames][1:], strict=True):
        if key.box is None:
            owners[first:stop] = NOBODY
            continue
        name: Hashable = found, first, key.box
        correction = known.peek(name)
        if not correction or not (correction.is_whole or len(correction.lips.cuts) >= stop - first):
            correction = _follow(path, key, found, first, stop, progress)
            known.put(name, correction)
        span = slice(first, min(stop, first + len(correction.lips.cuts)))
        owners[span], rows[span] = len(faces), rows[span] - first
        faces.append(correction.lips)
    return picked_lips(faces, owners, rows)


def _follow(
    path: Path, key: Keyframe, found: Lips, first: int, stop: int, progress: Progress
) -> Correction:
    store, end, is_whole, is_repair = SegmentStore[int](), 0, True, None
    key = replace(key, time_s=float(found.times_s[first]))
    with closing(follow_box(path, key, progress)) as runs:
        for run in runs:
            same = _is_same_mouth(found, first, run)
            is_repair = not same[:1].all() if is_repair is None else is_repair
            if is_repair and same.all():
                break
            run = LipRun(run.first, run.lips.excerpt(slice(len(found.cuts) - first - run.first)))
            store.put(0, run)
            if (end := run.first + len(run.lips.cuts)) >= stop - first:
                is_whole = False
                break
    return Correction(store.lips({0: 0}, found.times_s[first : first + end]), is_whole)


def _is_same_mouth(found: Lips, first: int, run: LipRun) -> np.ndarray:
    frames = np.minimum(first + run.first + np.arange(len(run.lips.cuts)), len(found.cuts) - 1)
    is_near = widths_apart(found.boxes[frames], run.lips.boxes) < SAME_MOUTH_WIDTHS
    return is_near & (np.minimum(found.confidence[frames], run.lips.confidence) >= DOUBTFUL_BELOW)

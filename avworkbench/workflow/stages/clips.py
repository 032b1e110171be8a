"""Reading clips of one talker alone."""

import logging
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.intervals import runs
from avworkbench.engine.vision.lips import Lips
from avworkbench.errors import WorkbenchError
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.stages.recording import read_recording
from avworkbench.workflow.stages.tracking import find_mouths

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".mts", ".m2ts", ".ts", ".wmv", ".flv", ".3gp", ".ogv", ".mxf"),
)
# A face seen for this share of the main one's time could be the talker just as well.
RIVAL_SHARE = 0.5
NOTABLE_LOSS_S = 1.0
NOTABLE_CLIP_LOSS_S = 0.2
"""Less than in a recording, since a clip is short and should show its face throughout."""


def list_clips(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the videos that lie directly in the folders named."""
    found = []
    for path in paths:
        if not path.exists():
            raise WorkbenchError(f"{path}: no such file or folder")
        if not path.is_dir():
            found.append(path)
            continue
        inside = sorted(
            clip
            for clip in path.iterdir()
            if clip.suffix.lower() in VIDEO_SUFFIXES and not clip.name.startswith(".")
        )
        if not inside:
            raise WorkbenchError(f"{path}: has no video clips; name the folder that holds them")
        found += inside
    return found


def warn_of_absence(path: Path, who: str, lips: Lips, least_s: float = NOTABLE_LOSS_S) -> None:
    """Damage that a decoder passes over shows only as this."""
    spans_s = lips.times_s[np.minimum(runs(~lips.seen), len(lips.times_s) - 1)]
    if absences := [(start, stop) for start, stop in spans_s if stop - start >= least_s]:
        start_s, stop_s = absences[0]
        more = f", nor in {len(absences) - 1} later span(s)" * (len(absences) > 1)
        log.warning("%s: %s cannot be seen from %.1f to %.1f s%s", path, who, start_s, stop_s, more)


def read_utterance(path: Path, progress: Progress = SILENT) -> Utterance:
    recording = read_recording([path], 0, SILENT)
    sound = recording.mixture[:][:, 0]
    if not sound.any():
        raise WorkbenchError(f"{path}: its sound is silent")
    faces = sorted(find_mouths(path, progress), key=lambda lips: -lips.seen.sum())
    if not faces:
        raise WorkbenchError(f"{path}: no face was found")
    if len(faces) > 1 and faces[1].seen.sum() > RIVAL_SHARE * faces[0].seen.sum():
        raise WorkbenchError(f"{path}: shows {len(faces)} faces, but must show one talker alone")
    warn_of_absence(path, "the face", faces[0], NOTABLE_CLIP_LOSS_S)
    # In memory, since hundreds of takes must not hold a temporary file each.
    return Utterance(sound, recording.rate, faces[0].excerpt(), path.name)


def read_utterances(clips: Sequence[Path], progress: Progress = SILENT) -> list[Utterance]:
    """The usable clips, in order. Each other one is named in a warning."""
    done = np.zeros(len(clips))

    def read(index: int) -> Utterance | WorkbenchError:
        def report(fraction: float, _label: str) -> None:
            done[index] = fraction
            progress(float(done.mean()))

        try:
            report(0.0, "")
            return read_utterance(clips[index], Progress(report))
        except WorkbenchError as error:
            return error
        finally:
            done[index] = 1.0

    # Each clip sets this limit too, and overlapping ones would not restore it.
    with threadpool_limits(1), ThreadPoolExecutor(os.cpu_count()) as pool:
        attempts = list(pool.map(read, range(len(clips))))
    utterances = [attempt for attempt in attempts if isinstance(attempt, Utterance)]
    errors = [attempt for attempt in attempts if isinstance(attempt, WorkbenchError)]
    if not utterances:
        raise WorkbenchError(f"no usable clip: {errors[0]}" if errors else "no clips were given")
    for error in errors:
        log.warning("skipped %s", error)
    return utterances

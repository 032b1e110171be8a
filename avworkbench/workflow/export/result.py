"""A finished separation: its samples, and the files made from them."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from avworkbench.engine.core.sliced import Columns, SlicedArray, spans
from avworkbench.engine.methods.protocol import MethodResult
from avworkbench.engine.methods.separation import render_tracks
from avworkbench.errors import WorkbenchError
from avworkbench.media.atomic import replacing
from avworkbench.media.sound_writer import SOUND_FORMATS, SoundFormat, write_sound
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.project.document import MAX_TALKERS, Project
from avworkbench.workflow.stages.recording import Recording
from avworkbench.workflow.storage.spill import spill

log = logging.getLogger(__name__)

BLOCK_SAMPLES = 1 << 16
HEADROOM = 0.999


def sound_format(name: str) -> SoundFormat:
    if name not in SOUND_FORMATS:
        raise WorkbenchError(f"format {name!r} is not one of {', '.join(SOUND_FORMATS)}")
    return SOUND_FORMATS[name]


def track_path(project: Project, folder: Path, suffix: str, number: int) -> Path:
    return folder / f"{project.stem}.speaker{number}{suffix}"


def rest_path(stem: str, folder: Path, suffix: str) -> Path:
    return folder / f"{stem}.rest{suffix}"


def track_paths(project: Project, folder: Path, suffix: str) -> list[Path]:
    """Each talker's file, and then the rest's."""
    talkers = [track_path(project, folder, suffix, n + 1) for n in range(len(project.talkers))]
    return [*talkers, rest_path(project.stem, folder, suffix)]


@dataclass(frozen=True, eq=False)
class Result:
    project: Project
    recording: Recording
    method_result: MethodResult
    span: tuple[int, int] | None = None
    """The samples that it covers. None: all."""

    @property
    def rate(self) -> int:
        return self.recording.rate

    @property
    def method(self) -> str:
        return self.method_result.method

    @property
    def notes(self) -> tuple[str, ...]:
        return self.method_result.notes

    @property
    def limits(self) -> tuple[int, int]:
        return self.span or (0, self.recording.length)

    @property
    def sources(self) -> np.ndarray:
        """float32 `(samples, talkers)`."""
        return np.concatenate(list(self.blocks()))

    @property
    def rest(self) -> np.ndarray:
        """float32 `(samples,)`: the mixture less the sources."""
        return np.concatenate([block[:, -1].copy() for block in self._track_blocks(SILENT)])

    def between(self, start_s: float, stop_s: float) -> "Result":
        start, stop = np.clip(
            np.round(np.array([start_s, stop_s]) * self.rate), 0, self.recording.length
        )
        if not start < stop:
            raise WorkbenchError(f"{start_s:g} s to {stop_s:g} s holds none of the recording")
        return replace(self, span=(int(start), int(stop)))

    def blocks(self, progress: Progress = SILENT) -> Iterator[np.ndarray]:
        return (np.ascontiguousarray(block[:, :-1]) for block in self._track_blocks(progress))

    def _track_blocks(self, progress: Progress) -> Iterator[np.ndarray]:
        first, last = self.limits
        separation, mixture = self.method_result.separation, self.recording.mixture
        for start, stop in spans(last - first, BLOCK_SAMPLES):
            progress(start / (last - first))
            yield render_tracks(
                separation, mixture, first + start, first + stop, self.project.curves
            )

    def save(
        self, folder: str | os.PathLike[str], format: str = "float", progress: Progress = SILENT
    ) -> list[Path]:
        """Write `<stem>.speakerN` for each talker and `<stem>.rest`: all or, on a failure, none.

        Gives the talkers' files only, so that they pair up with references and with `sources`.
        """
        form = sound_format(format)
        targets = track_paths(self.project, Path(folder), form.suffix)
        with replacing(targets, self.project.files()) as drafts:
            tracks, gain = self.rendered(progress.part(0, 0.7, "Writing"), form.can_clip)
            writing = progress.part(0.7, 1, "Writing")
            for index, draft in enumerate(drafts):
                track = Columns(tracks, (index,))
                write_sound(draft, track, self.rate, form, gain, writing.step(index, len(drafts)))
        for number in range(len(self.project.talkers) + 1, MAX_TALKERS + 1):
            if (old := track_path(self.project, Path(folder), form.suffix, number)).exists():
                log.warning("%s: is left from an earlier run, and is no part of this result", old)
        return targets[:-1]

    def rendered(
        self, progress: Progress, can_clip: bool, mix: np.ndarray | None = None
    ) -> tuple[SlicedArray, float]:
        """The talkers and the rest, or their sum with gains `mix`, and a gain against clipping."""
        array = spill(
            block if mix is None else block @ mix[:, None] for block in self._track_blocks(progress)
        )
        blocks = spans(len(array) if can_clip else 0, BLOCK_SAMPLES)
        peak = max((float(np.abs(array[start:stop]).max()) for start, stop in blocks), default=0)
        if peak <= 1:
            return array, 1.0
        log.warning("turned down by %.1f dB so as not to clip", 20 * np.log10(peak / HEADROOM))
        return array, HEADROOM / peak

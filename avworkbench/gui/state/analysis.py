"""Keeps every stage of the pipeline up with the project, in the background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from avworkbench.engine.av.active_speaker.segments import Segment
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.protocol import Adaptation, MethodResult
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.boxes import Keyframe
from avworkbench.engine.vision.lips import Lips
from avworkbench.gui.state.document import Document
from avworkbench.gui.state.jobs import Stage
from avworkbench.progress import Progress
from avworkbench.workflow.display.peaks import Peaks
from avworkbench.workflow.export.result import Result
from avworkbench.workflow.project.document import MAX_TALKERS, Project
from avworkbench.workflow.project.edits import add_faces
from avworkbench.workflow.stages.pipeline import (
    Pipeline,
    inputs_key,
    separation_key,
    sound_key,
    track_key,
)
from avworkbench.workflow.stages.recording import Recording
from avworkbench.workflow.stages.syncing import estimate_offsets, unsynced, with_offsets
from avworkbench.workflow.storage.memo import stamp

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sound:
    recording: Recording
    peaks: Peaks


@dataclass(frozen=True, eq=False)
class Separated:
    talker_keys: tuple[int, ...]
    recording: Recording
    method_result: MethodResult


def _keys(project: Project) -> tuple[int, ...]:
    return tuple(talker.key for talker in project.talkers)


def _clock(project: Project) -> object:
    """Offsets that were found against one sound do not hold against another."""
    return project.audio or [video.path for video in project.videos[:1]]


def _by_key(project: Project, values: Sequence[T]) -> dict[int, T]:
    return dict(zip(_keys(project), values, strict=True))


class Analysis(QObject):
    """The dictionaries in its stages are by talker key."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.pipeline = Pipeline(trains_in_worker=True)
        self.on_talkers_added: Callable[[Project], Project] = lambda project: project
        """Applied once the first video's faces have become talkers."""
        self._document = document
        self.sound: Stage[Sound] = Stage(self, self._update)
        self.faces: Stage[dict[Path, list[Keyframe]]] = Stage(self, self._update)
        self.lips: Stage[dict[int, Lips]] = Stage(self, self._update)
        self.offsets: Stage[dict[Path, float]] = Stage(self, self._update)
        self.activities: Stage[dict[int, Activity]] = Stage(self, self._update)
        self.solo: Stage[dict[int, Sequence[Segment]]] = Stage(self, self._update)
        self.references: Stage[dict[int, SlicedArray]] = Stage(self, self._update)
        self.separated: Stage[Separated] = Stage(self, self._update)
        self.stages: tuple[Stage[Any], ...] = (
            *(self.sound, self.faces, self.lips, self.offsets, self.activities),
            *(self.solo, self.references, self.separated),
        )
        document.opened.connect(self._forget)
        document.changed.connect(self._update)

    @property
    def recording(self) -> Recording | None:
        return self.sound.value.recording if self.sound.value else None

    @property
    def result(self) -> Result | None:
        """The newest separation that fits the talkers. `separated.ready` says if it is current."""
        project, separated = self._document.project, self.separated.value
        if separated and (separated.talker_keys, separated.recording) == (
            _keys(project),
            self.recording,
        ):
            return Result(project, separated.recording, separated.method_result)
        return None

    @property
    def truths(self) -> list[SlicedArray | None]:
        known = self.references.value or {}
        return [
            known.get(talker.key) if talker.reference else None
            for talker in self._document.project.talkers
        ]

    @property
    def adaptation(self) -> Adaptation | None:
        return self.result.method_result.adaptation if self.result else None

    @property
    def is_training(self) -> bool:
        """A network is being trained, and its latest result is on show."""
        return self.separated.job.busy and self.separated.is_early

    @property
    def error(self) -> str | None:
        return next((stage.error for stage in self.stages if stage.error), None)

    @property
    def stopped(self) -> bool:
        return any(stage.stopped for stage in self.stages)

    def stop(self) -> None:
        for stage in self.stages:
            stage.job.cancel()
        self.changed.emit()

    def resume(self) -> None:
        for stage in self.stages:
            if not stage.ready and not stage.job.busy:
                stage.forget_key()
        self._update()

    def _forget(self) -> None:
        self.on_talkers_added = lambda project: project
        for stage in self.stages:
            stage.clear()

    def _update(self) -> None:
        project = self._document.project
        self._want_sound(project)
        self._want_faces(project)
        if self.faces.ready and not all(video.searched for video in project.videos):
            self._document.amend(self._cast)
            return
        self._want_lips(project)
        self._want_offsets(project)
        if self.offsets.ready:
            self._document.amend(partial(self._sync, _clock(project)))
            return
        self._want_references(project)
        self._want_separation(project)
        self.changed.emit()

    def _want_sound(self, project: Project) -> None:
        def read(progress: Progress) -> Sound:
            def play_meanwhile(filling: Recording) -> None:
                self.sound.show_early(Sound(filling, Peaks(filling.mixture)))

            recording = self.pipeline.recording(project, progress, play_meanwhile)
            peaks = Peaks(recording.mixture)
            peaks.read_up_to(recording.length)
            return Sound(recording, peaks)

        self.sound.want(sound_key(project) if project.videos else None, read)
        if not project.videos:
            self.sound.clear()

    def _want_faces(self, project: Project) -> None:
        with_faces = {talker.video for talker in project.talkers if talker.face}
        paths = [
            v.path for at, v in enumerate(project.videos) if not v.searched or at in with_faces
        ]

        def find(progress: Progress) -> dict[Path, list[Keyframe]]:
            steps = (progress.step(index, len(paths)) for index in range(len(paths)))
            return {path: self.pipeline.sightings(path, next(steps)) for path in paths}

        self.faces.want(tuple(map(stamp, paths)) if project.videos else None, find)

    def _cast(self, project: Project) -> Project:
        found = self.faces.value or {}
        for index, video in enumerate(project.videos):
            if not video.searched and video.path in found:
                room = MAX_TALKERS - len(project.talkers)
                project = add_faces(project, index, found[video.path][:room])
                project = project if index else self.on_talkers_added(project)
        return project

    def _want_lips(self, project: Project) -> None:
        def track(progress: Progress) -> dict[int, Lips]:
            return _by_key(project, self.pipeline.all_lips(project, progress))

        offsets_s = tuple(video.offset_s for video in project.videos)
        key = _keys(project), tuple(track_key(project, t) for t in project.talkers), offsets_s
        self.lips.want(key if self.faces.ready else None, track)

    def _want_offsets(self, project: Project) -> None:
        can_run = self.sound.ready and self.lips.ready and unsynced(project)
        self.offsets.want(
            (inputs_key(project), tuple(unsynced(project))) if can_run else None,
            partial(estimate_offsets, project, self.pipeline),
        )

    def _sync(self, clock: object, project: Project) -> Project:
        offsets_s = self.offsets.value or {}
        return with_offsets(project, offsets_s) if _clock(project) == clock else project

    def _want_references(self, project: Project) -> None:
        paths = {talker.key: talker.reference for talker in project.talkers if talker.reference}
        rate = self.recording.rate if self.recording else 0
        self.references.want(
            (rate, tuple((key, stamp(path)) for key, path in paths.items())) if rate else None,
            lambda _: {key: self.pipeline.reference(path, rate) for key, path in paths.items()},
        )

    def _want_separation(self, project: Project) -> None:
        pipeline, keys = self.pipeline, _keys(project)
        seen = self.sound.ready and self.lips.ready and keys and not unsynced(project)
        self.activities.want(
            (keys, inputs_key(project)) if seen else None,
            lambda _: _by_key(project, pipeline.activities(project)),
        )
        corrections = tuple(talker.solo for talker in project.talkers)
        self.solo.want(
            (keys, inputs_key(project), corrections) if self.activities.ready else None,
            lambda progress: _by_key(project, pipeline.solo(project, progress)),
        )

        def separate(progress: Progress) -> Separated:
            separated = partial(Separated, keys, pipeline.recording(project))
            show_early = self.separated.show_early
            return separated(
                pipeline.separate(project, progress, lambda early: show_early(separated(early)))
            )

        # Waiting saves finding the solo stretches twice, but Wiener's first result need not wait.
        is_wiener = project.settings.choice.method == "wiener"
        enrolled = is_wiener and all(talker.speaker for talker in project.talkers)
        can_run = self.activities.ready and (enrolled or self.solo.ready)
        self.separated.want((keys, separation_key(project)) if can_run else None, separate)

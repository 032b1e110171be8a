"""Keeps every stage of the pipeline up with the project, in the background."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from avworkbench.engine.av.active_speaker.segments import Segment
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.protocol import Adaptation, can_learn
from avworkbench.engine.methods.table import AUTO
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.lips import Lips
from avworkbench.gui.state.document import Document
from avworkbench.gui.state.jobs import BackgroundStage, Job
from avworkbench.gui.state.previewing import Previewing
from avworkbench.progress import Progress
from avworkbench.workflow.display.peaks import Peaks
from avworkbench.workflow.export.result import Result
from avworkbench.workflow.project.document import Project
from avworkbench.workflow.stages.pipeline import Pipeline, inputs_key, lessons_key, separation_key
from avworkbench.workflow.stages.preparation import FACES, LIPS, SOUND, STEPS, PreparationStep
from avworkbench.workflow.stages.preview import LONG_S, window_at
from avworkbench.workflow.stages.recording import Recording, given_alignments
from avworkbench.workflow.stages.syncing import unsynced
from avworkbench.workflow.stages.talkers import Faces, add_found_faces
from avworkbench.workflow.stages.unmended import Unmended
from avworkbench.workflow.storage.memo import stamp

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sound:
    recording: Recording
    peaks: Peaks


@dataclass(frozen=True, eq=False)
class Separated:
    talker_keys: tuple[int, ...]
    unmended: Unmended


def _by_key(project: Project, values: Sequence[T]) -> dict[int, T]:
    return dict(zip(project.keys, values, strict=True))


class Analysis(QObject):
    """The dictionaries in its stages are by talker key."""

    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.pipeline = Pipeline(network_in_worker=True)
        self.on_talkers_added: Callable[[Project], Project] = lambda project: project
        """Applied once the first video's faces have become talkers."""
        self._document = document
        self._result: tuple[Unmended, Result] | None = None
        new_stage = partial(BackgroundStage[Any], self, self._update)
        self.sound: BackgroundStage[Sound] = new_stage()
        self.lips: BackgroundStage[dict[int, Lips]] = new_stage()
        self.activities: BackgroundStage[dict[int, Activity]] = new_stage()
        self.solo: BackgroundStage[dict[int, Sequence[Segment]]] = new_stage()
        self.references: BackgroundStage[dict[int, SlicedArray]] = new_stage()
        self.separated: BackgroundStage[Separated] = new_stage()
        self._preview = Previewing(self, document, self.pipeline.network, self._update)
        self._warm_up: Job | None = None
        shown: dict[PreparationStep, BackgroundStage[Any]] = {SOUND: self.sound, LIPS: self.lips}
        self._preparation = {step: shown.get(step) or new_stage() for step in STEPS}
        self.stages: tuple[BackgroundStage[Any], ...] = (
            *self._preparation.values(),
            *(self.activities, self.solo, self.references, self.separated, self._preview.stage),
        )
        document.opened.connect(self._forget)
        document.changed.connect(self._update)

    @property
    def recording(self) -> Recording | None:
        return self.sound.value.recording if self.sound.value else None

    @property
    def result(self) -> Result | None:
        """The newest separation that fits the talkers, under the present mends.

        `separated.ready` says if it is current.
        """
        project, separated = self._document.project, self.separated.value
        preview = self._preview.stage.value
        if preview and preview.unmended:
            separated = Separated(tuple(preview.lips), preview.unmended)
        if not separated or separated.talker_keys != project.keys:
            return None
        unmended = separated.unmended
        if unmended.recording is not self.recording:
            return None
        # Every view asks at every change, and should not pay for the number of mends each time.
        known = self._result
        if not known or known[0] is not unmended or known[1].project is not project:
            mended = self.pipeline.mended(project, unmended)
            known = self._result = unmended, Result(project, unmended.recording, mended)
        return known[1]

    def lips_of(self, key: int) -> Lips | None:
        """Until the whole video is tracked, those of the parts that have been previewed."""
        preview = self._preview.stage.value
        return (self.lips.value or {}).get(key) or (preview.lips.get(key) if preview else None)

    @property
    def busy(self) -> bool:
        return any(stage.job.busy for stage in self.stages)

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
        is_early = self.separated.job.busy and self.separated.is_early
        return bool(is_early and self.adaptation and self.adaptation.is_training)

    @property
    def can_train(self) -> bool:
        lips, solo = self.lips.value or {}, self.solo.value or {}
        return all(
            talker.speaker or (talker.key in solo and can_learn(lips[talker.key], solo[talker.key]))
            for talker in self._document.project.talkers
            if talker.key in lips
        )

    def work_from(self, playhead_s: float) -> None:
        windows = self.pipeline.network.windows
        has_left = window_at(windows.playhead_s) != window_at(playhead_s)
        windows.playhead_s = playhead_s
        if has_left:
            self._want_preview()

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
        self.on_talkers_added, self._result = lambda project: project, None
        self._preview.forget()
        for stage in self.stages:
            stage.clear()

    def _update(self) -> None:
        project = self._document.project
        if not project.videos:
            self.sound.clear()
        if self._preview.add_newcomers():
            return
        for step, stage in self._preparation.items():
            can_run = all(self._preparation[needed].ready for needed in step.needs)
            run = {SOUND: self._read_sound, FACES: self._find_faces}.get(step, step.run)
            stage.want(step.key(project) if can_run else None, partial(run, project, self.pipeline))
            apply = partial(self._apply, step, stage.value)
            if stage.ready and apply(project) != project:
                # The amendment's signal brings us back here.
                self._document.amend(apply)
                return
        self._want_references(project)
        self._want_separation(project)
        self._start_network(project)
        self._want_preview()
        self.changed.emit()

    def _read_sound(self, project: Project, pipeline: Pipeline, progress: Progress) -> Sound:
        def play_meanwhile(filling: Recording) -> None:
            self.sound.show_early(Sound(filling, Peaks(filling.mixture)))

        recording = pipeline.recording(project, progress, play_meanwhile)
        peaks = Peaks(recording.mixture)
        peaks.read_up_to(recording.length)
        return Sound(recording, peaks)

    def _find_faces(self, project: Project, pipeline: Pipeline, progress: Progress) -> Faces:
        return FACES.run(project, pipeline, self._preview.giving_way(progress))

    def _apply(self, step: PreparationStep, found: Any, project: Project) -> Project:
        if step is not FACES:
            return step.apply(project, found)
        added = add_found_faces(project, found, within_limit=True, offered=self._preview.offered)
        is_first = added.videos[:1] != project.videos[:1]
        return self.on_talkers_added(added) if is_first else added

    def _start_network(self, project: Project) -> None:
        is_wanted = project.settings.choice.method in (AUTO, "neural")
        if self.recording and is_wanted and not self._warm_up:
            self._warm_up, network = Job(self), self.pipeline.network
            # A preview needs no voices, and should not wait for them.
            enrols = self.recording.duration_s <= LONG_S
            self._warm_up.submit(lambda _: network.warm_up(enrols), lambda _: None, log.debug)

    def _want_preview(self) -> None:
        has_ended = any(stage.error or stage.stopped for stage in self._preparation.values())
        is_needed = not (has_ended or self.separated.value or self.separated.error)
        self._preview.want(self.recording if is_needed else None)

    def _want_references(self, project: Project) -> None:
        paths = {talker.key: talker.reference for talker in project.talkers if talker.reference}
        rate = self.recording.rate if self.recording else 0
        self.references.want(
            (rate, tuple((key, stamp(path)) for key, path in paths.items())) if rate else None,
            lambda _: {key: self.pipeline.reference(path, rate) for key, path in paths.items()},
        )

    def _want_separation(self, project: Project) -> None:
        pipeline, keys = self.pipeline, project.keys
        seen = self.sound.ready and self.lips.ready and keys and not unsynced(project)
        seen = seen and None not in given_alignments(project)
        self.activities.want(
            (keys, inputs_key(project)) if seen else None,
            lambda _: _by_key(project, pipeline.activities(project)),
        )
        corrections = tuple(talker.solo for talker in project.talkers), lessons_key(project)
        self.solo.want(
            (keys, inputs_key(project), corrections) if self.activities.ready else None,
            lambda progress: _by_key(project, pipeline.solo(project, progress)),
        )

        def separate(progress: Progress) -> Separated:
            separated = partial(Separated, keys)
            show_early = self.separated.show_early
            return separated(
                pipeline.unmended(project, progress, lambda early: show_early(separated(early)))
            )

        # Waiting saves finding the activity and the solo segments twice, where they are needed.
        choice, recording = project.settings.choice, self.recording
        is_mono = bool(recording and recording.microphones.shape[1] == 1)
        is_neural = choice.method == "neural" or (choice.method == AUTO and is_mono)
        enrolled = all(talker.speaker for talker in project.talkers)
        needs_solo = not enrolled and (not is_neural or any(choice.steps))
        can_run = seen and (self.solo.ready if needs_solo else is_neural or self.activities.ready)
        self.separated.want((keys, separation_key(project)) if can_run else None, separate)

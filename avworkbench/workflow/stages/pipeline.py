"""The stages from files to a separation. Preview, export and the command line all use them.

Each stage remembers its results under a key of all that they depend on, so an edit recomputes its
own stage and the later ones only.
"""

from collections.abc import Callable, Hashable
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import numpy as np

from avworkbench.engine.av.active_speaker.segments import Solo, cut_utterances
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.protocol import MethodResult, SeparationInput
from avworkbench.engine.methods.separation import Separation, Waveforms
from avworkbench.engine.methods.table import run_method
from avworkbench.engine.vision.activity import Activity, lip_activity
from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.project.document import MAX_TALKERS, Project, Talker
from avworkbench.workflow.stages.face_cache import cached_faces
from avworkbench.workflow.stages.network import NetworkStage
from avworkbench.workflow.stages.parallel import parallel_map
from avworkbench.workflow.stages.recording import (
    Recording,
    read_first_channel,
    read_recording,
    sound_files,
)
from avworkbench.workflow.stages.tracking import follow_mouth, follow_mouths
from avworkbench.workflow.storage.memo import Memo, stamp
from avworkbench.workflow.storage.speaker import SpeakerModel
from avworkbench.workflow.storage.spill import spill


def sound_key(project: Project) -> Hashable:
    files = project.audio or tuple(video.path for video in project.videos)
    return tuple(map(stamp, files)), project.sound_track


def track_key(project: Project, talker: Talker) -> Hashable:
    return stamp(project.videos[talker.video].path), talker.face, talker.keyframes


def activity_key(project: Project, talker: Talker) -> Hashable:
    offset_s = project.videos[talker.video].offset_s
    return sound_key(project), track_key(project, talker), offset_s, talker.thresholds


def inputs_key(project: Project) -> Hashable:
    return tuple(activity_key(project, talker) for talker in project.talkers)


def separation_key(project: Project) -> Hashable:
    material = tuple((t.speaker and stamp(t.speaker), t.solo) for t in project.talkers)
    return inputs_key(project), material, project.settings.choice


class Pipeline:
    """Safe to call from several threads."""

    def __init__(self, trains_in_worker: bool = False) -> None:
        self.network = NetworkStage(trains_in_worker)
        self.unsaved_speakers: dict[int, SpeakerModel] = {}
        """The models of talkers who have no model file, by talker key."""
        self._recordings: Memo[Recording] = Memo(2)
        self._faces: Memo[tuple[Lips, ...]] = Memo(MAX_TALKERS)
        self._tracks: Memo[Lips] = Memo(3 * MAX_TALKERS)
        self._activities: Memo[Activity] = Memo(3 * MAX_TALKERS)
        self._solo: Memo[Solo] = Memo(4)
        self._speakers: Memo[SpeakerModel] = Memo(MAX_TALKERS)
        self._references: Memo[SlicedArray] = Memo(MAX_TALKERS)
        self._results: Memo[MethodResult] = Memo(6)

    def recording(
        self,
        project: Project,
        progress: Progress = SILENT,
        on_start: Callable[[Recording], None] = lambda recording: None,
    ) -> Recording:
        reading = progress.part(0, 1, "Reading the sound")
        return self._recordings.get(
            sound_key(project),
            lambda: read_recording(sound_files(project), project.sound_track, reading, on_start),
        )

    def faces(self, video: Path, progress: Progress = SILENT) -> tuple[Lips, ...]:
        finding = progress.part(0, 1, "Finding faces")
        return self._faces.get(stamp(video), lambda: cached_faces(video, finding))

    def lips(self, project: Project, talker: Talker, progress: Progress = SILENT) -> Lips:
        """On the recording's timeline."""
        video = project.videos[talker.video]

        def track() -> Lips:
            found, keyframes = None, talker.keyframes
            if talker.face:
                found = face_at(self.faces(video.path, progress), talker.face)
                if found is None:
                    keyframes = tuple(sorted((talker.face, *keyframes), key=lambda k: k.time_s))
            if found is not None and not keyframes:
                return found
            return follow_mouth(video.path, keyframes, found, progress.part(0, 1, "Tracking"))

        return self._tracks.get(track_key(project, talker), track).delayed(video.offset_s)

    def all_lips(self, project: Project, progress: Progress = SILENT) -> tuple[Lips, ...]:
        lips = []
        for index, talker in enumerate(project.talkers):
            step = progress.step(index, len(project.talkers))
            self._follow_drawn(project, talker.video, step)
            lips.append(self.lips(project, talker, step))
        return tuple(lips)

    def _follow_drawn(self, project: Project, video: int, progress: Progress) -> None:
        """Mouths that only the user's boxes place share one pass over their video."""
        drawn = {
            key: talker.keyframes
            for talker in project.talkers
            if talker.video == video and not talker.face
            if self._tracks.peek(key := track_key(project, talker)) is None
        }
        if drawn:
            path, tracking = project.videos[video].path, progress.part(0, 1, "Tracking")
            tracks = follow_mouths(path, list(drawn.values()), tracking)
            for key, lips in zip(drawn, tracks, strict=True):
                self._tracks.put(key, lips)

    def activities(self, project: Project) -> tuple[Activity, ...]:
        def find(talker: Talker) -> Activity:
            duration_s = self.recording(project).duration_s
            return lip_activity(self.lips(project, talker), duration_s, talker.thresholds)

        return tuple(
            self._activities.get(activity_key(project, talker), partial(find, talker))
            for talker in project.talkers
        )

    def solo(self, project: Project, progress: Progress = SILENT) -> Solo:
        """Each talker's solo segments: as the user has corrected them, or else as found."""

        def find() -> Solo:
            from avworkbench.engine.av.active_speaker.solo import find_solo

            recording = self.recording(project)
            lips = self.all_lips(project)
            finding = progress.part(0, 1, "Finding solo speech")
            return find_solo(recording.mixture, recording.rate, lips, finding)

        return tuple(
            self._solo.get(inputs_key(project), find)[index] if talker.solo is None else talker.solo
            for index, talker in enumerate(project.talkers)
        )

    def solo_utterances(self, project: Project, talker: Talker) -> list[Utterance]:
        recording, solo = self.recording(project), self.solo(project)[project.talkers.index(talker)]
        return cut_utterances(recording.mixture, recording.rate, self.lips(project, talker), solo)

    def speaker(self, talker: Talker) -> SpeakerModel | None:
        if talker.speaker is None:
            return self.unsaved_speakers.get(talker.key)
        return self._speakers.get(stamp(talker.speaker), partial(SpeakerModel.load, talker.speaker))

    def reference(self, path: Path, rate: int) -> SlicedArray:
        return self._references.get((stamp(path), rate), lambda: read_first_channel(path, rate))

    def inputs(self, project: Project, progress: Progress = SILENT) -> SeparationInput:
        speakers = tuple(map(self.speaker, project.talkers))
        recording = self.recording(project, progress.part(0, 0.2))
        return SeparationInput(
            microphones=recording.microphones,
            dropped_channels=recording.dropped_channels,
            rate=recording.rate,
            names=tuple(talker.name for talker in project.talkers),
            lips=self.all_lips(project, progress.part(0.2, 1)),
            speakers=speakers,
            activities=partial(self.activities, project),
            solo=partial(self.solo, project),
            keep=spill,
            map_blocks=parallel_map,
            network=self.network.separate,
        )

    def separate(
        self,
        project: Project,
        progress: Progress = SILENT,
        preview: Callable[[MethodResult], None] | None = None,
    ) -> MethodResult:
        def separate() -> MethodResult:
            inputs = replace(self.inputs(project, progress.part(0, 0.1)), preview=preview)
            separating = progress.part(0.1, 0.98, "Separating")
            method_result = run_method(inputs, project.settings.choice, separating)
            on_rest = _notes_on_rest(method_result.separation, progress.part(0.98, 1, "Separating"))
            notes = self.recording(project).notes + method_result.notes + on_rest
            return replace(method_result, notes=notes)

        return self._results.get(separation_key(project), separate)


def _notes_on_rest(separation: Separation, progress: Progress) -> tuple[str, ...]:
    from avworkbench.engine.av.unassigned_speech import speech_notes, unassigned_speech

    # Wiener gains add up to one, so only finished sources can leave speech out.
    if not isinstance(separation, Waveforms):
        return ()
    return speech_notes(
        unassigned_speech(separation.rest, separation.mixture, separation.rate, progress)
    )


def surest_sighting(face: Lips) -> Keyframe:
    at = int(face.confidence.argmax())
    return Keyframe(float(face.times_s[at]), Box(*face.boxes[at].tolist()))


def face_at(faces: tuple[Lips, ...], sighting: Keyframe) -> Lips | None:
    """The face whose mouth lies within half a box of the sighting."""
    if sighting.box is None:
        return None
    wanted = np.array(astuple(sighting.box))

    def distance(lips: Lips) -> float:
        frame = lips.frame_at(sighting.time_s)
        shift = lips.boxes[frame] - wanted
        return float(np.hypot(*(shift[:2] + shift[2:] / 2))) if lips.seen[frame] else np.inf

    nearest = min(faces, key=distance, default=None)
    return nearest if nearest is not None and distance(nearest) < wanted[2] / 2 else None

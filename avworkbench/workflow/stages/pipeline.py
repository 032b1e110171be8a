"""The stages from files to a separation. Preview, export and the command line all use them.

Each stage remembers its results under a key of all that they depend on, so an edit recomputes its
own stage and the later ones only.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

import numpy as np

from avworkbench.engine.av.active_speaker.segments import Solo, cut_utterances
from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.mends.mend import corrected_solo
from avworkbench.engine.methods.protocol import MethodResult, SeparationInput
from avworkbench.engine.methods.table import METHODS, pick_method, run_method
from avworkbench.engine.vision.activity import Activity, lip_activity
from avworkbench.engine.vision.boxes import SAME_MOUTH_WIDTHS, Box, Keyframe, widths_apart
from avworkbench.engine.vision.lips import Lips
from avworkbench.media.video import open_picture
from avworkbench.progress import SILENT, Progress
from avworkbench.workflow.project.document import MAX_TALKERS, Appearance, Project, Talker
from avworkbench.workflow.stages.corrections import Correction, correct_mouth
from avworkbench.workflow.stages.face_cache import cached_faces
from avworkbench.workflow.stages.joined_lips import absent_lips, join_lips
from avworkbench.workflow.stages.network import NetworkStage
from avworkbench.workflow.stages.parallel import parallel_map
from avworkbench.workflow.stages.recording import (
    Recording,
    given_alignments,
    read_first_channel,
    read_recording,
    sound_files,
    with_alignments,
)
from avworkbench.workflow.stages.speaker_order import in_order, speaker_order
from avworkbench.workflow.stages.tracking import follow_mouths
from avworkbench.workflow.stages.unmended import Unmended, assessed, stand_in_names
from avworkbench.workflow.storage.memo import Memo, stamp
from avworkbench.workflow.storage.speaker import SpeakerModel
from avworkbench.workflow.storage.spill import spill

QUICK_TO_ASSESS_S = 60


def sound_key(project: Project) -> Hashable:
    files = project.audio or tuple(video.path for video in project.videos)
    return tuple(map(stamp, files)), project.sound_track, given_alignments(project)


def track_key(project: Project, talker: Talker) -> Hashable:
    return stamp(project.videos[talker.video].path), talker.appearance


def activity_key(project: Project, talker: Talker) -> Hashable:
    alignment = project.videos[talker.video].alignment
    return sound_key(project), track_key(project, talker), alignment, talker.thresholds


def inputs_key(project: Project) -> Hashable:
    return tuple(activity_key(project, talker) for talker in project.talkers)


def separation_key(project: Project) -> Hashable:
    material = tuple((t.speaker and stamp(t.speaker), t.solo) for t in project.talkers)
    return inputs_key(project), material, lessons_key(project), project.settings.choice


def lessons_key(project: Project) -> Hashable:
    """Of the mends that correct the solo speech. No other mend makes a method run again."""
    lessons = tuple(mend for mend in project.mends if mend.teaches)
    return lessons and (project.keys, lessons)


class Pipeline:
    """Safe to call from several threads."""

    def __init__(self, network_in_worker: bool = False) -> None:
        self.network = NetworkStage(network_in_worker)
        self.unsaved_speakers: dict[int, SpeakerModel] = {}
        """The models of talkers who have no model file, by talker key."""
        self._recordings: Memo[Recording] = Memo(4)
        self._faces: Memo[tuple[Lips, ...]] = Memo(MAX_TALKERS)
        self._tracks: Memo[Lips] = Memo(3 * MAX_TALKERS)
        self._first_boxes: Memo[Lips] = Memo(2 * MAX_TALKERS)
        self._corrections: Memo[Correction] = Memo(500)
        self._speaker_orders: Memo[list[int]] = Memo(4)
        self._activities: Memo[Activity] = Memo(3 * MAX_TALKERS)
        self._solo: Memo[Solo] = Memo(4)
        self._speakers: Memo[SpeakerModel] = Memo(MAX_TALKERS)
        self._references: Memo[SlicedArray] = Memo(MAX_TALKERS)
        self._results: Memo[Unmended] = Memo(6)
        self._mended: Memo[MethodResult] = Memo(6)

    def recording(
        self,
        project: Project,
        progress: Progress = SILENT,
        on_start: Callable[[Recording], None] = lambda recording: None,
    ) -> Recording:
        def read() -> Recording:
            files, reading = sound_files(project), progress.part(0, 1, "Reading the sound")
            given, track = given_alignments(project), project.sound_track
            recording = read_recording(files, track, reading, on_start, given, not project.audio)
            # Writing what was found into the project must not read the sound again.
            self._recordings.put(
                sound_key(with_alignments(project, recording.alignments)), recording
            )
            return recording

        return self._recordings.get(sound_key(project), read)

    def faces(self, video: Path, progress: Progress = SILENT) -> tuple[Lips, ...]:
        finding = progress.part(0, 1, "Finding faces")
        return self._faces.get(stamp(video), lambda: cached_faces(video, finding))

    def lips(self, project: Project, talker: Talker, progress: Progress = SILENT) -> Lips:
        """On the recording's timeline."""
        video = project.videos[talker.video]
        lips = self._lips(video.path, talker.appearance, progress)
        return replace(lips, times_s=video.alignment.to_recording(lips.times_s))

    def _lips(self, video: Path, appearance: Appearance, progress: Progress) -> Lips:
        def track() -> Lips:
            if not appearance.sightings():
                return absent_lips(open_picture(video))
            found, keyframes, tracking = None, appearance.keyframes, progress.part(0, 1, "Tracking")
            others = [self._lips(video, each, progress) for each in appearance.joined]
            if face := appearance.face:
                found = face_at(self.faces(video, progress), face)
                if found is None:
                    keyframes = tuple(sorted((face, *keyframes), key=lambda key: key.time_s))
            if not (found or others):
                first = _up_to_first_box(keyframes)
                found, keyframes = self._drawn(video, [first], tracking)[0], keyframes[len(first) :]
            faces = [found, *others] if found else others
            # Marks of absence alone need no tracking.
            if any(key.box for key in keyframes):
                before = found or self._lips(video, Appearance(joined=appearance.joined), progress)
                faces = [
                    correct_mouth(video, keyframes, before, tracking, self._corrections),
                    *others,
                ]
            elif keyframes:
                return join_lips(faces, appearance)
            is_plain = len(faces) == 1 and appearance.start_s is None
            return faces[0] if is_plain else join_lips(faces, appearance)

        return self._tracks.get((stamp(video), appearance), track)

    def all_lips(self, project: Project, progress: Progress = SILENT) -> tuple[Lips, ...]:
        for index, video in enumerate(project.videos):
            drawn = [
                _up_to_first_box(talker.keyframes)
                for talker in project.talkers
                if talker.video == index and talker.keyframes and not (talker.face or talker.joined)
            ]
            self._drawn(video.path, drawn, progress.part(0, 0.5 * bool(drawn), "Tracking"))
        return tuple(
            self.lips(project, talker, progress.part(0.5, 1)) for talker in project.talkers
        )

    def _drawn(
        self, video: Path, mouths: Sequence[tuple[Keyframe, ...]], progress: Progress
    ) -> list[Lips]:
        """Mouths that only the user's boxes place share one pass over their video."""
        known = {keys: self._first_boxes.peek((stamp(video), keys)) for keys in mouths}
        if new := [keys for keys, lips in known.items() if lips is None]:
            for keys, lips in zip(new, follow_mouths(video, new, progress), strict=True):
                self._first_boxes.put((stamp(video), keys), lips)
                known[keys] = lips
        return list(filter(None, map(known.get, mouths)))

    def activities(self, project: Project) -> tuple[Activity, ...]:
        def find(talker: Talker) -> Activity:
            duration_s = self.recording(project).duration_s
            return lip_activity(self.lips(project, talker), duration_s, talker.thresholds)

        return tuple(
            self._activities.get(activity_key(project, talker), partial(find, talker))
            for talker in project.talkers
        )

    def solo(self, project: Project, progress: Progress = SILENT) -> Solo:
        """Each talker's solo segments: as found, with the user's corrections."""

        def find() -> Solo:
            from avworkbench.engine.av.active_speaker.solo import find_solo

            recording = self.recording(project)
            lips = self.all_lips(project)
            finding = progress.part(0, 1, "Finding solo speech")
            return find_solo(recording.mixture, recording.rate, lips, finding)

        solo = tuple(
            self._solo.get(inputs_key(project), find)[index] if talker.solo is None else talker.solo
            for index, talker in enumerate(project.talkers)
        )
        return corrected_solo(solo, project.keys, project.usable_mends)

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
            marked=corrected_solo(
                [talker.solo or () for talker in project.talkers],
                project.keys,
                project.usable_mends,
            ),
        )

    def separate(
        self,
        project: Project,
        progress: Progress = SILENT,
        preview: Callable[[MethodResult], None] | None = None,
    ) -> MethodResult:
        """With the project's mends on it."""
        on_early = (lambda early: preview(self.mended(project, early))) if preview else None
        return self.mended(project, self.unmended(project, progress, on_early))

    def unmended(
        self,
        project: Project,
        progress: Progress = SILENT,
        preview: Callable[[Unmended], None] | None = None,
    ) -> Unmended:
        recording = self.recording(project, progress.part(0, 0.02))

        def separate() -> Unmended:
            inputs = self.inputs(project, progress.part(0.02, 0.1))
            inputs = replace(
                inputs,
                names=stand_in_names(len(project.talkers)),
                preview=(lambda early: preview(Unmended(early, recording))) if preview else None,
            )
            choice = project.settings.choice
            inputs, moved = self._with_models_in_order(project, inputs, progress.part(0.1, 0.1))
            result = run_method(inputs, choice, progress.part(0.1, 0.92, "Separating"))
            result = replace(result, notes=recording.notes + moved + result.notes)
            if preview and recording.duration_s > QUICK_TO_ASSESS_S:
                preview(Unmended(result, recording))
            return assessed(
                result, recording, inputs, progress.part(0.92, 1, "Checking the result")
            )

        # A recording that has been read again is a new one to whoever holds the result.
        return self._results.get((recording, separation_key(project)), separate)

    def _with_models_in_order(
        self, project: Project, inputs: SeparationInput, progress: Progress
    ) -> tuple[SeparationInput, tuple[str, ...]]:
        method = METHODS.get(pick_method(project.settings.choice, inputs))
        if not (method and method.uses_models):
            return inputs, ()
        key = inputs_key(project), tuple(s.fingerprint if s else "" for s in inputs.speakers)
        find = partial(speaker_order, inputs, self.network, progress.part(0, 1, "Separating"))
        return in_order(inputs, self._speaker_orders.get(key, find))

    def mended(self, project: Project, unmended: Unmended) -> MethodResult:
        """It is quick, and takes a result of any method that has the project's talkers."""
        key = unmended, project.mends, project.keys, unmended.notes(project)
        return self._mended.get(key, partial(unmended.mended, project))


def _up_to_first_box(keyframes: tuple[Keyframe, ...]) -> tuple[Keyframe, ...]:
    return keyframes[: 1 + next((at for at, key in enumerate(keyframes) if key.box), 0)]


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
        return float(widths_apart(wanted, lips.boxes[frame])) if lips.seen[frame] else np.inf

    nearest = min(faces, key=distance, default=None)
    return nearest if nearest is not None and distance(nearest) < SAME_MOUTH_WIDTHS else None

"""The sound around the playhead, separated before a long video's faces have all been found.

It goes by the lips alone, in the network's own windows. The full separation replaces it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import ceil, inf
from pathlib import Path

import numpy as np

from avworkbench.engine.av.active_speaker.segments import Segment, merged
from avworkbench.engine.methods.neural.enrolment import USUAL_LAG_S
from avworkbench.engine.methods.neural.inference import OVERLAP_S, STRIDE_S, Separating
from avworkbench.engine.methods.neural.model import EMBEDDING_WIDTH
from avworkbench.engine.methods.neural.recording import WINDOW_S, AudioVisual
from avworkbench.engine.methods.protocol import Adaptation, MethodResult
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.engine.methods.table import AUTO
from avworkbench.engine.vision.boxes import Keyframe
from avworkbench.engine.vision.lips import Lips
from avworkbench.media.video import open_picture
from avworkbench.progress import Progress
from avworkbench.workflow.project.document import Appearance, Project
from avworkbench.workflow.stages.joined_lips import absent_lips
from avworkbench.workflow.stages.network import NetworkStage
from avworkbench.workflow.stages.pipeline import face_at, surest_sighting
from avworkbench.workflow.stages.recording import Recording
from avworkbench.workflow.stages.tracking import FaceTracks
from avworkbench.workflow.stages.unmended import Unmended
from avworkbench.workflow.stages.windows import AHEAD_WINDOWS, Block, OverlapAdded, kept_block
from avworkbench.workflow.storage.spill import SpilledArray

LEAST_SLOTS = 2
LONG_S = 45
"""A shorter video is tracked in about the time that the network takes to start."""


@dataclass(frozen=True, eq=False)
class Preview:
    newcomers: tuple[Keyframe, ...] = ()
    """Faces that should become talkers. Until they are, nothing is separated."""
    lips: dict[int, Lips] = field(default_factory=dict)
    """By talker key, in the project's order."""
    unmended: Unmended | None = None


def can_preview(project: Project, recording: Recording) -> bool:
    """Only one video with its own sound, and only while every talker is one found face."""
    return (
        recording.duration_s > LONG_S
        and project.settings.choice.method in (AUTO, "neural")
        and len(project.videos) == 1
        and not project.audio
        and all(t.face and t.appearance == Appearance(t.face) for t in project.talkers)
    )


def window_at(time_s: float) -> int:
    """The window that has faded in by then."""
    return max(int((time_s - OVERLAP_S) // STRIDE_S), 0)


def _span_s(window: int) -> tuple[float, float]:
    return window * STRIDE_S + OVERLAP_S if window else -inf, window * STRIDE_S + WINDOW_S


class Previewer:
    """Remembers what it has tracked and separated of one video. One thread uses it at a time."""

    def __init__(self, video: Path, network: NetworkStage) -> None:
        self._tracks, self._network = FaceTracks(video), network
        self._store = SpilledArray((0,), np.float32)
        self._blocks: dict[int, Block] = {}
        self._made_for: object = None

    def around(
        self,
        project: Project,
        recording: Recording,
        window: int,
        offered: Sequence[Keyframe],
        on_early: Callable[[Preview], None],
        progress: Progress,
    ) -> Preview:
        """That window and the next. A face that has been `offered` is no newcomer again."""
        progress, video = progress.part(0, 1, "Separating at the playhead"), project.videos[0]
        sightings = [talker.face for talker in project.talkers if talker.face]
        if (made_for := (sightings, video.offset_s)) != self._made_for:
            self._made_for, self._blocks = made_for, {}
            self._store = SpilledArray((len(sightings),), np.float32)
        for sighting in sightings:
            self._track(window_at(sighting.time_s), progress)
        preview, last = Preview(), window_at(recording.duration_s - 1e-3)
        for index in range(min(window, last), min(window + AHEAD_WINDOWS, last + 1)):
            self._track(index, progress)
            faces = self._tracks.talkers()
            known = {face_at(faces, key) for key in (*sightings, *offered)}
            newcomers = tuple(surest_sighting(face) for face in faces if face not in known)
            if newcomers and not video.searched:
                return Preview(newcomers)
            if sightings:
                absent = absent_lips(open_picture(video.path))
                lips = [(face_at(faces, s) or absent).delayed(video.offset_s) for s in sightings]
                by_key = dict(zip(project.keys, lips, strict=True))
                if not self._blocks:
                    # The boxes need not wait for the network to start.
                    on_early(Preview((), by_key))
                if index not in self._blocks:
                    recording.wait_for(_span_s(index)[1] + OVERLAP_S, progress)
                    rows = self._separate(recording, lips, absent, index)
                    self._blocks[index] = kept_block(self._store, rows, None)
                on_early(preview := Preview((), by_key, self._result(recording, len(lips))))
        return preview

    def _track(self, window: int, progress: Progress) -> None:
        # Tracking the whole video tells of any damage.
        self._tracks.add(_span_s(window), progress, lambda warning: None)

    def _separate(
        self, recording: Recording, lips: Sequence[Lips], absent: Lips, window: int
    ) -> np.ndarray:
        # An idle slot changes little, and spares compiling again for a second talker.
        slots = [each.delayed(USUAL_LAG_S) for each in lips] + [absent] * (LEAST_SLOTS - len(lips))
        no_voices = np.zeros((len(slots), EMBEDDING_WIDTH), np.float32)
        with self._network.starting_model() as model:
            inputs = AudioVisual(recording.mixture, recording.rate, slots)
            return Separating(inputs, model, no_voices).block(window)[:, : len(lips)]

    def _result(self, recording: Recording, talkers: int) -> Unmended:
        blocks = tuple(map(self._blocks.get, range(ceil(recording.duration_s / STRIDE_S))))
        sources = OverlapAdded(blocks, STRIDE_S * recording.rate, (recording.length, talkers))
        due = (_span_s(at) for at, block in enumerate(blocks) if block is None)
        unfinished = merged(Segment(max(start_s, 0), stop_s) for start_s, stop_s in due)
        adaptation = Adaptation(sources, (0,), np.zeros((0, 2)), False, unfinished=unfinished)
        separation = Waveforms(recording.mixture, sources, recording.rate)
        return Unmended(MethodResult("neural", separation, adaptation=adaptation), recording)

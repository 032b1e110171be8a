"""Lining each video up with the sound, unless the user has."""

import logging
from collections.abc import Mapping
from pathlib import Path

from avworkbench.media.container import probe
from avworkbench.progress import Progress
from avworkbench.workflow.project.document import MAX_OFFSET_S, Project
from avworkbench.workflow.stages.pipeline import Pipeline
from avworkbench.workflow.stages.recording import read_recording, sound_files

log = logging.getLogger(__name__)

OWN_SOUND_REACH_S = 1.0
OTHER_SOUND_SLACK_S = 5.0
SAME_LENGTH_S = 0.2
"""Files whose lengths agree this closely were cut together."""


def unsynced(project: Project) -> list[int]:
    """The videos that have talkers, but no offset yet."""
    with_talkers = sorted({talker.video for talker in project.talkers})
    return [index for index in with_talkers if not project.videos[index].synced]


def estimate_offsets(project: Project, pipeline: Pipeline, progress: Progress) -> dict[Path, float]:
    """For each unsynced video. Without clear evidence, its offset stays as it is."""
    offsets_s, indices = {}, unsynced(project)
    for done, index in enumerate(indices):
        video, step = project.videos[index], progress.step(done, len(indices))
        found_s = _estimate(project, pipeline, index, step.part(0, 1, "Checking the sync"))
        offsets_s[video.path] = video.offset_s if found_s is None else found_s
        if found_s:
            log.warning(
                "%s: its picture is shown %.3f s %s, to line up with the sound",
                *(video.path.name, abs(found_s), "later" if found_s > 0 else "earlier"),
            )
    return offsets_s


def with_offsets(project: Project, offsets_s: Mapping[Path, float]) -> Project:
    for index in unsynced(project):
        if (offset_s := offsets_s.get(project.videos[index].path)) is not None:
            project = project.with_video(index, offset_s=offset_s, synced=True)
    return project


def _estimate(project: Project, pipeline: Pipeline, index: int, progress: Progress) -> float | None:
    from avworkbench.engine.av.sync.by_lips import offset_by_lips
    from avworkbench.engine.av.sync.by_sound import offset_by_sound

    video, recording = project.videos[index], pipeline.recording(project)
    sound = recording.mixture, recording.rate
    is_source = video.path in sound_files(project)
    if not is_source and probe(video.path).sound_tracks:
        own = read_recording([video.path], 0, progress.part(0, 0.3))
        found_s = offset_by_sound(*sound, own.mixture, own.rate, progress.part(0.3, 0.6))
        if found_s is not None and abs(found_s) <= MAX_OFFSET_S:
            return found_s
    talkers = [talker for talker in project.talkers if talker.video == index]
    lips = [pipeline.lips(project, talker, progress).delayed(-video.offset_s) for talker in talkers]
    unshared_s = abs(recording.duration_s - lips[0].times_s[-1])
    reach_s = (
        OWN_SOUND_REACH_S if is_source else min(unshared_s + OTHER_SOUND_SLACK_S, MAX_OFFSET_S)
    )
    found_s = offset_by_lips(*sound, lips, reach_s, progress.part(0.6, 1))
    if found_s is None and not is_source and unshared_s > SAME_LENGTH_S:
        log.warning(
            "%s: could not be lined up with the sound, so both are taken to start together; "
            "if they do not, give the offset (--offset)",
            video.path.name,
        )
    return found_s

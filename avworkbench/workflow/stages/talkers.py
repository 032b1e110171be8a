"""Deciding who the talkers are, from the boxes that were drawn and the faces that were found."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.lips import Lips
from avworkbench.errors import WorkbenchError
from avworkbench.media.video import open_picture
from avworkbench.workflow.project.document import MAX_TALKERS, Project, Talker
from avworkbench.workflow.project.edits import add_faces, add_talker, merge_talkers, remove_talker
from avworkbench.workflow.stages.clips import warn_of_absence
from avworkbench.workflow.stages.pipeline import Pipeline, face_at, surest_sighting

log = logging.getLogger(__name__)

Faces = Mapping[Path, tuple[Lips, ...]]
"""The faces in each video, from left to right."""

MIN_BOX_PIXELS = 4
NOTABLE_ABSENCE_S = 1.0


def add_boxes(project: Project, boxes: Sequence[Box]) -> Project:
    """A talker for each box: all in the one video, or one in each."""
    if len(project.videos) == 1:
        placed = [(0, box) for box in sorted(boxes, key=lambda box: box.x + box.width / 2)]
    elif len(boxes) == len(project.videos):
        placed = list(enumerate(boxes))
    else:
        raise WorkbenchError(
            f"there are {len(project.videos)} videos and {len(boxes)} boxes; give one box a video"
        )
    for video, box in placed:
        _check_box(box, project.videos[video].path)
        project = add_talker(project, video, keyframe=Keyframe(0.0, box))
        project = project.with_video(video, searched=True)
    return project


def add_found_faces(
    project: Project, found: Faces, within_limit: bool = False, offered: Sequence[Keyframe] = ()
) -> Project:
    """A talker for each face in each video that has not been searched, unless it has one.

    More faces than a project can hold are an error, unless they are left out `within_limit`. A face
    that was `offered` by a preview and has no talker has been removed by the user, and stays out.
    """
    for index, video in enumerate(project.videos):
        if not video.searched and video.path in found:
            faces = found[video.path]
            project = _settled(project, index, faces)
            placed = [talker for talker in project.talkers if talker.video == index]
            keys = (key for talker in placed for key in talker.appearance.sightings())
            taken = {face_at(faces, key) for key in (*keys, *offered)}
            free = [surest_sighting(face) for face in faces if face not in taken]
            room = MAX_TALKERS - len(project.talkers) if within_limit else None
            project = add_faces(project, index, free[:room])
    return project


def add_previewed_faces(project: Project, sightings: Sequence[Keyframe]) -> Project:
    """Talkers for the first video, which stays unsearched."""
    for sighting in sightings[: MAX_TALKERS - len(project.talkers)]:
        project = add_talker(project, 0, face=sighting)
    return project


def _settled(project: Project, video: int, faces: tuple[Lips, ...]) -> Project:
    """A preview's talkers, now that the whole video is known: two may be one, or one a bystander.

    A talker whom the user has worked on always stays.
    """
    owners: dict[Lips, Talker] = {}
    for talker in project.talkers:
        if talker.video != video or talker.face is None:
            continue
        face = face_at(faces, talker.face)
        if not face:
            is_mended = any(talker.key in (mend.source, mend.target) for mend in project.mends)
            if _is_as_found(talker) and not is_mended:
                project = remove_talker(project, talker.key)
        elif owners.setdefault(face, talker) is not talker:
            owners[face], other = sorted((owners[face], talker), key=_is_as_found)
            if _is_as_found(other):
                project = merge_talkers(project, owners[face].key, other.key)
    return project


def _is_as_found(talker: Talker) -> bool:
    plain = Talker(talker.key, talker.name, talker.colour, talker.video, talker.face)
    return talker == plain and not talker.is_named


def warn_of_unseen(project: Project, pipeline: Pipeline) -> None:
    """Names the spans of the recording that have no picture of a talker."""
    duration_s = pipeline.recording(project).duration_s
    spans_s = {}
    for talker in filter(lambda talker: talker.appearance.sightings(), project.talkers):
        video, lips = project.videos[talker.video], pipeline.lips(project, talker)
        warn_of_absence(video.path, talker.name, lips)
        spans_s[video.path] = lips.times_s[0], lips.times_s[-1]
    for path, (start_s, stop_s) in spans_s.items():
        if max(start_s, duration_s - stop_s) > NOTABLE_ABSENCE_S:
            log.warning(
                "%s: its picture runs from %.1f to %.1f s, but the sound from 0 to %.1f s",
                *(path, start_s, stop_s, duration_s),
            )


def _check_box(box: Box, video: Path) -> None:
    picture = open_picture(video)
    name = "box " + ",".join(f"{value:g}" for value in astuple(box))
    if not np.isfinite(astuple(box)).all() or min(box.width, box.height) < MIN_BOX_PIXELS:
        raise WorkbenchError(f"{name}: must be at least {MIN_BOX_PIXELS} pixels wide and high")
    centre_x, centre_y = box.x + box.width / 2, box.y + box.height / 2
    inside = 0 <= centre_x < picture.width and 0 <= centre_y < picture.height
    if not inside or box.width > picture.width or box.height > picture.height:
        raise WorkbenchError(
            f"{name}: lies outside {video.name}, which is {picture.width}×{picture.height} pixels"
        )

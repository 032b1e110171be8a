"""A long video's faces are tracked once, and then read from the disk cache."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from avworkbench.engine.core.sliced import spans
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress
from avworkbench.workflow.stages.tracking import find_mouths
from avworkbench.workflow.storage.archive import Archive, array_members
from avworkbench.workflow.storage.cache import recall, remember
from avworkbench.workflow.storage.memo import stamp
from avworkbench.workflow.storage.spill import spill

log = logging.getLogger(__name__)

WORTH_KEEPING_FRAMES = 4000
BLOCK_FRAMES = 2000
SMALL_PARTS = ("times_s", "boxes", "confidence", "cuts")
LONG_PARTS = ("crops", "dct", "features")


@dataclass(frozen=True)
class _Content:
    faces: int
    warnings: tuple[str, ...]


def cached_faces(video: Path, progress: Progress) -> tuple[Lips, ...]:
    key = "faces", stamp(video)
    if known := recall(key, _read):
        faces, warnings = known
    else:
        warnings = []
        faces = find_mouths(video, progress, warnings.append)
        if faces and len(faces[0].times_s) >= WORTH_KEEPING_FRAMES:
            remember(key, _Content(len(faces), tuple(warnings)), _members(faces))
    for warning in warnings:
        log.warning("%s", warning)
    return faces


def _members(faces: tuple[Lips, ...]) -> Iterator[tuple[str, bytes]]:
    for face, lips in enumerate(faces):
        yield from array_members(
            f"{face}/whole", {name: getattr(lips, name) for name in SMALL_PARTS}
        )
        for start, stop in spans(len(lips.times_s), BLOCK_FRAMES):
            blocks = {name: getattr(lips, name)[start:stop] for name in LONG_PARTS}
            yield from array_members(f"{face}/{start}", blocks)


def _read(archive: Archive) -> tuple[tuple[Lips, ...], list[str]]:
    def read_face(face: int) -> Lips:
        small = archive.arrays(f"{face}/whole")
        starts = range(0, len(small["times_s"]), BLOCK_FRAMES)
        crops, dct, features = (
            spill(archive.array(f"{face}/{at}/{name}", gaps=True) for at in starts)
            for name in LONG_PARTS
        )
        return Lips(**small, crops=crops, dct=dct, features=features)

    content = archive.content(_Content)
    return tuple(map(read_face, range(content.faces))), list(content.warnings)

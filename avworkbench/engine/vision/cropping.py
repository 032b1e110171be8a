"""Turning a tracker's observations into boxes, crops and lip features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avworkbench.engine.vision.cuts import find_cuts, find_frozen
from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.face_tracker import Observation
from avworkbench.engine.vision.landmarks import face_poses, lip_centres
from avworkbench.engine.vision.lip_features import FEATURES, lip_features, mouth_patch
from avworkbench.engine.vision.lips import PAPER_DCT_TERMS, Lips
from avworkbench.engine.vision.sampling import mouth_pictures

MOUTH_FACES = 0.46
SMOOTHING_S = 0.04
"""Takes the landmarks' jitter out of the box, so that a still mouth gives still crops."""
CONTEXT = 12
"""How many observations on either side bear on a frame's box, cut and freezing."""


class Framing(NamedTuple):
    """A box in a face's own coordinates."""

    centre: complex
    width: float
    height: float


class Segment(NamedTuple):
    """Consecutive frames of one mouth, from frame number `first` on."""

    first: int
    lips: Lips


class Cropper:
    """Holds one mouth's observations until those after them are known."""

    def __init__(self, framing: Framing | None = None) -> None:
        """With no framing, the box is a square around the lips."""
        self.pending: list[Observation] = []
        self._framing = framing
        self._past: list[Observation] = []

    def crop_up_to(self, stop: int) -> Segment | None:
        """The pending frames that are numbered below `stop`."""
        count = sum(each.picture.number < stop for each in self.pending)
        if not count:
            return None
        self._framing = self._framing or _around_lips(self.pending)
        around = self._past + self.pending[: count + CONTEXT]
        due = slice(len(self._past), len(self._past) + count)
        self._past = around[: due.stop][-CONTEXT:]
        del self.pending[:count]
        return Segment(around[due.start].picture.number, _crop(around, due, self._framing))


def _around_lips(observations: Sequence[Observation]) -> Framing:
    points = np.array([each.points for each in observations if each.points is not None])
    centres, axes = face_poses(points).T
    offset = np.mean((lip_centres(points) - centres) / axes)
    return Framing(complex(offset), MOUTH_FACES, MOUTH_FACES)


def _crop(around: Sequence[Observation], due: slice, framing: Framing) -> Lips:
    times_s = np.array([each.picture.time_s for each in around])
    changes = np.array([each.change for each in around])
    cuts = find_cuts(changes[:, 0])
    poses, features = _measure(around, slice(due.start, due.stop + 1))
    features[find_frozen(times_s, changes.max(axis=1))] = np.nan

    frames = [
        (index, time_s, grey)
        for index, (picture, *_) in enumerate(around[due], due.start)
        for time_s, grey in ((picture.time_s, picture.grey), *picture.skipped)
    ]
    before, frames_s = (np.array([frame[part] for frame in frames]) for part in (0, 1))
    shots = np.cumsum(cuts)
    centres, axes = _smoothed(poses, times_s, frames_s, shots[before, None] == shots).T
    sizes = np.abs(axes)[:, None] * (framing.width, framing.height)
    centres = centres + axes * framing.centre
    boxes = np.column_stack([np.column_stack([centres.real, centres.imag]) - sizes / 2, sizes])
    regions, crops = zip(
        *map(mouth_pictures, (frame[2] for frame in frames), boxes, axes / np.abs(axes)),
        strict=True,
    )

    after = np.minimum(before + 1, len(around) - 1)
    skipped = frames_s > times_s[before]
    after = np.where(skipped & ~cuts[after], after, before)
    share = (frames_s - times_s[before]) / np.maximum(times_s[after] - times_s[before], 1e-9)
    features = features[before] + share[:, None] * (features[after] - features[before])
    return Lips(
        times_s=frames_s,
        boxes=boxes.astype(np.float32),
        confidence=np.array([each.confidence for each in around], np.float32)[before],
        cuts=cuts[before] & ~skipped,
        crops=np.array(crops),
        dct=zigzag_dct(np.array(regions), PAPER_DCT_TERMS),
        features=features.astype(np.float32),
    )


def _measure(around: Sequence[Observation], wanted: slice) -> tuple[np.ndarray, np.ndarray]:
    """Every observation's pose, and the lip features of those wanted that show a mouth."""
    poses = np.array([each.pose or (0, 1) for each in around], complex)
    features = np.full((len(around), FEATURES), np.nan, np.float32)
    meshed = np.flatnonzero([each.points is not None for each in around])
    if not len(meshed):
        return poses, features
    points = np.array([around[index].points for index in meshed])
    poses[meshed] = face_poses(points)
    read = (wanted.start <= meshed) & (meshed < wanted.stop)
    if read.any():
        greys = (around[index].picture.grey for index in meshed[read])
        patches = np.array(list(map(mouth_patch, greys, points[read])))
        features[meshed[read]] = lip_features(points[read], patches)
    return poses, features


def _smoothed(
    poses: np.ndarray, times_s: np.ndarray, wanted_s: np.ndarray, same_shot: np.ndarray
) -> np.ndarray:
    weights = same_shot * np.exp(-0.5 * ((wanted_s[:, None] - times_s) / SMOOTHING_S) ** 2)
    return np.einsum("ij,jk->ik", weights, poses) / weights.sum(axis=1, keepdims=True)

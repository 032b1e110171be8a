"""Turning a tracker's observations into boxes, crops and lip features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from avworkbench.engine.vision.crop_features import CropReading, read_crops
from avworkbench.engine.vision.cuts import find_cuts, find_frozen
from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.face_tracker import HELD_CONFIDENCE, Observation
from avworkbench.engine.vision.landmarks import LIPS, face_poses, lip_centres
from avworkbench.engine.vision.lip_features import FEATURES, lip_features, mouth_patch
from avworkbench.engine.vision.lips import PAPER_DCT_TERMS, Lips
from avworkbench.engine.vision.sampling import mouth_pictures

MOUTH_FACES = 0.46
BOX_OFFSET = -0.002 + 0.003j
"""From the middle of the lips to that of the box, as the crops of version 1 models had it."""
SMOOTHING_S = 0.04
"""Takes the landmarks' jitter out of the box, so that a still mouth gives still crops."""
DETAIL_GAIN = 0.75
"""Between two fits of the mesh, the features take this share of the movement that the crops show
beyond a straight line. Less than all of it, since the crops' reading has errors of its own."""
CONTEXT = 12
"""How many observations on either side bear on a frame's box, cut and freezing."""
COVERED_LOGIT, COVERED_DROP = -3.0, 10.0
"""A covered mouth's logit is below the one, and below its own mean by the other. Some mouths always
score low, and a mouth that is wrongly called covered loses speech."""


class Framing(NamedTuple):
    """A box in a face's own coordinates."""

    centre: complex
    width: float
    height: float

    def boxes(self, centres: np.ndarray, axes: np.ndarray) -> np.ndarray:
        """`(frames, 4)` x, y, width and height on faces with these poses, before turning."""
        middles = centres + axes * self.centre
        sizes = np.abs(axes)[:, None] * (self.width, self.height)
        return np.column_stack([np.column_stack([middles.real, middles.imag]) - sizes / 2, sizes])


class LipRun(NamedTuple):
    """Consecutive frames of one mouth, from frame number `first` on."""

    first: int
    lips: Lips


class Cropper:
    """Holds one mouth's observations until those after them are known."""

    def __init__(
        self, crop_weights: Mapping[str, np.ndarray], drawn: Framing | None = None
    ) -> None:
        """Unless a box was `drawn`, the box is a square around the lips."""
        self.pending: list[Observation] = []
        self._crop_weights = crop_weights
        self._framing, self._drawn = drawn or Framing(0, MOUTH_FACES, MOUTH_FACES), bool(drawn)
        self._lips = LIPS
        self._past: list[Observation] = []
        self._logit_sum, self._frames = 0.0, 0

    def crop_up_to(self, stop: int) -> LipRun | None:
        """The pending frames that are numbered below `stop`."""
        count = sum(each.picture.number < stop for each in self.pending)
        if not count:
            return None
        around = self._past + self.pending
        due = slice(len(self._past), len(self._past) + count)
        anchor = next(index for index in reversed(range(due.stop)) if not around[index].carried)
        self._past = around[min(anchor, max(due.stop - CONTEXT, 0)) : due.stop]
        del self.pending[:count]
        return LipRun(around[due.start].picture.number, self._crop(around, due))

    def _crop(self, around: Sequence[Observation], due: slice) -> Lips:
        times_s = np.array([each.picture.time_s for each in around])
        changes = np.array([each.change for each in around])
        meshed = np.array([each.points is not None for each in around])
        cuts = find_cuts(changes[:, 0])
        if self._drawn:
            # Features from landmarks and from crops lie at different levels.
            cuts[1:] |= meshed[1:] != meshed[:-1]
        cuts[0] |= not due.start
        shots = np.cumsum(cuts)
        # Each frame lies between two anchors: observations that were not carried.
        anchors = np.flatnonzero([not each.carried for each in around])
        first = anchors[anchors <= due.start][-1]
        last = min(anchors[anchors >= due.stop], default=len(around) - 1)
        poses, lips, features = _measure(around, anchors, slice(first, last + 1))
        if not self._drawn:
            poses[:, 0] += poses[:, 1] * self._mean_lips(lips, shots, due)
        poses = _interpolated(poses, times_s, anchors, shots)

        frames = [
            (index, time_s, grey)
            for index, (picture, *_) in enumerate(around[due], due.start)
            for time_s, grey in ((picture.time_s, picture.grey), *picture.skipped)
        ]
        lead, tail = (
            [(index, times_s[index], around[index].picture.grey)] * bool(outside)
            for index, outside in ((first, first < due.start), (last, last >= due.stop))
        )
        kept, frames = slice(len(lead), len(lead) + len(frames)), lead + frames + tail
        before, frames_s = (np.array([frame[part] for frame in frames]) for part in (0, 1))
        centres, axes = _smoothed(poses, times_s, frames_s, shots[before, None] == shots).T
        boxes = self._framing.boxes(centres, axes)
        greys, turns = (frame[2] for frame in frames), (axes / np.abs(axes)).tolist()
        regions, crops = map(np.array, zip(*map(mouth_pictures, greys, boxes, turns), strict=True))

        skipped = frames_s > times_s[before]
        estimated, mouth_logits = read_crops(self._crop_weights, crops)
        detail = DETAIL_GAIN * estimated
        fitted = np.flatnonzero(np.isfinite(features[before, 0]) & ~skipped)
        features = detail + _interpolated(
            features[before] - detail, frames_s, fitted, shots[before]
        )
        features[~meshed[before]] = np.nan
        features, before = features[kept], before[kept]
        confidence = np.array([each.confidence for each in around], np.float32)[before]
        reading = CropReading(estimated[kept], mouth_logits[kept])
        self._check_against_crops(features, confidence, reading, meshed[before])
        features[find_frozen(times_s, changes.max(axis=1))[before]] = np.nan
        return Lips(
            times_s=frames_s[kept],
            boxes=boxes[kept].astype(np.float32),
            confidence=confidence,
            cuts=cuts[before] & ~skipped[kept],
            crops=crops[kept],
            dct=zigzag_dct(regions[kept], PAPER_DCT_TERMS),
            features=features.astype(np.float32),
        )

    def _mean_lips(self, lips: np.ndarray, shots: np.ndarray, due: slice) -> np.ndarray:
        """Where the lips lie on the face: fixed for each shot, from its first few seconds."""
        means = np.full(len(lips), LIPS)
        for shot in np.unique(shots[due]):
            inside = shots == shot
            if not inside[: due.start].any() and (known := inside & np.isfinite(lips)).any():
                self._lips = lips[known].mean() + BOX_OFFSET
            means[inside] = self._lips
        return means

    def _check_against_crops(
        self, features: np.ndarray, confidence: np.ndarray, reading: CropReading, meshed: np.ndarray
    ) -> None:
        """Fills in a drawn box's features where it has no face, and drops a covered mouth's."""
        estimated, mouth_logits = reading
        if self._drawn:
            # The user's word that this is a mouth stands for as long as the box is followed.
            wanted = ~meshed & ((confidence > HELD_CONFIDENCE) | (mouth_logits > 0))
            features[wanted] = estimated[wanted]
        else:
            self._logit_sum += float(mouth_logits.sum())
            self._frames += len(mouth_logits)
            covered = mouth_logits < min(
                COVERED_LOGIT, self._logit_sum / self._frames - COVERED_DROP
            )
            features[covered], confidence[covered] = np.nan, HELD_CONFIDENCE


def _measure(
    around: Sequence[Observation], anchors: np.ndarray, wanted: slice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each anchor's pose, where its lips lie within that, and the features of those wanted."""
    lips = np.full(len(around), np.nan, complex)
    poses = np.array([each.pose or (0, 1) for each in around], complex)
    features = np.full((len(around), FEATURES), np.nan, np.float32)
    meshed = anchors[[around[index].points is not None for index in anchors.tolist()]]
    if not len(meshed):
        return poses, lips, features
    points = np.array([around[index].points for index in meshed.tolist()])
    poses[meshed] = face_poses(points)
    lips[meshed] = (lip_centres(points) - poses[meshed, 0]) / poses[meshed, 1]
    read = (wanted.start <= meshed) & (meshed < wanted.stop)
    if read.any():
        greys = (around[index].picture.grey for index in meshed[read].tolist())
        patches = np.array(list(map(mouth_patch, greys, points[read])))
        features[meshed[read]] = lip_features(points[read], patches)
    return poses, lips, features


def _interpolated(
    values: np.ndarray, times_s: np.ndarray, known: np.ndarray, shots: np.ndarray
) -> np.ndarray:
    """Rows of `values`, linear between those numbered in `known`, and level up to a cut."""
    if not len(known):
        return values
    rows = np.arange(len(values))
    before = known[np.maximum(np.searchsorted(known, rows, "right") - 1, 0)]
    after = known[np.minimum(np.searchsorted(known, rows), len(known) - 1)]
    after = np.where(shots[after] == shots, after, before)
    before = np.where(shots[before] == shots, before, after)
    share = (times_s - times_s[before]) / np.maximum(times_s[after] - times_s[before], 1e-9)
    return values[before] + share[:, None] * (values[after] - values[before])


def _smoothed(
    poses: np.ndarray, times_s: np.ndarray, wanted_s: np.ndarray, same_shot: np.ndarray
) -> np.ndarray:
    weights = same_shot * np.exp(-0.5 * ((wanted_s[:, None] - times_s) / SMOOTHING_S) ** 2)
    return np.einsum("ij,jk->ik", weights, poses) / weights.sum(axis=1, keepdims=True)

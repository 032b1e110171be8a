"""Following one face from frame to frame with the mesh, forwards or backwards in time."""

from collections import deque
from typing import NamedTuple

import numpy as np

from avworkbench.engine.vision.appearance import embed_face
from avworkbench.engine.vision.cuts import NEIGHBOURS, face_change, may_be_cut
from avworkbench.engine.vision.detection import Network, detect_near
from avworkbench.engine.vision.identities import SAME_BY_FACE_ALONE, SAME_IN_PLACE
from avworkbench.engine.vision.landmarks import FaceModels, Landmarks, face_pose, fit_landmarks
from avworkbench.engine.vision.sampling import Pose
from avworkbench.engine.vision.window import Picture

SETTLING_PASSES = 3
SURE_LOGIT = 12.0
HELD_CONFIDENCE = 0.2
"""For a box that stays where its mouth was last seen."""
FIT_EVERY_S = 0.12
"""The mesh costs more than all else, so the pictures between its fits are read from their crops."""
DENSE_S = 60.0
"""Fitting every picture is a little more exact, and up to here it costs only seconds."""
FAST_FACES_PER_S = 0.5
"""A head that moves faster is fitted in every picture, since its path cannot be interpolated."""


class Observation(NamedTuple):
    """What a tracker saw in one picture."""

    picture: Picture
    confidence: float
    change: tuple[float, float]
    """The `face_change` from the picture before."""
    points: np.ndarray | None
    pose: Pose | None = None
    """Where the face is taken to be when there are no landmarks."""
    carried: bool = False
    """The mesh passed over this picture, and `points` are those of the last one that it fitted."""

    @property
    def face(self) -> Pose:
        return self.pose or face_pose(np.asarray(self.points))


class FaceTracker:
    def __init__(self, mesh: Network, picture: Picture, landmarks: Landmarks) -> None:
        self.landmarks = landmarks
        self.fitted_in = picture
        """The picture to which `landmarks` belong."""
        self.found_in = picture
        """The latest picture that is taken to show the face."""
        self._mesh = mesh
        self._fast = self._changed = self._was_cut = False
        self._previous = picture
        self._changes: deque[float] = deque(maxlen=NEIGHBOURS)

    @classmethod
    def start(cls, models: FaceModels, picture: Picture, near: Pose) -> "FaceTracker | None":
        """None unless the mesh is sure of a face, or the detector sees it again from close by."""
        found = fit_landmarks(models.mesh, picture.grey, near, SETTLING_PASSES)
        is_face = found.logit > 0 and found.extent.overlaps(near)
        if is_face and found.logit < SURE_LOGIT:
            faces = detect_near(models.detector, picture.grey, near, 4)
            is_face = any(map(found.extent.overlaps, faces))
        return cls(models.mesh, picture, found) if is_face else None

    @property
    def pose(self) -> Pose:
        return face_pose(self.landmarks.points)

    def embedding(self) -> np.ndarray:
        return embed_face(self.fitted_in.grey, self.landmarks.points)

    def observation(self, change: tuple[float, float] = (0.0, 1.0)) -> Observation:
        """Of the latest picture in which the face was found."""
        confidence = min(0.4 + 0.6 * self.landmarks.logit / SURE_LOGIT, 1.0)
        carried = self.found_in is not self.fitted_in
        return Observation(self.found_in, confidence, change, self.landmarks.points, None, carried)

    def step(self, picture: Picture) -> Observation:
        """Where the face is lost, or has become someone else's, its last pose is held."""
        last, was_lost = self.landmarks, self.found_in is not self._previous
        change = face_change(self._previous.grey, picture.grey, last.extent)
        self._was_cut = may_be_cut(change[0], self._changes) or (was_lost and self._was_cut)
        jumped = was_lost or self._was_cut
        self._previous = picture
        self._changes.append(change[0])
        self._changed |= any(change)
        if not (jumped or self._fast) and self._may_carry(picture):
            self.found_in = picture
            return self.observation(change)
        if not (was_lost or self._changed):
            found = last
        else:
            found = fit_landmarks(self._mesh, picture.grey, last.extent)
            if jumped or found.logit <= 0 or _moved_far(last.extent, found.extent):
                found = fit_landmarks(self._mesh, picture.grey, found.extent, SETTLING_PASSES - 1)
        followed = found.logit > 0 and found.extent.overlaps(last.extent)
        if followed and jumped:
            # In doubt after a cut the track ends, and the voice helps to place the next one.
            similarity = self.embedding() @ embed_face(picture.grey, found.points)
            followed = similarity > (SAME_BY_FACE_ALONE if self._was_cut else SAME_IN_PLACE)
        if not followed:
            return Observation(picture, HELD_CONFIDENCE, change, None, self.pose)
        moved = abs(found.extent.centre - last.extent.centre) / last.extent.size
        self._fast = moved > FAST_FACES_PER_S * abs(picture.time_s - self.fitted_in.time_s)
        self._changed = False
        self.landmarks, self.fitted_in, self.found_in = found, picture, picture
        return self.observation(change)

    def _may_carry(self, picture: Picture) -> bool:
        """Only forwards, since a track must begin with a fit."""
        # Fits keep to the video's clock, so that they do not depend on where tracking began.
        fitted, now = ((each.time_s + 0.005) // FIT_EVERY_S for each in (self.fitted_in, picture))
        is_forwards = picture.number > self.fitted_in.number
        return picture.time_s > DENSE_S and fitted == now and is_forwards


def _moved_far(before: Pose, after: Pose) -> bool:
    """The mesh is accurate only on a face that lies in the middle of its square."""
    return abs(after.centre - before.centre) > 0.1 * before.size

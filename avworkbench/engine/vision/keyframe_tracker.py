"""Following the boxes that a user placed: with the face under each, or else with the picture."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from math import inf

import numpy as np

from avworkbench.engine.core.sliced import Map
from avworkbench.engine.vision.appearance import Gallery
from avworkbench.engine.vision.boxes import Box, Keyframe
from avworkbench.engine.vision.cropping import MOUTH_FACES, Cropper, Framing, LipRun
from avworkbench.engine.vision.cuts import face_change
from avworkbench.engine.vision.detection import detect_faces, detect_near
from avworkbench.engine.vision.face_tracker import HELD_CONFIDENCE, FaceTracker, Observation
from avworkbench.engine.vision.identities import similarity_needed
from avworkbench.engine.vision.landmarks import LIPS, FaceModels, lip_centres
from avworkbench.engine.vision.sampling import Pose
from avworkbench.engine.vision.template_tracker import TemplateTracker
from avworkbench.engine.vision.window import Picture, Window

SEARCH_EVERY_S = 0.4
TEMPLATE_CONFIDENCE = 0.6
NEARBY_BOXES = 8
"""The face under a box is looked for in a square this many boxes wide."""

_CUT = 255.0, 255.0


class _BoxTracker:
    """One box, from the picture on which it was placed."""

    def __init__(self, models: FaceModels, box: Box, picture: Picture) -> None:
        self._models = models
        middle = complex(box.x + box.width / 2, box.y + box.height / 2)
        square = Pose(middle, complex(max(box.width, box.height, 8)))
        self.face = _face_under(models, picture, square)
        usual_face = square.place(Pose(-LIPS / MOUTH_FACES, 1 / MOUTH_FACES))
        self._pose = self.face.pose if self.face else usual_face
        self._gallery = Gallery(self.face.embedding()) if self.face else Gallery()
        self._square = self._pose.relative(square)
        self._template = None if self.face else TemplateTracker(picture.grey, square)
        self._previous, self._noted_s, self._searched_s = picture, picture.time_s, -inf
        size = self._pose.size
        self._framing = Framing(self._square.centre, box.width / size, box.height / size)
        self.cropper = Cropper(models.crop_weights, self._framing)

    def see(self, picture: Picture) -> None:
        if picture is self._previous:
            still = Observation(picture, 1.0, (0.0, 1.0), None, self._pose)
            seen = self.face.observation() if self.face else still
        else:
            seen = self._follow_face(picture) or self._follow_template(picture)
        self.cropper.pending.append(seen)
        self._previous = picture

    def onto_face(self, picture: Picture) -> "_BoxTracker | None":
        """For a box that was placed on no face: its successor, once a face shows under it."""
        if self.face or not self._may_search(picture):
            return None
        box = self._framing.boxes(np.array([self._pose.centre]), np.array([self._pose.axis]))[0]
        successor = _BoxTracker(self._models, Box(*box.tolist()), picture)
        return successor if successor.face else None

    def _follow_face(self, picture: Picture) -> Observation | None:
        if self.face is None:
            return None
        seen = self.face.step(picture)
        if seen.points is None:
            found = self._search(picture, self.face.pose) if self._may_search(picture) else None
            if found is None:
                return None
            self.face, seen = found, found.observation(_CUT)
        elif picture.time_s - self._noted_s > SEARCH_EVERY_S:
            self._noted_s = picture.time_s
            self._gallery.add(self.face.embedding())
        self._template, self._searched_s = None, -inf
        return seen

    def _may_search(self, picture: Picture) -> bool:
        if picture.time_s - self._searched_s < SEARCH_EVERY_S:
            return False
        self._searched_s = picture.time_s
        return True

    def _search(self, picture: Picture, last: Pose) -> FaceTracker | None:
        """The box's own face, anywhere in the picture."""
        shorter, longer = sorted(picture.grey.shape)
        tile_side = max(min(10 * last.size, 1.3 * shorter), longer / 8)
        best, best_margin = None, 0.0
        for face in detect_faces(self._models.detector, picture.grey, tile_side):
            if found := FaceTracker.start(self._models, picture, face):
                similarity = self._gallery.similarity(Gallery(found.embedding()))
                if (margin := similarity - similarity_needed(last, found.pose)) > best_margin:
                    best, best_margin = found, margin
        return best

    def _follow_template(self, picture: Picture) -> Observation:
        if self._template is None:
            assert self.face is not None
            self._pose = self.face.pose
            self._template = TemplateTracker(
                self.face.fitted_in.grey, self._pose.place(self._square)
            )
        change = face_change(self._previous.grey, picture.grey, self._pose)
        # A user's box never vanishes: while its target is lost, it stays where it was, in doubt.
        confidence = TEMPLATE_CONFIDENCE if self._template.step(picture.grey) else HELD_CONFIDENCE
        axis = self._pose.axis
        self._pose = Pose(self._template.box.centre - axis * self._square.centre, axis)
        return Observation(picture, confidence, change, None, self._pose)


def _face_under(models: FaceModels, picture: Picture, square: Pose) -> FaceTracker | None:
    """The face whose lips lie in the square."""
    for face in detect_near(models.detector, picture.grey, square, NEARBY_BOXES):
        if found := FaceTracker.start(models, picture, face):
            away = lip_centres(found.landmarks.points) - square.centre
            if abs(away) < max(square.size, MOUTH_FACES * found.pose.size) / 2:
                return found
    return None


class MouthTracker:
    """One mouth through all of its keyframes, which are in order and at their frames' times.

    `lead_in` is a box and the later picture that it lies on, to follow until the first keyframe.
    """

    def __init__(
        self,
        models: FaceModels,
        keyframes: Sequence[Keyframe],
        lead_in: tuple[Box, np.ndarray] | None = None,
    ) -> None:
        self._models = models
        self._waiting = deque(keyframes)
        self._lead_in = lead_in
        self._current: _BoxTracker | None = None
        self._croppers: list[Cropper] = []
        self._placed: dict[int, Box] = {}

    def work(self, block: list[Picture], stop: int) -> list[LipRun]:
        """Tracks a block, and gives what is left of the frames numbered below `stop`."""
        for picture in block:
            self._see(picture)
        segments = [each for cropper in self._croppers if (each := cropper.crop_up_to(stop))]
        self._croppers[:-1] = [cropper for cropper in self._croppers[:-1] if cropper.pending]
        for first, lips in segments:
            if box := self._placed.pop(first, None):
                lips.boxes[0], lips.confidence[0] = astuple(box), 1.0
        return segments

    def _see(self, picture: Picture) -> None:
        key = None
        while self._waiting and self._waiting[0].time_s <= picture.time_s + 1e-6:
            key = self._waiting.popleft()
        if key and key.box:
            self._start(_BoxTracker(self._models, key.box, picture))
            self._placed[picture.number] = key.box
        elif key:
            self._current = None
        elif self._lead_in:
            box, grey = self._lead_in
            self._start(_BoxTracker(self._models, box, Picture(-1, picture.time_s, grey, [])))
        elif self._current and (successor := self._current.onto_face(picture)):
            self._start(successor)
        self._lead_in = None
        if self._current:
            self._current.see(picture)

    def _start(self, tracker: _BoxTracker) -> None:
        self._current = tracker
        self._croppers.append(tracker.cropper)


def track_keyframes(
    mouths: Sequence[MouthTracker],
    window: Window,
    blocks: Iterable[list[Picture]],
    map_mouths: Map = map,
) -> Iterator[tuple[int, LipRun]]:
    """Pieces of each mouth, with its index."""
    for block, stop in window.slide(blocks):
        work = partial(MouthTracker.work, block=block, stop=stop)
        for index, segments in enumerate(map_mouths(work, mouths)):
            yield from ((index, segment) for segment in segments)

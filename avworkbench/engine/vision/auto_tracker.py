"""Finding every face in a video: detect now and then, and track both ways from there."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf

from avworkbench.engine.core.sliced import Map
from avworkbench.engine.vision.cropping import Cropper, LipRun
from avworkbench.engine.vision.detection import Network, detect_faces
from avworkbench.engine.vision.face_tracker import FaceTracker, Observation
from avworkbench.engine.vision.identities import TrackSummary
from avworkbench.engine.vision.landmarks import FaceModels, yaw_degrees
from avworkbench.engine.vision.sampling import Pose
from avworkbench.engine.vision.window import Picture, Window

HOLD_S = 0.6
"""A face that the mesh has lost is waited for this long."""
SEARCH_EVERY_S = 1.5
"""For this long after the start or the loss of a face, every block is searched."""
PROFILE_DEGREES = 45
"""The mesh understates a large turn: it gives a full profile about 50 degrees."""
CLOSE_UP_SHARE = 0.2
TINY_FACES_EVERY_S, TINY_BESIDE_CLOSE_UP_EVERY_S = 3.0, 10.0
"""Tiny faces cost the most to find. They are looked for only this often in a settled scene, and
beside a face that is `CLOSE_UP_SHARE` of the picture's shorter side."""
SMALLEST_TILE = 160
FIRST_VIEWS = 6
VIEW_EVERY_S = 1.5
"""A face's look is noted in every block at first, and then only this often."""


class _Track:
    """One face through one unbroken run of frames."""

    def __init__(self, models: FaceModels, tracker: FaceTracker) -> None:
        self.tracker = tracker
        self.summary = TrackSummary()
        self.cropper = Cropper(models.crop_weights)
        self.cropper.pending.append(tracker.observation())
        self.ended = False
        self._held: list[Observation] = []
        self._noted_s = -inf
        self._note(tracker)

    @property
    def found(self) -> bool:
        return not (self.ended or self._held)

    def advance(self, block: Sequence[Picture]) -> None:
        for picture in block:
            self._held.append(self.tracker.step(picture))
            if self.tracker.found_in is picture:
                self.cropper.pending += self._held
                self._held = []
            elif picture.time_s - self.tracker.found_in.time_s > HOLD_S:
                self.ended = True
                break
        since_s = self.tracker.fitted_in.time_s - self._noted_s
        if since_s > (VIEW_EVERY_S if self.summary.samples >= FIRST_VIEWS and self.found else 0):
            self._note(self.tracker)

    def extend_back(self, mesh: Network, earlier: list[Picture], others: list["_Track"]) -> None:
        """To where the face is lost, or where another track has it."""
        tracker = FaceTracker(mesh, self.tracker.fitted_in, self.tracker.landmarks)
        observations = self.cropper.pending
        for picture in reversed(earlier):
            seen = tracker.step(picture)
            extent = tracker.landmarks.extent
            if seen.points is None or any(other.has(picture, extent) for other in others):
                break
            # Going backwards, a change belongs to the later of its two pictures.
            observations[0] = observations[0]._replace(change=seen.change)
            observations.insert(0, tracker.observation())
        if len(observations) > 1:
            self._note(tracker)

    def has(self, picture: Picture, face: Pose) -> bool:
        return any(
            each.picture is picture and face.overlaps(each.face) for each in self.cropper.pending
        )

    def crop_up_to(self, stop: int) -> LipRun | None:
        # Frames that are in doubt cannot wait beyond the window.
        self.ended |= bool(self._held) and self._held[0].picture.number < stop
        if segment := self.cropper.crop_up_to(stop):
            self.summary.add_lips(segment.lips)
        return segment

    def _note(self, tracker: FaceTracker) -> None:
        self._noted_s = max(self._noted_s, tracker.fitted_in.time_s)
        in_profile = yaw_degrees(tracker.landmarks.points) > PROFILE_DEGREES
        self.summary.add_face(tracker.pose, tracker.embedding(), bool(in_profile))


class AutoTracker:
    def __init__(self, models: FaceModels, window: Window, map_tracks: Map = map) -> None:
        self._models, self._window, self._map = models, window, map_tracks
        self._tracks: list[_Track] = []
        self._searched_s = self._searched_finely_s = -inf
        self._disturbed_s: float | None = None

    def segments(self, blocks: Iterable[list[Picture]]) -> Iterator[tuple[TrackSummary, LipRun]]:
        """Pieces of each track's mouth. A track's summary grows until the blocks end."""
        for block, stop in self._window.slide(blocks):
            tracks, found_before = self._tracks, len(self._faces())
            segments = list(self._map(partial(_work, block, stop), tracks))
            _end_duplicates(tracks)
            if block and self._search_is_due(block[-1].time_s, len(self._faces()) < found_before):
                self._search(block[-1])
                segments += [track.crop_up_to(stop) for track in tracks[len(segments) :]]
            for track, segment in zip(tracks, segments, strict=True):
                if segment:
                    yield track.summary, segment
            self._tracks = [track for track in tracks if track.cropper.pending or not track.ended]

    def _faces(self) -> list[Pose]:
        return [track.tracker.landmarks.extent for track in self._tracks if track.found]

    def _search_is_due(self, now_s: float, lost_one: bool) -> bool:
        if self._disturbed_s is None or lost_one:
            self._disturbed_s = now_s
        # A new face must be found while its first frames are still held.
        out_of_reach = self._searched_s < self._window.pictures[0].time_s
        return out_of_reach or self._unsettled(now_s) or now_s - self._searched_s >= SEARCH_EVERY_S

    def _unsettled(self, now_s: float) -> bool:
        return self._disturbed_s is None or now_s - self._disturbed_s < SEARCH_EVERY_S

    def _search(self, picture: Picture) -> None:
        shorter, longer = sorted(picture.grey.shape)
        self._searched_s = picture.time_s
        self._add_faces(picture, 1.3 * max(shorter, longer / 2))
        faces, since_s = self._faces(), picture.time_s - self._searched_finely_s
        if any(face.size > CLOSE_UP_SHARE * shorter for face in faces):
            due = since_s > TINY_BESIDE_CLOSE_UP_EVERY_S
        else:
            due = not faces or self._unsettled(picture.time_s) or since_s >= TINY_FACES_EVERY_S
        if due and (tile_side := max(shorter / 2, longer / 8)) >= SMALLEST_TILE:
            self._searched_finely_s = picture.time_s
            self._add_faces(picture, tile_side)

    def _add_faces(self, picture: Picture, tile_side: float) -> None:
        models = self._models
        for face in detect_faces(models.detector, picture.grey, tile_side):
            if any(map(face.overlaps, self._faces())):
                continue
            tracker = FaceTracker.start(models, picture, face)
            if tracker is None or any(map(tracker.landmarks.extent.overlaps, self._faces())):
                continue
            for other in self._tracks:
                other.ended |= not other.found and face.overlaps(other.tracker.pose)
            track = _Track(models, tracker)
            track.extend_back(models.mesh, self._window.pictures[:-1], self._tracks)
            self._tracks.append(track)


def _work(block: list[Picture], stop: int, track: _Track) -> LipRun | None:
    if not track.ended:
        track.advance(block)
    return track.crop_up_to(stop)


def _end_duplicates(tracks: list[_Track]) -> None:
    """Where two tracks have met on one face, the older keeps it."""
    kept: list[Pose] = []
    for track in tracks:
        if track.found:
            track.ended = any(map(track.tracker.landmarks.extent.overlaps, kept))
            kept.append(track.tracker.landmarks.extent)

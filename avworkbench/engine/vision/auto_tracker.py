"""Finding every face in a video: detect now and then, and track both ways from there."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import inf

from avworkbench.engine.core.sliced import Map
from avworkbench.engine.vision.cropping import Cropper, Segment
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
"""With a face this share of the picture's shorter side on show, tiny ones are not looked for."""


class _Track:
    """One face through one unbroken run of frames."""

    def __init__(self, tracker: FaceTracker) -> None:
        self.tracker = tracker
        self.summary = TrackSummary()
        self.cropper = Cropper()
        self.cropper.pending.append(tracker.observation())
        self.ended = False
        self._held: list[Observation] = []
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
        if block and self.tracker.found_in.number >= block[0].number:
            self._note(self.tracker)

    def extend_back(self, mesh: Network, earlier: list[Picture], others: list["_Track"]) -> None:
        """To where the face is lost, or where another track has it."""
        tracker = FaceTracker(mesh, self.tracker.found_in, self.tracker.landmarks)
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

    def crop_up_to(self, stop: int) -> Segment | None:
        # Frames that are in doubt cannot wait beyond the window.
        self.ended |= bool(self._held) and self._held[0].picture.number < stop
        if segment := self.cropper.crop_up_to(stop):
            self.summary.add_lips(segment.lips)
        return segment

    def _note(self, tracker: FaceTracker) -> None:
        in_profile = yaw_degrees(tracker.landmarks.points) > PROFILE_DEGREES
        self.summary.add_face(tracker.pose, tracker.embedding(), bool(in_profile))


def track_faces(
    models: FaceModels, window: Window, blocks: Iterable[list[Picture]], map_tracks: Map = map
) -> Iterator[tuple[TrackSummary, Segment]]:
    """Pieces of each track's mouth. A track's summary grows until the blocks end."""
    tracks: list[_Track] = []
    searched_s, disturbed_s = -inf, None
    for block, stop in window.slide(blocks):
        found_before = sum(track.found for track in tracks)
        segments = list(map_tracks(partial(_work, block, stop), tracks))
        if block:
            _end_duplicates(tracks)
            now_s = block[-1].time_s
            if disturbed_s is None or sum(track.found for track in tracks) < found_before:
                disturbed_s = now_s
            leaving = searched_s < window.pictures[0].time_s
            if leaving or not now_s - searched_s < SEARCH_EVERY_S <= now_s - disturbed_s:
                searched_s = now_s
                _search(models, window.pictures, tracks)
                segments += [track.crop_up_to(stop) for track in tracks[len(segments) :]]
        for track, segment in zip(tracks, segments, strict=True):
            if segment:
                yield track.summary, segment
        tracks = [track for track in tracks if track.cropper.pending or not track.ended]


def _work(block: list[Picture], stop: int, track: _Track) -> Segment | None:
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


def _search(models: FaceModels, pictures: list[Picture], tracks: list[_Track]) -> None:
    """Adds a track for each new face in the latest picture."""
    *earlier, latest = pictures
    shorter, longer = sorted(latest.grey.shape)
    known = [track.tracker.landmarks.extent for track in tracks if track.found]
    for side in (1.3 * max(shorter, longer / 2), max(shorter, longer / 4) / 2):
        for face in detect_faces(models.detector, latest.grey, side):
            if any(map(face.overlaps, known)):
                continue
            tracker = FaceTracker.start(models, latest, face)
            if tracker is None or any(map(tracker.landmarks.extent.overlaps, known)):
                continue
            known.append(tracker.landmarks.extent)
            for other in tracks:
                other.ended |= not other.found and known[-1].overlaps(other.tracker.pose)
            track = _Track(tracker)
            track.extend_back(models.mesh, earlier, tracks)
            tracks.append(track)
        if any(face.size > CLOSE_UP_SHARE * shorter for face in known):
            break

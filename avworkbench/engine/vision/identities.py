"""Deciding which tracks show the same person, and which people are talkers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

import numpy as np
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.vision.appearance import similarity
from avworkbench.engine.vision.lip_features import FEATURE_SCALES
from avworkbench.engine.vision.lip_motion import detrended
from avworkbench.engine.vision.lips import Lips
from avworkbench.engine.vision.sampling import Pose

SAME_ANYWHERE = 0.74
SAME_IN_PLACE = 0.62
"""The similarity that makes two tracks one person: less is needed where they sit in one place."""
SPEECH_MOTION = 0.1


@dataclass(eq=False)
class TrackSummary:
    first_s: float = inf
    last_s: float = -inf
    samples: int = 0
    place: Pose = Pose(0, 1)
    """The mean pose."""
    embedding: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    openings: list[np.ndarray] = field(default_factory=list)
    """Blocks of rows that hold a time and the mouth's opening."""

    def add_face(self, time_s: float, face: Pose, embedding: np.ndarray) -> None:
        self.samples += 1
        self.first_s, self.last_s = min(self.first_s, time_s), max(self.last_s, time_s)
        self.place = Pose(
            *(old + (new - old) / self.samples for old, new in zip(self.place, face, strict=True))
        )
        self.embedding = self.embedding + embedding

    def add_lips(self, lips: Lips) -> None:
        opening = lips.features[:][:, 0] / FEATURE_SCALES["opening"]
        self.openings.append(np.column_stack([lips.times_s, opening]))

    @property
    def seen_s(self) -> float:
        return float(self.openings[-1][-1, 0] - self.openings[0][0, 0])

    @property
    def speaking_s(self) -> float:
        times_s, opening = np.concatenate(self.openings).T
        steps_s = np.arange(times_s[0], times_s[-1] + 1e-6, 1 / LIP_FRAMES_PER_S)
        opening = np.interp(steps_s, times_s, opening)
        motion = detrended(np.nan_to_num(opening)[:, None], np.isfinite(opening))[:, 0]
        power = uniform_filter1d(motion**2, LIP_FRAMES_PER_S)
        return np.count_nonzero(power > SPEECH_MOTION**2) / LIP_FRAMES_PER_S


def match_score(one: np.ndarray, place: Pose, other: np.ndarray, other_place: Pose) -> float:
    """Of two embeddings and where they were seen: positive if they are one person."""
    away = place.relative(other_place)
    distance = abs(away.centre) + 2 * abs(np.log(away.size))
    needed = np.interp(distance, (0.7, 2.5), (SAME_IN_PLACE, SAME_ANYWHERE))
    return similarity(one, other) - float(needed)


class _Person:
    def __init__(self, first: TrackSummary) -> None:
        self.tracks = [first]
        self.embedding = first.embedding

    def score(self, track: TrackSummary) -> float:
        if any(t.first_s < track.last_s and track.first_s < t.last_s for t in self.tracks):
            return -inf
        nearest = min(self.tracks, key=lambda t: abs(t.place.centre - track.place.centre))
        return max(
            match_score(embedding, nearest.place, track.embedding, track.place)
            for embedding in (self.embedding, nearest.embedding)
        )


def group_talkers(tracks: Sequence[TrackSummary]) -> list[list[TrackSummary]]:
    """Each talker's tracks, left to right, without bystanders and photographs."""
    people: list[_Person] = []
    for track in sorted(tracks, key=lambda track: -track.seen_s):
        scores = [person.score(track) for person in people]
        if max(scores, default=0.0) > 0:
            person = people[int(np.argmax(scores))]
            person.tracks.append(track)
            person.embedding = person.embedding + track.embedding
        else:
            people.append(_Person(track))
    talkers = [p.tracks for p in people if sum(t.speaking_s for t in p.tracks) > 0.5]
    return sorted(talkers, key=lambda tracks: tracks[0].place.centre.real)

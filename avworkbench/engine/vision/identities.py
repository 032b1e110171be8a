"""Deciding which tracks show the same person, and which people are talkers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.vectors import unit
from avworkbench.engine.vision.appearance import Gallery
from avworkbench.engine.vision.lip_features import FEATURE_SCALES
from avworkbench.engine.vision.lip_motion import detrended
from avworkbench.engine.vision.lips import Lips
from avworkbench.engine.vision.sampling import Pose

SAME_ANYWHERE = 0.72
SAME_IN_PLACE = 0.64
"""The similarity that makes two tracks one person: less is needed where they sit in one place."""
SAME_VOICE = 0.5
VOICE_REACH = (-0.12, 0.15)
"""How far the voiceprints' similarity, less `SAME_VOICE`, may move that of the faces."""
SAME_BY_FACE_ALONE = SAME_IN_PLACE - VOICE_REACH[0]
ENOUGH_SPEECH_S = 2.0
"""The voiceprint of less speech counts for less."""
TRACKS_HEARD = 4
SHARED_S = 0.6
"""Two tracks can stay on one face for this long before one of them is ended."""

SPEECH_MOTION = 0.2
PHOTOGRAPH_MOTION = 0.05
"""Root mean squares of the mouth's motion over a second, in which most speech has about 1."""
LEAST_SPEECH_S = 1.0
LEAST_SPEECH_SHARE = 0.02
"""Of the time on show: the longer a bystander is watched, the more they yawn and smile."""
LEAST_PROFILE_S = 3.0
"""A face that is in profile for this long, and for most of its time, may be speaking unseen."""

_OPENINGS = [list(FEATURE_SCALES).index(name) for name in ("opening", "height", "middle_shade")]
_SCALES = np.array(list(FEATURE_SCALES.values()))[_OPENINGS]


class Voice(NamedTuple):
    voiceprint: np.ndarray
    speech_s: float


@dataclass(eq=False)
class TrackSummary:
    """What is kept of a track, to judge it by when the video ends."""

    gallery: Gallery = field(default_factory=Gallery)
    place: Pose = Pose(0, 1)
    """The mean pose."""
    samples: int = 0
    profiles: int = 0
    """The samples in which the face was in profile."""
    first_s: float = inf
    last_s: float = -inf
    _openings: list[np.ndarray] = field(default_factory=list)

    def add_face(self, face: Pose, embedding: np.ndarray, in_profile: bool) -> None:
        self.samples += 1
        self.profiles += in_profile
        self.place = Pose(
            *(old + (new - old) / self.samples for old, new in zip(self.place, face, strict=True))
        )
        self.gallery.add(embedding)

    def add_lips(self, lips: Lips) -> None:
        """In the order of time."""
        self.first_s, self.last_s = min(self.first_s, lips.times_s[0]), lips.times_s[-1]
        openings = lips.features[:][:, _OPENINGS] / _SCALES
        # A cut is no movement of the lips.
        openings[lips.cuts] = np.nan
        self._openings.append(np.column_stack([lips.times_s, openings]))

    @property
    def seen_s(self) -> float:
        return self.last_s - self.first_s

    @cached_property
    def motion(self) -> np.ndarray:
        """How much the mouth moves in the second around each lip frame."""
        times_s, *openings = np.concatenate(self._openings).T
        steps_s = np.arange(self.first_s, self.last_s + 1e-6, 1 / LIP_FRAMES_PER_S)
        values = np.column_stack([np.interp(steps_s, times_s, each) for each in openings])
        known = np.isfinite(values).all(axis=1)
        edges = np.flatnonzero(np.diff(known)) + 1
        parts = map(detrended, np.split(np.nan_to_num(values), edges), np.split(known, edges))
        power = np.square(np.concatenate(list(parts))).mean(axis=1)
        return np.sqrt(np.abs(uniform_filter1d(power, LIP_FRAMES_PER_S)))


VoiceOf = Callable[[TrackSummary], Voice | None]


def similarity_needed(place: Pose, other_place: Pose) -> float:
    """For faces that were seen in these two places to be one person."""
    away = place.relative(other_place)
    distance = abs(away.centre) + 2 * abs(np.log(away.size))
    return float(np.interp(distance, (0.7, 2.5), (SAME_IN_PLACE, SAME_ANYWHERE)))


class _Person:
    def __init__(self) -> None:
        self.tracks: list[TrackSummary] = []
        self._gallery = Gallery()

    def add(self, track: TrackSummary) -> None:
        self.tracks.append(track)
        self._gallery.merge(track.gallery)

    def margin(self, other: "_Person", voice_of: VoiceOf | None) -> float:
        """Positive if the two are one person. Without voices, only if none could part them."""
        similarity, (against, in_favour) = self._gallery.similarity(other._gallery), VOICE_REACH
        if similarity + (in_favour if voice_of else against) <= SAME_IN_PLACE:
            return -inf
        if self.is_shown_with(other):
            return -inf
        pairs = product(self.tracks, other.tracks)
        own, others = min(pairs, key=lambda pair: abs(pair[0].place.centre - pair[1].place.centre))
        margin = similarity - similarity_needed(own.place, others.place)
        if not voice_of or not 0 < margin + in_favour <= in_favour - against:
            return margin + against
        if not ((voice := self._voice(voice_of)) and (other_voice := other._voice(voice_of))):
            return margin
        evidence = voice.voiceprint @ other_voice.voiceprint - SAME_VOICE
        trust = min(voice.speech_s, other_voice.speech_s, ENOUGH_SPEECH_S) / ENOUGH_SPEECH_S
        return margin + trust * float(np.clip(evidence, *VOICE_REACH))

    def is_shown_with(self, other: "_Person") -> bool:
        pairs = product(self.tracks, other.tracks)
        return any(min(a.last_s, b.last_s) - max(a.first_s, b.first_s) > SHARED_S for a, b in pairs)

    def _voice(self, voice_of: VoiceOf) -> Voice | None:
        liveliest = sorted(self.tracks, key=lambda track: -track.motion.sum())[:TRACKS_HEARD]
        if not (voices := list(filter(None, map(voice_of, liveliest)))):
            return None
        total = np.sum([each.speech_s * each.voiceprint for each in voices], axis=0)
        return Voice(unit(total), sum(each.speech_s for each in voices))

    @property
    def seen_s(self) -> float:
        return sum(track.seen_s for track in self.tracks)

    @property
    def first(self) -> TrackSummary:
        return min(self.tracks, key=lambda track: track.first_s)

    def moving_s(self, level: float) -> float:
        return sum(int((track.motion > level).sum()) for track in self.tracks) / LIP_FRAMES_PER_S

    def may_speak(self, least_s: float) -> bool:
        if self.moving_s(SPEECH_MOTION) >= least_s + LEAST_SPEECH_SHARE * self.seen_s:
            return True
        profile_s = sum(track.seen_s * track.profiles / track.samples for track in self.tracks)
        hidden = profile_s >= max(LEAST_PROFILE_S, self.seen_s / 2)
        return hidden and self.moving_s(PHOTOGRAPH_MOTION) > self.seen_s / 2


def group_talkers(
    tracks: Sequence[TrackSummary], voice_of: VoiceOf = lambda track: None
) -> list[list[TrackSummary]]:
    """Each talker's tracks, without bystanders and photographs."""
    people = []
    # The longest tracks go first, since their galleries are the fullest.
    for track in sorted(tracks, key=lambda track: -track.seen_s):
        people.append(_Person())
        people[-1].add(track)
    # Faces that leave no doubt go first, so that voices are seldom needed.
    for voices in (None, cache(voice_of)):
        # A merge brings new views, through which people who were passed over may now match.
        while len(merged := _merged(people, voices)) < len(people):
            people = merged
    least_s = min(LEAST_SPEECH_S, max((person.seen_s for person in people), default=0.0) / 2)
    talkers = [person for person in people if person.may_speak(least_s)]
    if people and not talkers:
        # Someone is speaking, so a mouth that barely opens is the best there is.
        best = max(people, key=lambda person: person.moving_s(2 * PHOTOGRAPH_MOTION))
        talkers = [best] if best.moving_s(2 * PHOTOGRAPH_MOTION) else []
    return [person.tracks for person in _in_order(talkers)]


def _in_order(people: Sequence[_Person]) -> list[_Person]:
    """From left to right as they are first seen, and by time if shown in turn or in one place."""
    people = sorted(people, key=lambda person: person.first.first_s)
    places = [person.first.place for person in people]

    def rank(person: _Person) -> tuple[int, float]:
        earliest = next(p for p in people if p is person or p.is_shown_with(person))
        place = next(filter(person.first.place.overlaps, places))
        return people.index(person) if earliest is person else rank(earliest)[0], place.centre.real

    return sorted(people, key=rank)


def _merged(people: Sequence[_Person], voice_of: VoiceOf | None) -> list[_Person]:
    kept: list[_Person] = []
    for person in people:
        margins = [other.margin(person, voice_of) for other in kept]
        if max(margins, default=0.0) > 0:
            for track in person.tracks:
                kept[int(np.argmax(margins))].add(track)
        else:
            kept.append(person)
    return kept

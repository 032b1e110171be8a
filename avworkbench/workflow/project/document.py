"""The project: an immutable record of every choice that decides the output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from avworkbench.engine.av.active_speaker.segments import Segment
from avworkbench.engine.av.sync.alignment import MAX_DRIFT_PPM, Alignment
from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.mends.mend import REST_KEY, Mend
from avworkbench.engine.methods.protocol import MethodSettings
from avworkbench.engine.vision.activity import Thresholds
from avworkbench.engine.vision.boxes import Keyframe
from avworkbench.errors import WorkbenchError

MAX_TALKERS = 8
MAX_OFFSET_S = 3600
MAX_LEVEL_DB = 20
THUMBNAIL_PX = 12
# Okabe and Ito's palette, which colour-blind people can tell apart.
COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#d55e00", "#0072b2", "#f0e442", "#999999")


@dataclass(frozen=True)
class Fingerprint:
    """Enough of a video to tell a copy of it, at any size, from another video."""

    width: int
    height: int
    duration_s: float | None
    thumbnails: tuple[str, ...]
    """Square grey pictures, in hexadecimal."""

    def __post_init__(self) -> None:
        sizes = {len(bytes.fromhex(each)) for each in self.thumbnails}
        if min(self.width, self.height) < 1 or sizes != {THUMBNAIL_PX**2}:
            raise WorkbenchError("a video's fingerprint needs a size and whole thumbnails")


@dataclass(frozen=True)
class Video:
    path: Path
    offset_s: float = 0.0
    """The picture is shown this much later, against the sound."""
    searched: bool = False
    """Its faces have been found and made talkers, or the user has placed their own boxes."""
    synced: bool = False
    """Its offset has been estimated, or given by the user."""
    fingerprint: Fingerprint | None = None
    """Of the video that the boxes were placed on."""
    drift_ppm: float = 0.0

    def __post_init__(self) -> None:
        _check_alignment(self.alignment)

    @property
    def alignment(self) -> Alignment:
        return Alignment(self.offset_s, self.drift_ppm)


def _check_alignment(alignment: Alignment) -> None:
    offset_s, drift_ppm = alignment.offset_s, alignment.drift_ppm
    if not abs(offset_s) <= MAX_OFFSET_S:
        raise WorkbenchError(f"an offset must be within {MAX_OFFSET_S} s, not {offset_s:g}")
    if not abs(drift_ppm) <= MAX_DRIFT_PPM:
        raise WorkbenchError(f"a drift must be within {MAX_DRIFT_PPM} ppm, not {drift_ppm:g}")


@dataclass(frozen=True)
class Appearance:
    """All that places a mouth in one video. The fields are those of `Talker`."""

    face: Keyframe | None = None
    keyframes: tuple[Keyframe, ...] = ()
    joined: tuple["Appearance", ...] = ()
    start_s: float | None = None
    """Before this, on the video's own clock, the face is someone else's."""

    def parts(self) -> Iterator["Appearance"]:
        """Itself, and all that is joined to it."""
        yield self
        for each in self.joined:
            yield from each.parts()

    def sightings(self) -> list[Keyframe]:
        keys = (key for part in self.parts() for key in (part.face, *part.keyframes))
        return [key for key in keys if key and key.box]


@dataclass(frozen=True)
class Talker:
    key: int
    """Stays with the talker through renaming and reordering."""
    name: str
    colour: str
    video: int
    face: Keyframe | None = None
    """One sighting of the automatically found face, which names it whatever else is found."""
    keyframes: tuple[Keyframe, ...] = ()
    """In order, on the video's own clock."""
    speaker: Path | None = None
    reference: Path | None = None
    thresholds: Thresholds = Thresholds()
    solo: tuple[Segment, ...] | None = None
    """When this talker speaks alone, before the mends' corrections. None: as found."""
    level_db: float = 0.0
    muted: bool = False
    joined: tuple[Appearance, ...] = ()
    """More faces of the same person, which stand in wherever `face` and `keyframes` show none."""
    unseen: bool = False
    """Known by voice, so that they need no box."""

    @property
    def appearance(self) -> Appearance:
        return Appearance(self.face, self.keyframes, self.joined)

    @property
    def is_named(self) -> bool:
        """By the user."""
        return not re.fullmatch(r"Talker \d+", self.name)

    def __post_init__(self) -> None:
        if self.level_db > MAX_LEVEL_DB:
            raise WorkbenchError(f"{self.name}'s level is above {MAX_LEVEL_DB} dB")


@dataclass(frozen=True)
class Rest:
    """The remix's share of what no talker has: noise, music and unseen voices."""

    level_db: float = 0.0
    muted: bool = False

    def __post_init__(self) -> None:
        if self.level_db > MAX_LEVEL_DB:
            raise WorkbenchError(f"the rest's level is above {MAX_LEVEL_DB} dB")


@dataclass(frozen=True)
class Settings:
    choice: MethodSettings = MethodSettings()
    curve: GainCurve = GainCurve()
    own_curves: tuple[tuple[int, GainCurve], ...] = ()
    """By talker key. Everyone else shares `curve`."""

    def curve_of(self, key: int | None) -> GainCurve:
        return next((curve for owner, curve in self.own_curves if owner == key), self.curve)

    def has_own_curve(self, key: int | None) -> bool:
        return key in dict(self.own_curves)

    def with_own_curve(self, key: int, curve: GainCurve | None) -> "Settings":
        others = tuple(pair for pair in self.own_curves if pair[0] != key)
        return replace(self, own_curves=others if curve is None else (*others, (key, curve)))

    def with_curve(self, key: int | None, curve: GainCurve) -> "Settings":
        """Change the curve that this talker uses, be it their own or the shared one."""
        if key is not None and self.has_own_curve(key):
            return self.with_own_curve(key, curve)
        return replace(self, curve=curve)


@dataclass(frozen=True)
class Snapshot:
    name: str
    settings: Settings


@dataclass(frozen=True)
class Project:
    videos: tuple[Video, ...] = ()
    audio: tuple[Path, ...] = ()
    """One file, or one a microphone. If there are none, the videos give it."""
    sound_track: int = 0
    talkers: tuple[Talker, ...] = ()
    settings: Settings = Settings()
    snapshots: tuple[Snapshot, ...] = ()
    rest: Rest = Rest()
    mends: tuple[Mend, ...] = ()
    """In the order in which they apply."""
    alignments: tuple[Alignment, ...] = ()
    """One for each of `audio` after the first, or none until they have been found."""

    def __post_init__(self) -> None:
        if self.alignments and len(self.alignments) != len(self.audio) - 1:
            raise WorkbenchError("give one offset for each sound file after the first")
        for alignment in self.alignments:
            _check_alignment(alignment)
        if len(self.talkers) > MAX_TALKERS:
            raise WorkbenchError(
                f"there are {len(self.talkers)} talkers and the limit is {MAX_TALKERS}; "
                "place a box on each mouth that matters"
            )
        if len({talker.key for talker in self.talkers}) < len(self.talkers):
            raise WorkbenchError("two talkers have the same key")
        for talker in self.talkers:
            if not 0 <= talker.video < len(self.videos):
                raise WorkbenchError(f"{talker.name} is in a video that the project does not have")
            if not (talker.unseen or talker.appearance.sightings()):
                raise WorkbenchError(f"{talker.name} needs at least one mouth box")

    @property
    def stem(self) -> str:
        """What exported files are named after."""
        return self.videos[0].path.stem if self.videos else "untitled"

    @property
    def curves(self) -> tuple[GainCurve, ...]:
        return tuple(self.settings.curve_of(talker.key) for talker in self.talkers)

    @property
    def keys(self) -> tuple[int, ...]:
        return tuple(talker.key for talker in self.talkers)

    @property
    def usable_mends(self) -> tuple[Mend, ...]:
        """Those whose talkers are all in the project."""
        known = {None, REST_KEY, *self.keys}
        return tuple(m for m in self.mends if m.source in known and m.target in known)

    def name_of(self, key: int) -> str:
        return next((talker.name for talker in self.talkers if talker.key == key), "the rest")

    def files(self) -> Iterator[Path]:
        yield from (video.path for video in self.videos)
        yield from self.audio
        for talker in self.talkers:
            yield from filter(None, (talker.speaker, talker.reference))

    def index_of(self, key: int | None) -> int | None:
        return next((at for at, talker in enumerate(self.talkers) if talker.key == key), None)

    def with_talker(self, key: int, **changes: Any) -> "Project":
        talkers = (replace(each, **changes) if each.key == key else each for each in self.talkers)
        return replace(self, talkers=tuple(talkers))

    def with_rest(self, **changes: Any) -> "Project":
        return replace(self, rest=replace(self.rest, **changes))

    def with_video(self, index: int, **changes: Any) -> "Project":
        videos = list(self.videos)
        videos[index] = replace(videos[index], **changes)
        return replace(self, videos=tuple(videos))

    def with_settings(self, settings: Settings) -> "Project":
        return replace(self, settings=settings)

    def with_choice(self, **changes: Any) -> "Project":
        choice = replace(self.settings.choice, **changes)
        return self.with_settings(replace(self.settings, choice=choice))

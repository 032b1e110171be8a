"""What exported files are called."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from avworkbench.errors import WorkbenchError
from avworkbench.media.remux import editing_suffix
from avworkbench.media.sound_writer import SOUND_FORMATS, SoundFormat
from avworkbench.workflow.project.document import MAX_TALKERS, Project

EXPORT_KINDS = ("video", "multichannel", "rttm")
NUMBERED = tuple(f"speaker{number}" for number in range(1, MAX_TALKERS + 1))
# A talker may not take the name of another export.
RESERVED = ("rest", "tracks", "remix", *NUMBERED)
LONGEST_LABEL_BYTES = 80
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]')


def sound_format(name: str) -> SoundFormat:
    if name not in SOUND_FORMATS:
        raise WorkbenchError(f"format {name!r} is not one of {', '.join(SOUND_FORMATS)}")
    return SOUND_FORMATS[name]


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Numbers any name that repeats another, as a file system that ignores case would see it."""
    seen, found = set(map(_folded, taken)), []
    for name in names:
        free = next(each for n in count(1) if _folded(each := _numbered(name, n)) not in seen)
        seen.add(_folded(free))
        found.append(free)
    return found


def _numbered(name: str, number: int) -> str:
    return f"{name}-{number}" if number > 1 else name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def talker_labels(project: Project, named: bool = True) -> list[str]:
    """Each talker's part of a file name: `speakerN`, or if `named`, any name that the user gave."""
    own = {
        index: label
        for index, talker in enumerate(project.talkers)
        if named and talker.is_named and (label := _safe(talker.name))
    }
    own = dict(zip(own, distinct(own.values(), RESERVED), strict=True))
    return [own.get(index, NUMBERED[index]) for index in range(len(project.talkers))]


def _safe(name: str) -> str:
    plain = _NOT_IN_FILE_NAMES.sub("_", " ".join(name.split()))
    return plain.encode(errors="ignore")[:LONGEST_LABEL_BYTES].decode(errors="ignore").strip(". ")


def sound_paths(project: Project, folder: Path, suffix: str, labels: Iterable[str]) -> list[Path]:
    return [folder / f"{project.stem}.{label}{suffix}" for label in labels]


def track_paths(project: Project, folder: Path, suffix: str, named: bool = False) -> list[Path]:
    """Each talker's file, and then the rest's."""
    return sound_paths(project, folder, suffix, [*talker_labels(project, named), "rest"])


def export_path(project: Project, folder: Path, kind: str) -> Path:
    if kind not in EXPORT_KINDS:
        raise WorkbenchError(f"export {kind!r} is not one of {', '.join(EXPORT_KINDS)}")
    if kind == "video":
        return folder / f"{project.stem}.tracks{editing_suffix(project.videos[0].path)}"
    return folder / (project.stem + (".rttm" if kind == "rttm" else ".tracks.wav"))


def export_paths(project: Project, folder: Path, kinds: str | Sequence[str]) -> dict[str, Path]:
    listed = [kinds] if isinstance(kinds, str) else kinds or ()
    return {kind: export_path(project, folder, kind) for kind in listed}

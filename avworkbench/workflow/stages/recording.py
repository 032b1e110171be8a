"""A project's sound: every channel of every file on one timeline."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr

from avworkbench.engine.av.sync.alignment import Alignment
from avworkbench.engine.core.sliced import Columns, SlicedArray, read_padded, spans
from avworkbench.errors import WorkbenchError
from avworkbench.media.container import probe
from avworkbench.media.sound import BLOCK_SAMPLES, SoundStream, open_sound
from avworkbench.progress import Progress
from avworkbench.workflow.project.document import MAX_OFFSET_S, Project, Video
from avworkbench.workflow.stages.channels import arrange_channels
from avworkbench.workflow.stages.devices import aligned, described, find_alignment
from avworkbench.workflow.storage.memo import stamp
from avworkbench.workflow.storage.spill import SpilledArray, spill

MAX_CHANNELS = 8
POLL_S = 0.05


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Several files' channels as one array. Shorter files end in silence."""

    parts: tuple[SlicedArray, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), sum(part.shape[1] for part in self.parts)

    def __len__(self) -> int:
        return max(map(len, self.parts))

    def __getitem__(self, span: slice) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        return np.hstack([read_padded(part, start, max(start, stop)) for part in self.parts])


@dataclass(frozen=True, eq=False)
class Recording:
    microphones: SlicedArray
    rate: int
    length: int
    """In samples. While the sound is still being decoded, the length that is expected."""
    dropped_channels: tuple[str, ...] = ()
    complete: bool = True
    notes: tuple[str, ...] = ()
    """What the user should know about the sound that was used."""
    alignments: tuple[Alignment, ...] = ()
    """Of each file after the first, as given or found."""

    @property
    def mixture(self) -> SlicedArray:
        return Columns(self.microphones, (0,))

    @property
    def duration_s(self) -> float:
        return self.length / self.rate

    def wait_for(self, time_s: float, progress: Progress) -> None:
        """Until the sound is decoded that far. If it never will be, `progress` must cancel."""
        while not self.complete and len(self.microphones) < time_s * self.rate:
            progress(0)
            time.sleep(POLL_S)


def sound_files(project: Project) -> tuple[Path, ...]:
    if project.audio:
        return project.audio
    if videos := _videos_with_sound(project):
        return tuple(video.path for video in videos)
    for video in project.videos:
        probe(video.path)  # A file that cannot be read has a better error.
    raise WorkbenchError(f"{project.videos[0].path}: has no sound; give the sound as its own file")


def given_alignments(project: Project) -> tuple[Alignment | None, ...]:
    """For each of `sound_files` after the first. A video's sound moves with its picture."""
    if project.audio:
        return project.alignments or (None,) * (len(project.audio) - 1)
    return tuple(v.alignment if v.synced else None for v in _videos_with_sound(project)[1:])


def with_alignments(project: Project, found: Sequence[Alignment]) -> Project:
    """Writes a recording's alignments into its project."""
    if project.audio:
        return replace(project, alignments=tuple(found))
    for video, each in zip(_videos_with_sound(project)[1:], found, strict=True):
        project = project.with_video(project.videos.index(video), **vars(each), synced=True)
    return project


def _videos_with_sound(project: Project) -> list[Video]:
    return [video for video in project.videos if _has_sound(video.path, stamp(video.path))]


@lru_cache(maxsize=64)
def _has_sound(path: Path, its_stamp: Hashable) -> bool:
    with suppress(WorkbenchError):
        return probe(path).sound_tracks > 0
    return False


def resampled(stream: SoundStream, rate: int) -> Iterator[np.ndarray]:
    if stream.rate == rate:
        yield from stream.blocks()
        return
    resampler = soxr.ResampleStream(stream.rate, rate, stream.channels)
    for block in stream.blocks():
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros((0, stream.channels), np.float32), last=True)


def read_recording(
    files: Sequence[Path],
    track: int,
    progress: Progress,
    on_start: Callable[[Recording], None] = lambda recording: None,
    given: Sequence[Alignment | None] = (),
    are_videos: bool = False,
) -> Recording:
    """`on_start` gets a recording that can be played while it fills.

    `given` is for the files after the first, and what it lacks is found from the sound. Of videos,
    only the first has its `track` chosen, and may give stereo. The others give one channel each.
    """
    streams = [open_sound(file, 0 if are_videos and n else track) for n, file in enumerate(files)]
    columns = [list(range(stream.channels)) for stream in streams]
    if are_videos and len(files) > 1:
        whole = int(streams[0].channels <= min(2, MAX_CHANNELS + 1 - len(files)))
        columns[whole:] = [[stream.speech_channel] for stream in streams[whole:]]
    rate, channels = max(s.rate for s in streams), sum(map(len, columns))
    if channels > MAX_CHANNELS:
        raise WorkbenchError(
            f"{files[0]}: {channels} channels are over the limit of {MAX_CHANNELS}"
        )
    parts = tuple(SpilledArray((len(kept),), np.float32) for kept in columns)
    expected = round(max(stream.stated_duration_s or 0 for stream in streams) * rate)
    speech = columns[0].index(streams[0].speech_channel)
    filling = Recording(Columns(parts[0], (speech,)), rate, expected, complete=False)
    steps = 2 * len(parts) - 1
    for index, (stream, part) in enumerate(zip(streams, parts, strict=True)):
        for count, block in enumerate(resampled(stream, rate)):
            part.append(block[:, columns[index]])
            progress.step(index, steps)(len(part) / max(expected, 1))
            if index == count == 0:
                on_start(filling)

    notes, alignments, placed = [], [], []
    for index, (file, part) in enumerate(zip(files[1:], parts[1:], strict=True)):
        step = progress.step(len(parts) + index, steps)
        alignment = given[index] if given else None
        alignment = alignment or find_alignment(filling.mixture, part, rate, step.part(0, 0.7))
        if alignment is None or abs(alignment.offset_s) > MAX_OFFSET_S:
            alignment, option = Alignment(), "--offset" if are_videos else "--audio-offset"
            # Files of one length were cut together.
            notes += (len(part) != len(parts[0])) * [
                f"{file.name} shares no sound with {files[0].name}, so both are taken to start "
                f"together; if they do not, give the offset ({option})"
            ]
        elif alignment != Alignment():
            notes.append(f"{file.name}: its sound is placed {described(alignment)}")
        alignments.append(alignment)
        placed.append(aligned(part, rate, alignment, step.part(0.7, 1)))

    array = SideBySide((parts[0], *placed)) if placed else parts[0]
    found = arrange_channels(array, rate, streams[0], len(parts[0]))
    notes[:0] = found.notes
    if not any(array[start:stop].any() for start, stop in spans(len(array), BLOCK_SAMPLES)):
        notes.append("the sound is silent, and so is every output")
    notes += [
        f"{stream.path.name}: its first sound track cannot be decoded, "
        f"so track {stream.track + 1} is used"
        for stream in streams
        if stream.track != track
    ]
    if streams[0].track == 0 and streams[0].tracks > 1:
        notes.append(
            f"{files[0].name} has {streams[0].tracks} sound tracks, and only the first is used; "
            "another can be chosen (--track)"
        )
    return Recording(
        found.microphones, rate, len(array), found.dropped, True, tuple(notes), tuple(alignments)
    )


def read_first_channel(path: Path, rate: int) -> SlicedArray:
    """A true source or an estimate, as `(samples, 1)` at `rate`."""
    return spill(block[:, :1] for block in resampled(open_sound(path), rate))

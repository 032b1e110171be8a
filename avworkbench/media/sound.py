"""Decoding sound onto its file's timeline."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from avworkbench.engine.core.sliced import spans
from avworkbench.errors import WorkbenchError
from avworkbench.media.container import open_media, picture_stream, probe, stated_end_s
from avworkbench.media.timestamps import is_join, joined_key_frames

log = logging.getLogger(__name__)

BLOCK_SAMPLES = 1 << 16
MAX_DURATION_S = 12 * 3600
MIN_RATE, MAX_RATE = 4000, 192_000
# Containers round timestamps, some to 10 ms, so a smaller jump is not a gap.
TIMESTAMP_SLACK_S = 0.02
# Each join of clips adds codec padding, which must go or the sound falls behind the picture.
LEAST_OVERLAP_S = 0.015
NEARBY_FRAMES = 16
"""A jump is judged against the timestamps of this many frames on either side."""
MOST_JITTER_S = 0.1
MPEG_TICKS_PER_S = 90_000
NOTABLE_GAP_S = 0.1
NOTABLE_SHORTFALL_S = 1.0

Timed = tuple[float, np.ndarray]
"""Samples, after their time."""


@dataclass(frozen=True)
class SoundStream:
    """One of a file's sound tracks. `blocks()` decodes it."""

    path: Path
    track: int
    rate: int
    channels: int
    speech_channel: int
    """The centre of a surround mix, or else the first channel."""
    origin_s: float
    stated_duration_s: float | None
    channel_names: tuple[str, ...] = ()
    """FFmpeg's, such as FL, FC and LFE."""
    tracks: int = 1
    """How many the file has."""

    def blocks(self, warns: bool = True) -> Iterator[np.ndarray]:
        """float32 `(samples, channels)` from time zero on, with silence in any gap."""
        pieces: list[np.ndarray] = []
        waiting = total = 0
        with open_media(self.path) as container:
            for piece in self._placed(container, warns):
                if waiting >= BLOCK_SAMPLES:
                    yield _joined(pieces)
                    pieces, waiting = [], 0
                pieces.append(piece)
                waiting += len(piece)
                total += len(piece)
            padding = total - self._exact_length(container)
        if not total:
            raise WorkbenchError(f"{self.path}: its sound track is empty or cannot be decoded")
        yield _joined(pieces)[: -padding if 0 < padding < len(pieces[-1]) else None]

    def _exact_length(self, container: InputContainer) -> int:
        """MP4 says where the sound ends inside its last, padded frame. 0 for other formats."""
        stream = container.streams.audio[self.track]
        if "mp4" not in container.format.name or not stream.duration:
            return 0
        return round((stated_end_s(stream) - self.origin_s) * self.rate)

    def _placed(self, container: InputContainer, warns: bool) -> Iterator[np.ndarray]:
        position, has_picture = 0, picture_stream(container) is not None
        damaged_s: list[float] = []
        frames = self._following_on(self._decoded(container, damaged_s), has_picture)
        added_s = 0.0
        for samples, lateness_s, at in _with_lateness(frames, self.rate):
            gap_s = lateness_s[at] - added_s
            if position and not _lasts(lateness_s, at, added_s):
                gap_s = 0.0
            _check_duration(self.path, position / self.rate + gap_s)
            gap = round(gap_s * self.rate)
            if gap > 0:
                if position and gap_s > NOTABLE_GAP_S:
                    damaged_s += [position / self.rate, (position + gap) / self.rate]
                for start, stop in spans(gap, BLOCK_SAMPLES):
                    yield np.zeros((stop - start, self.channels), np.float32)
            elif has_picture and -gap_s > LEAST_OVERLAP_S:
                gap = max(gap, -len(samples))
            else:
                gap = 0
            yield samples[max(-gap, 0) :]
            position, added_s = position + gap + len(samples), added_s + gap / self.rate
        if warns:
            self._warn(damaged_s, position / self.rate, container)

    def _following_on(self, frames: Iterable[Timed], has_picture: bool) -> Iterator[Timed]:
        """Where joined files start their clock again, the sound moves as far as the picture."""
        shifts_s: Iterator[float] | None = None
        shift_s, reached_s = 0.0, None
        for time_s, samples in frames:
            if reached_s is not None and is_join(time_s + shift_s - reached_s):
                shifts_s = shifts_s or iter(_picture_shifts_s(self.path) if has_picture else ())
                shift_s = next(shifts_s, shift_s)
                if is_join(-abs(time_s + shift_s - reached_s)):
                    shift_s = reached_s - time_s
            reached_s = time_s + shift_s + len(samples) / self.rate
            yield time_s + shift_s, samples

    def _decoded(self, container: InputContainer, damaged_s: list[float]) -> Iterator[Timed]:
        stream = container.streams.audio[self.track]
        layout = stream.codec_context.layout.name
        resampler, form = None, None
        reached_s = 0.0
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    damaged_s.append(reached_s)
                    continue
                for frame in frames:
                    starts_s = reached_s if frame.time is None else frame.time - self.origin_s
                    reached_s = starts_s + frame.samples / frame.rate
                    # Broadcast sound can change form midway, and a resampler takes only one.
                    if (now := (frame.format.name, frame.layout.name, frame.rate)) != form:
                        layout = frame.layout.name if resampler is None else layout
                        resampler, form = av.AudioResampler("flt", layout, self.rate), now
                    for packed in resampler.resample(frame) if resampler else ():
                        count = packed.samples * self.channels
                        plane = np.frombuffer(bytes(packed.planes[0]), np.float32, count)
                        yield starts_s, plane.reshape(-1, self.channels)
        except av.FFmpegError:
            damaged_s.append(reached_s)

    def _warn(self, damaged_s: list[float], reached_s: float, container: InputContainer) -> None:
        if damaged_s:
            span = " to ".join(dict.fromkeys(f"{end(damaged_s):.1f} s" for end in (min, max)))
            log.warning("%s: its sound is damaged at %s; what is lost is silent", self.path, span)
        stated_s = stated_end_s(container.streams.audio[self.track]) - self.origin_s
        if reached_s and stated_s > reached_s + NOTABLE_SHORTFALL_S:
            log.warning(
                "%s: its sound is missing from %.2f to %.2f s; the file seems to be cut short",
                *(self.path, reached_s, stated_s),
            )


def _picture_shifts_s(path: Path) -> list[float]:
    """Of each part after the first."""
    shifts = groupby(key.shift for key in joined_key_frames(path))
    return [shift / MPEG_TICKS_PER_S for shift, _ in islice(shifts, 1, None)]


def _with_lateness(
    frames: Iterable[Timed], rate: int
) -> Iterator[tuple[np.ndarray, deque[float], int]]:
    """Each frame, how far the timestamps near it lie past the samples' count, and its index."""
    lateness_s: deque[float] = deque(maxlen=2 * NEARBY_FRAMES + 1)
    waiting: deque[np.ndarray] = deque()
    played = 0
    for time_s, samples in frames:
        lateness_s.append(time_s - played / rate)
        waiting.append(samples)
        played += len(samples)
        if len(waiting) > NEARBY_FRAMES:
            yield waiting.popleft(), lateness_s, len(lateness_s) - len(waiting) - 1
    while waiting:
        yield waiting.popleft(), lateness_s, len(lateness_s) - len(waiting) - 1


def _lasts(lateness_s: deque[float], at: int, added_s: float) -> bool:
    """Is this frame's jump a gap or an overlap, and not just timestamps that waver?"""
    if -LEAST_OVERLAP_S <= lateness_s[at] - added_s <= TIMESTAMP_SLACK_S:
        return False
    gaps_s = np.array(lateness_s) - added_s
    # Lost or repeated sound moves the timestamps one way, and jitter moves them both ways.
    rise_s, fall_s = ((x - np.minimum.accumulate(x)).max() for x in (gaps_s, -gaps_s))
    jitter_s = min(rise_s, fall_s, MOST_JITTER_S)
    is_gap = gaps_s[at:].min() > TIMESTAMP_SLACK_S + jitter_s
    return is_gap or gaps_s[at:].max() < -LEAST_OVERLAP_S - jitter_s


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return np.nan_to_num(np.concatenate(pieces), copy=False, posinf=0.0, neginf=0.0)


def _check_duration(path: Path, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise WorkbenchError(f"{path}: is longer than the limit of {MAX_DURATION_S // 3600} hours")


def open_sound(path: Path, track: int = 0) -> SoundStream:
    """Track 0 stands for the first one that can be decoded."""
    info = probe(path)
    track = track or info.first_track
    if not info.sound_tracks:
        raise WorkbenchError(f"{path}: has no sound track")
    if not 0 <= track < info.sound_tracks:
        raise WorkbenchError(f"{path}: has no sound track {track + 1}; it has {info.sound_tracks}")
    _check_duration(path, info.duration_s or 0.0)
    with open_media(path) as container:
        context = container.streams.audio[track].codec_context
        if context is None or not context.rate or not context.channels:
            raise WorkbenchError(f"{path}: its sound track is in a format that cannot be decoded")
        if not MIN_RATE <= context.rate <= MAX_RATE:
            raise WorkbenchError(
                f"{path}: its rate of {context.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz"
            )
        names = tuple(channel.name for channel in context.layout.channels)
        # Microphone arrays are saved losslessly, under whatever layout has their channel count.
        surround = "FC" in names and not context.codec.lossless
        speech = names.index("FC") if surround else 0
        form, clock = (context.rate, context.channels, speech), (info.origin_s, info.duration_s)
        return SoundStream(path, track, *form, *clock, names, info.sound_tracks)


def read_sound(path: Path) -> tuple[np.ndarray, int]:
    """A whole sound track as float32 `(samples, channels)`, and its sample rate."""
    stream = open_sound(path)
    return np.concatenate(list(stream.blocks())), stream.rate

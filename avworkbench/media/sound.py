"""Decoding sound onto its file's timeline."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from avworkbench.engine.core.sliced import spans
from avworkbench.errors import WorkbenchError
from avworkbench.media.container import open_media, picture_stream, probe, stated_end_s

log = logging.getLogger(__name__)

BLOCK_SAMPLES = 1 << 16
MAX_DURATION_S = 12 * 3600
MIN_RATE, MAX_RATE = 4000, 192_000
# Containers round timestamps, some to 10 ms, so a smaller jump is not a gap.
TIMESTAMP_SLACK_S = 0.02
# Each join of clips adds codec padding, which must go or the sound falls behind the picture.
# A longer step back is a clock that starts again, and the sound simply follows on.
OVERLAP_LIMITS_S = (0.015, 1.0)
NOTABLE_GAP_S = 0.1
NOTABLE_SHORTFALL_S = 1.0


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

    def blocks(self) -> Iterator[np.ndarray]:
        """float32 `(samples, channels)` from time zero on, with silence in any gap."""
        pieces: list[np.ndarray] = []
        waiting = total = 0
        with open_media(self.path) as container:
            for piece in self._placed(container):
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

    def _placed(self, container: InputContainer) -> Iterator[np.ndarray]:
        position, has_picture = 0, picture_stream(container) is not None
        for time_s, samples in self._decoded(container):
            gap = 0 if time_s is None else round((time_s - self.origin_s) * self.rate) - position
            _check_duration(self.path, (position + gap) / self.rate)
            if gap > (TIMESTAMP_SLACK_S * self.rate if position else 0):
                for start, stop in spans(gap, BLOCK_SAMPLES):
                    yield np.zeros((stop - start, self.channels), np.float32)
                position += gap
            elif has_picture and OVERLAP_LIMITS_S[0] < -gap / self.rate < OVERLAP_LIMITS_S[1]:
                samples = samples[-gap:]
            yield samples
            position += len(samples)

    def _decoded(self, container: InputContainer) -> Iterator[tuple[float | None, np.ndarray]]:
        stream = container.streams.audio[self.track]
        layout = stream.codec_context.layout.name
        resampler, form = None, None
        damaged_s: list[float] = []
        reached_s = 0.0
        try:
            for packet in container.demux(stream):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    damaged_s.append(reached_s)
                    continue
                for frame in frames:
                    starts_s = (frame.time or 0) - self.origin_s
                    if form and starts_s > reached_s + NOTABLE_GAP_S:
                        damaged_s += [reached_s, starts_s]
                    reached_s = starts_s + frame.samples / frame.rate
                    # Broadcast sound can change form midway, and a resampler takes only one.
                    if (now := (frame.format.name, frame.layout.name, frame.rate)) != form:
                        layout = frame.layout.name if resampler is None else layout
                        resampler, form = av.AudioResampler("flt", layout, self.rate), now
                    for packed in resampler.resample(frame) if resampler else ():
                        count = packed.samples * self.channels
                        plane = np.frombuffer(bytes(packed.planes[0]), np.float32, count)
                        yield frame.time, plane.reshape(-1, self.channels)
        except av.FFmpegError:
            damaged_s.append(reached_s)
        if damaged_s:
            span = " to ".join(dict.fromkeys(f"{damaged_s[at]:.1f} s" for at in (0, -1)))
            log.warning("%s: its sound is damaged at %s; what is lost is silent", self.path, span)
        stated_s = stated_end_s(stream) - self.origin_s
        if form and stated_s > reached_s + NOTABLE_SHORTFALL_S:
            log.warning(
                "%s: its sound is missing from %.2f to %.2f s; the file seems to be cut short",
                *(self.path, reached_s, stated_s),
            )


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return np.nan_to_num(np.concatenate(pieces), copy=False, posinf=0.0, neginf=0.0)


def _check_duration(path: Path, duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise WorkbenchError(f"{path}: is longer than the limit of {MAX_DURATION_S // 3600} hours")


def open_sound(path: Path, track: int = 0) -> SoundStream:
    info = probe(path)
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

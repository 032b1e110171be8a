"""Decoding and seeking a picture stream, past any damage."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from math import inf
from pathlib import Path

import av
from av.container import InputContainer

from avworkbench.errors import WorkbenchError
from avworkbench.media.container import picture_stream, probe
from avworkbench.media.timestamps import (
    DECODING_ORDER_FORMATS,
    JOIN_S,
    JOINABLE_FORMATS,
    DisplayOrder,
    following_on,
    joined_key_frames,
)

SAME_TIME_S = 1e-6
READ_AHEAD_PACKETS = 1000
DAMAGE_SPANS_NAMED = 5

TimedFrames = Iterator[tuple[float, av.VideoFrame]]


class PictureDecoder:
    """Only the iterator that it gave last may be used."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        stream = picture_stream(container)
        if stream is None:
            raise WorkbenchError(f"{path}: has no picture; choose a video that shows the talkers")
        if stream.codec_context is None or stream.time_base is None:
            raise WorkbenchError(f"{path}: its picture is in a format that cannot be decoded")
        # FFmpeg's threads decode the next frames while the caller works on this one.
        stream.codec_context.thread_type = "AUTO"
        info = probe(path)
        self.path, self.stream, self.duration_s = path, stream, info.duration_s
        self.stated_frame_s = float(1 / (stream.average_rate or 25))
        self._container = container
        self._origin_s = info.origin_s
        self._tick_s = stream.time_base
        self._damage_s: list[list[float]] = []
        self._latest_s = 0.0
        self._shift = 0
        # A joined file states the duration of one part.
        self._is_joinable = container.format.name in JOINABLE_FORMATS
        self._in_decoding_order = container.format.name in DECODING_ORDER_FORMATS
        self._position, self._bytes = 0, container.size or 0

    def frames(self) -> TimedFrames:
        """The frames from where the file stands, with strictly rising times."""
        return self._frames(self._packets())

    def frames_from(self, time_s: float, earlier: int) -> TimedFrames:
        """Frames from the one on show at `time_s`, after up to `earlier` of those before it."""
        # MPEG program streams give wrong times to the first frames after a seek.
        margin_s = JOIN_S if self._container.format.name == "mpeg" else 0.0
        while True:
            # Some containers land after the time asked for, or between key frames.
            from_start = time_s - margin_s <= 0
            self._seek(-JOIN_S if from_start else time_s - margin_s)
            # Skipping frames would spoil the count that gives them their display order.
            counted = self._in_decoding_order
            frames = self._frames(self._packets() if counted else self._hurried(time_s, earlier))
            passed: deque[tuple[float, av.VideoFrame]] = deque(maxlen=earlier + 1)
            for entry in frames:
                if entry[0] > time_s + SAME_TIME_S:
                    frames = chain([entry], frames)
                    break
                passed.append(entry)
            if passed or from_start:
                return chain(passed, frames)
            margin_s = 2 * margin_s + 0.5

    def fraction_read(self, time_s: float, start_s: float, stop_s: float) -> float:
        if stop_s == inf and not self._is_joinable:
            stop_s = self.duration_s or inf
        if start_s < stop_s < inf:
            return (time_s - start_s) / (stop_s - start_s)
        return self._position / max(self._bytes, 1)

    def damage(self) -> list[str]:
        """A line on what was wrong with the frames so far, or none."""
        named = self._damage_s[:DAMAGE_SPANS_NAMED]
        spans = ", ".join(f"from {start:.2f} to {stop:.2f} s" for start, stop in named)
        more = " and later" if len(self._damage_s) > len(named) else ""
        return [f"its picture is damaged {spans}{more}; what is readable was used"] * bool(named)

    def shortfall(self) -> list[str]:
        """Once the picture has been read to its end, a line on what is missing, or none."""
        stated_s = self._time_s((self.stream.start_time or 0) + (self.stream.duration or 0))
        if not (self.stream.duration and self._truncated() and stated_s > self._latest_s + JOIN_S):
            return []
        return [
            f"its picture is missing from {self._latest_s:.2f} to {stated_s:.2f} s;"
            " the file seems to be cut short"
        ]

    def _truncated(self) -> bool:
        index = self.stream.index_entries
        return len(index) > 0 and index[len(index) - 1].pos >= self._bytes

    def _time_s(self, ticks: int) -> float:
        return ticks * self._tick_s.numerator / self._tick_s.denominator - self._origin_s

    def _seek(self, time_s: float) -> None:
        ticks = int((time_s + self._origin_s + SAME_TIME_S) / self._tick_s)
        try:
            if self._is_joinable and (keys := joined_key_frames(self.path)):
                passed = bisect_right(keys, ticks, key=lambda key: key.ticks)
                _, position, self._shift = keys[passed - 1] if passed else (0, 0, 0)
                self._container.seek(position, unsupported_byte_offset=True)
            else:
                self._container.seek(ticks, stream=self.stream)
        except av.FFmpegError:
            # Some containers refuse a time before their first frame.
            with suppress(av.FFmpegError):
                self._container.seek(self.stream.start_time or 0, stream=self.stream)
        self.stream.codec_context.flush_buffers()

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet, _ in following_on(self.stream, self._shift):
                self._position = packet.pos or self._position
                yield packet
        except av.FFmpegError:
            self._note_damage(self._latest_s)

    def _hurried(self, time_s: float, earlier: int) -> Iterator[av.Packet]:
        """Packets, with the decoder told to skip frames that are neither wanted nor referred to."""
        packets = self._packets()
        ahead = []
        for packet in islice(packets, READ_AHEAD_PACKETS):
            ahead.append(packet)
            if packet.dts is not None and self._time_s(packet.dts) > time_s:
                break
        due = sorted(p.pts for p in ahead if p.pts is not None and self._time_s(p.pts) <= time_s)
        wanted_from = due[-earlier - 2 :][0] if due else -inf
        for packet in chain(ahead, packets):
            unwanted = packet.pts is not None and packet.pts < wanted_from
            self.stream.codec_context.skip_frame = "NONREF" if unwanted else "DEFAULT"
            yield packet

    def _frames(self, packets: Iterable[av.Packet]) -> TimedFrames:
        if not self._in_decoding_order:
            return self._timed(self._decoded(packets))
        order = DisplayOrder(self.stream)
        return self._timed(order.place(self._decoded(order.mark(packets))))

    def _decoded(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        for packet in chain(packets, [None]):
            try:
                yield from self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._note_damage(self._latest_s)

    def _timed(self, frames: Iterable[av.VideoFrame]) -> TimedFrames:
        previous_s = None
        for frame in frames:
            next_s = 0.0 if previous_s is None else previous_s + self.stated_frame_s
            time_s = next_s if frame.pts is None else self._time_s(frame.pts)
            if frame.is_corrupt:
                self._note_damage(time_s)
            if previous_s is None or time_s > previous_s + 4 * SAME_TIME_S:
                previous_s = self._latest_s = time_s
                yield time_s, frame

    def _note_damage(self, time_s: float) -> None:
        if not self._damage_s or abs(time_s - self._damage_s[-1][1]) > JOIN_S:
            self._damage_s.append([time_s, time_s])
        self._damage_s[-1][1] = max(self._damage_s[-1][1], time_s + self.stated_frame_s)

"""A copy of a video with new sound. The picture's packets are copied, never re-encoded."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.errors import WorkbenchError
from avworkbench.media.container import open_media, picture_stream, probe
from avworkbench.progress import Progress

SOUND_CODECS = {".mp4": "aac", ".mov": "aac", ".m4v": "aac", ".mkv": "flac", ".webm": "libopus"}
LOSSY_BITS_PER_S = 192_000
FALLBACK_RATE = 48_000
BLOCK_SAMPLES = 1 << 14


def suitable_suffix(video: Path) -> str:
    """The video's own kind of file where we can write it, or else Matroska, which holds any."""
    return suffix if (suffix := video.suffix.lower()) in SOUND_CODECS else ".mkv"


def replace_sound(
    video: Path,
    target: Path,
    sound: SlicedArray,
    rate: int,
    gain: float,
    delay_s: float,
    progress: Progress,
) -> None:
    """`sound` is `(samples, 1)` from time zero. The picture is moved `delay_s` later."""
    if (codec := SOUND_CODECS.get(target.suffix.lower())) is None:
        raise WorkbenchError(f"a video's name must end in one of {', '.join(SOUND_CODECS)}")
    # Files cannot start before zero, so an early picture moves the sound later instead.
    shift_s, lead = max(delay_s, 0) - probe(video).origin_s, round(max(-delay_s, 0) * rate)
    try:
        with open_media(video) as source, av.open(str(target.absolute()), "w") as output:
            picture = picture_stream(source)
            assert picture is not None and picture.time_base
            copy = output.add_stream_from_template(picture, opaque=True)
            rates = av.Codec(codec, "w").audio_rates
            track = output.add_stream(
                codec, rate if not rates or rate in rates else FALLBACK_RATE, layout="mono"
            )
            assert isinstance(track, av.AudioStream)
            track.codec_context.bit_rate = min(LOSSY_BITS_PER_S, 4 * track.codec_context.rate)
            frames, sound_s = _frames(sound, rate, gain, lead, progress), 0.0
            shift = round(shift_s / picture.time_base)
            for packet in source.demux(picture):
                if not packet.size:
                    continue
                packet.pts = None if packet.pts is None else packet.pts + shift
                packet.dts = None if packet.dts is None else packet.dts + shift
                due_s = (packet.dts or 0) * picture.time_base
                while sound_s <= due_s and (frame := next(frames, None)):
                    sound_s = frame.time or 0.0
                    output.mux(track.encode(frame))
                if packet.pts is None:
                    packet.pts = packet.dts
                packet.stream = copy
                output.mux(packet)
            for frame in chain(frames, [None]):
                output.mux(track.encode(frame))
    except OSError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise WorkbenchError(
            f"{video.name}: its picture cannot be copied into a {target.suffix} file ({error}); "
            "try .mkv"
        ) from None


def _frames(
    sound: SlicedArray, rate: int, gain: float, lead: int, progress: Progress
) -> Iterator[av.AudioFrame]:
    for start, stop in spans(len(sound), BLOCK_SAMPLES):
        progress(start / len(sound))
        samples = np.ascontiguousarray((sound[start:stop] * gain).T, np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), lead + start
        yield frame

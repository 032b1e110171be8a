"""Writing WAV and FLAC files."""

import os
from dataclasses import dataclass
from pathlib import Path

import soundfile

from avworkbench.engine.core.sliced import SlicedArray, spans
from avworkbench.progress import SILENT, Progress

BLOCK_SAMPLES = 1 << 18
# A WAV counts its bytes in 32 bits. RF64 is the same file with larger counts.
WAV_LIMIT_BYTES = 2**32 - 4096
_REFUSED = "is the disk full?"


@dataclass(frozen=True)
class SoundFormat:
    title: str
    suffix: str
    subtype: str
    sample_bytes: int

    @property
    def can_clip(self) -> bool:
        return self.subtype != "FLOAT"


SOUND_FORMATS = {
    "float": SoundFormat("WAV, 32-bit float", ".wav", "FLOAT", 4),
    "wav24": SoundFormat("WAV, 24-bit", ".wav", "PCM_24", 3),
    "wav16": SoundFormat("WAV, 16-bit", ".wav", "PCM_16", 2),
    "flac": SoundFormat("FLAC, 24-bit", ".flac", "PCM_24", 3),
}


def write_sound(
    path: Path,
    samples: SlicedArray,
    rate: int,
    form: SoundFormat,
    gain: float = 1.0,
    progress: Progress = SILENT,
) -> None:
    """Write `(samples, channels)`. Failures are `OSError`s, as for any other file."""
    length, channels = samples.shape
    too_long = form.suffix == ".wav" and length * channels * form.sample_bytes > WAV_LIMIT_BYTES
    container = "RF64" if too_long else form.suffix[1:]
    # soundfile cannot encode a POSIX name that is not in the locale's encoding.
    name = os.fsencode(path) if os.name == "posix" else path
    try:
        with soundfile.SoundFile(name, "w", rate, channels, form.subtype, format=container) as file:
            for start, stop in spans(length, BLOCK_SAMPLES):
                progress(start / length)
                file.write(samples[start:stop] * gain)
        # libsndfile does not report a failure to write a FLAC's last block.
        if length and not len(soundfile.read(name, start=length - 1)[0]):
            raise OSError(_REFUSED)
    except soundfile.LibsndfileError:
        raise OSError(_REFUSED) from None

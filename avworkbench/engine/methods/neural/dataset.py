"""Speech and lips in the form that training draws from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES, MODEL_RATE
from avworkbench.engine.vision.lip_motion import lip_motion


@dataclass(frozen=True, eq=False)
class SpeakerData:
    """One person's speech, end to end, beside their lip motion."""

    sound: np.ndarray
    """`(lip frames, LIP_FRAME_SAMPLES)` float32."""
    motion: np.ndarray
    seen: np.ndarray
    is_predicted: bool = False
    """The motion was predicted from the sound, so it lacks all that sound does not explain."""
    start_step: int = 1
    """Excerpts start at multiples of this many frames."""

    @property
    def frames(self) -> int:
        return len(self.sound)

    def __getitem__(self, frames: slice | np.ndarray) -> "SpeakerData":
        parts = self.sound[frames], self.motion[frames], self.seen[frames]
        return SpeakerData(*parts, self.is_predicted)

    def excerpt(self, frames: int, speed: float, rng: np.random.Generator) -> "SpeakerData":
        """From a random place, wrapping around. The speed moves the pitch and the formants too."""
        needed = int(frames * speed) + 2
        start = rng.integers(self.frames - needed if self.frames > 2 * needed else self.frames)
        source = self[(start - start % self.start_step + np.arange(needed)) % self.frames]
        if speed == 1:
            return source[:frames]
        sound = in_frames(soxr.resample(source.sound.ravel(), speed, 1, "LQ"))[:frames]
        places = (np.arange(frames) + 0.5) * speed - 0.5
        seen = source.seen[np.rint(places).astype(int).clip(0)]
        return SpeakerData(sound, interpolated(source.motion, places), seen, self.is_predicted)


def speaker_data(utterances: Sequence[Utterance]) -> SpeakerData:
    """Each utterance is brought to one level."""
    sounds = [levelled_frames(each.sound, each.rate) for each in utterances]
    motions = [lip_motion(u.lips, 0, len(x)) for u, x in zip(utterances, sounds, strict=True)]
    motion, seen = map(np.concatenate, zip(*motions, strict=True))
    return SpeakerData(np.concatenate(sounds), motion, seen)


def levelled_frames(sound: np.ndarray, rate: int) -> np.ndarray:
    frames = in_frames(soxr.resample(sound, rate, MODEL_RATE))
    return frames / speech_level(frames)


def in_frames(sound: np.ndarray) -> np.ndarray:
    """`(lip frames, LIP_FRAME_SAMPLES)`, without a last, partial frame."""
    whole = len(sound) // LIP_FRAME_SAMPLES * LIP_FRAME_SAMPLES
    return sound[:whole].astype(np.float32, copy=False).reshape(-1, LIP_FRAME_SAMPLES)


def speech_level(frames: np.ndarray) -> float:
    """The root mean square, with frames weighted by their amplitude so that pauses do not count."""
    power = np.vecdot(frames, frames) / frames.shape[1]
    return float(np.sqrt(power @ np.sqrt(power) / (np.sqrt(power).sum() + 1e-20)) + 1e-12)


def interpolated(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Rows at fractional indices, level beyond the ends."""
    places = places.clip(0, len(rows) - 1.001)
    before = places.astype(int)
    share = (places - before)[:, None].astype(np.float32)
    return (1 - share) * rows[before] + share * rows[before + 1]

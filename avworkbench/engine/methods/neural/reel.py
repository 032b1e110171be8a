"""Sound and lips in the form that the network takes: 16 kHz, and 25 small pictures a second."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import soxr
from jax import Array

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.vision.lips import Lips

RATE = 16_000
PICTURES_PER_S = 25
HELD_LIMITS_S = (0.05, 0.25)
PICTURE_SAMPLES = RATE // PICTURES_PER_S
PICTURE_PIXELS = 32


class Sight(NamedTuple):
    """A mouth, picture by picture. A batch has one more axis in front."""

    pictures: np.ndarray | Array
    """`(pictures, PICTURE_PIXELS, PICTURE_PIXELS)` grey levels from 0 to 255."""
    seen: np.ndarray
    """`(pictures,)` bool."""
    cuts: np.ndarray
    """`(pictures,)` bool: this picture does not continue from the one before."""


def watch(lips: Lips, first: int, stop: int) -> Sight:
    """Pictures `first` up to `stop`, whatever the video's frame rate."""
    middles_s = (np.arange(first, stop) + 0.5) / PICTURES_PER_S
    frames = lips.frame_at(middles_s)
    following = np.minimum(frames + 1, len(lips.times_s) - 1)
    span, inside = slice(frames[0], following[-1] + 1), frames - frames[0]
    # A frame held over dropped ones would look like a mouth that stops, so it fades into the next.
    gaps_s = lips.times_s[following] - lips.times_s[frames]
    is_held = (gaps_s > HELD_LIMITS_S[0]) & (gaps_s < HELD_LIMITS_S[1]) & ~lips.cuts[following]
    since_s = np.maximum(middles_s - 0.5 / PICTURES_PER_S - lips.times_s[frames], 0)
    fades = np.where(is_held & lips.seen[following], since_s / (gaps_s + 1e-9), 0).tolist()
    crops = lips.crops[span]
    size = (PICTURE_PIXELS, PICTURE_PIXELS)
    pictures = [
        cv2.resize(
            cv2.addWeighted(now, 1 - fade, then, fade, 0), size, interpolation=cv2.INTER_AREA
        )
        for now, then, fade in zip(crops[inside], crops[following - frames[0]], fades, strict=True)
    ]
    shots = np.cumsum(lips.cuts[span])[inside]
    return Sight(np.stack(pictures), lips.seen_at(middles_s), np.diff(shots, prepend=-1) != 0)


class Reel(NamedTuple):
    """Sound in rows of one picture's length, each beside its picture."""

    sound: np.ndarray
    """`(rows, PICTURE_SAMPLES)` float32."""
    pictures: np.ndarray
    seen: np.ndarray
    cuts: np.ndarray

    @property
    def rows(self) -> int:
        return len(self.sound)

    @property
    def power(self) -> np.ndarray:
        return np.einsum("rs,rs->r", self.sound, self.sound) / PICTURE_SAMPLES

    def pick(self, rows: slice | np.ndarray) -> "Reel":
        return Reel(*(part[rows] for part in self))

    def at_speed(self, speed: float) -> "Reel":
        """Played faster or slower, which moves the pitch and the formants too."""
        sound = _in_rows(soxr.resample(self.sound.ravel(), RATE * speed, RATE))
        shown = np.minimum((np.arange(len(sound)) + 0.5) * speed, self.rows - 1).astype(int)
        cuts = np.diff(np.cumsum(self.cuts)[shown], prepend=-1) != 0
        return Reel(sound, self.pictures[shown], self.seen[shown], cuts)


def join_reels(reels: Sequence[Reel]) -> Reel:
    return Reel(*map(np.concatenate, zip(*reels, strict=True)))


def unseen_reel(sound: np.ndarray) -> Reel:
    """Sound at `RATE` with no face."""
    rows = _in_rows(sound)
    nothing = np.zeros(len(rows), bool)
    pictures = np.zeros((len(rows), PICTURE_PIXELS, PICTURE_PIXELS), np.uint8)
    return Reel(rows, pictures, nothing, nothing)


def reel_of(utterance: Utterance) -> Reel:
    """The take, with its speech at a power of about one. It must hold some sound."""
    sound = _in_rows(
        soxr.resample(utterance.sound / np.abs(utterance.sound).max(), utterance.rate, RATE)
    )
    reel = Reel(sound, *map(np.asarray, watch(utterance.lips, 0, len(sound))))
    # Weighted by amplitude, so that pauses do not count.
    level = np.sqrt(np.average(reel.power, weights=np.sqrt(reel.power) + 1e-9))
    return reel._replace(sound=sound / np.float32(level + 1e-9))


def _in_rows(sound: np.ndarray) -> np.ndarray:
    rows = max(round(len(sound) / PICTURE_SAMPLES), 1)
    padded = np.pad(sound.astype(np.float32), (0, PICTURE_SAMPLES))
    return padded[: rows * PICTURE_SAMPLES].reshape(rows, PICTURE_SAMPLES)

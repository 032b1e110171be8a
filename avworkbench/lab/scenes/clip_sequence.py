"""One talker's clips, end to end, on a scene's frames and samples."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from avworkbench.engine.core.sliced import read_padded
from avworkbench.media.sound import open_sound
from avworkbench.media.video import FrameReader
from avworkbench.workflow.stages.recording import resampled


@dataclass(frozen=True)
class Clock:
    rate: int
    frames_per_s: Fraction

    def sample_at(self, frame: int) -> int:
        return round(frame * self.rate / self.frames_per_s)


class ClipSequence:
    """Each clip starts on a frame, so its lips stay in step however many clips come before."""

    def __init__(self, clips: Sequence[Path], clock: Clock) -> None:
        self.frames = 0
        self._waiting, self._clock = list(clips), clock
        self._shots: list[tuple[Path, int]] = []
        self._sounds: list[np.ndarray] = []

    def extend(self, most_frames: int) -> bool:
        """Read the next clip, up to that many frames in all. False if there is none."""
        if not self._waiting:
            return False
        clip, clock = self._waiting.pop(0), self._clock
        start = clock.sample_at(self.frames)
        wanted, blocks = clock.sample_at(most_frames) - start, []
        for block in resampled(open_sound(clip), clock.rate):
            blocks.append(block[:wanted].mean(axis=1))
            if (wanted := wanted - len(block)) <= 0:
                break
        sound = np.concatenate(blocks)
        frames = max(math.ceil((len(sound) - 1) * clock.frames_per_s / clock.rate), 1)
        self.frames += frames
        self._shots.append((clip, frames))
        self._sounds.append(read_padded(sound, 0, clock.sample_at(self.frames) - start))
        return True

    def sound(self, frames: int) -> np.ndarray:
        return np.concatenate(self._sounds)[: self._clock.sample_at(frames)]

    def pictures(self, width: int, height: int) -> Generator[np.ndarray, None, None]:
        """Every frame as RGB, fitted into that size without stretching."""
        for clip, frames in self._shots:
            with closing(FrameReader(clip)) as reader:
                for frame in range(frames):
                    middle_s = (frame + 0.5) / self._clock.frames_per_s
                    yield _fitted(reader.frame_at(middle_s, width).rgb, width, height)


def _fitted(rgb: np.ndarray, width: int, height: int) -> np.ndarray:
    if rgb.shape[:2] == (height, width):
        return rgb
    scale = min(width / rgb.shape[1], height / rgb.shape[0])
    across, down = (max(round(side * scale), 1) for side in rgb.shape[1::-1])
    left, top = (width - across) // 2, (height - down) // 2
    tile = np.zeros((height, width, 3), np.uint8)
    tile[top : top + down, left : left + across] = cv2.resize(
        rgb, (across, down), interpolation=cv2.INTER_AREA
    )
    return tile

"""The last few seconds of frames, held so that a face found late is tracked back to its start."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

BLOCK_S = 0.5
HELD_BLOCKS = 6
WINDOW_PIXELS = 150_000_000
LONGEST_STEP_S = 1 / 23.5
"""The mesh passes over frames, as long as those that it sees lie no further apart than this."""


class Picture(NamedTuple):
    number: int
    time_s: float
    grey: np.ndarray
    skipped: list[tuple[float, np.ndarray]]
    """The frames after this one that the mesh passes over."""

    @property
    def stop(self) -> int:
        return self.number + 1 + len(self.skipped)


def picture_blocks(
    frames: Iterable[tuple[float, np.ndarray]], kept_s: Collection[float] = ()
) -> Iterator[list[Picture]]:
    """The frames in blocks of about `BLOCK_S`. Those at the times `kept_s` are never skipped."""
    block: list[Picture] = []
    previous_s = 0.0
    for number, (time_s, grey) in enumerate(frames):
        next_s, previous_s = 2 * time_s - previous_s, time_s
        if (
            block
            and next_s - block[-1].time_s <= LONGEST_STEP_S
            and not any(abs(time_s - at_s) < 1e-5 for at_s in kept_s)
        ):
            block[-1].skipped.append((time_s, grey))
            continue
        if block and (time_s - block[0].time_s >= BLOCK_S or 2 * _pixels(block) > WINDOW_PIXELS):
            yield block
            block = []
        block.append(Picture(number, time_s, grey, []))
    if block:
        yield block


class Window:
    def __init__(self) -> None:
        self.times_s: list[float] = []
        """Of every frame so far."""
        self._blocks: list[list[Picture]] = []

    @property
    def pictures(self) -> list[Picture]:
        return [picture for block in self._blocks for picture in block]

    def slide(self, blocks: Iterable[list[Picture]]) -> Iterator[tuple[list[Picture], int]]:
        """Each block, and the frame number below which all must be cropped once it is tracked.

        The last block is empty, and ends the video.
        """
        held = self._blocks
        for block in blocks:
            held.append(block)
            for picture in block:
                self.times_s += [picture.time_s, *(time_s for time_s, _ in picture.skipped)]
            full = len(held) >= HELD_BLOCKS or _pixels(self.pictures) > WINDOW_PIXELS
            leaving = len(held) // 3 or len(held) - 1 if full else 0
            yield block, held[leaving][0].number
            del held[:leaving]
        yield [], len(self.times_s)


def _pixels(pictures: list[Picture]) -> int:
    return (pictures[-1].stop - pictures[0].number) * pictures[0].grey.size

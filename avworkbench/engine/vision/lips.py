"""What was seen of one talker's mouth, video frame by video frame."""

from dataclasses import dataclass, fields, replace

import numpy as np

from avworkbench.engine.core.sliced import SlicedArray

REGION_PIXELS = 100
"""Khan and Milner's mouth region is this many pixels square."""
PAPER_DCT_TERMS = 20
CROP_PIXELS = 48
DOUBTFUL_BELOW = 0.5
EDGE_SLACK_S = 0.1


@dataclass(frozen=True, eq=False)
class Lips:
    times_s: np.ndarray
    """`(frames,)` float64, strictly rising."""
    boxes: np.ndarray
    """`(frames, 4)` float32 x, y, width, height. Finite even while the face is absent."""
    confidence: np.ndarray
    """`(frames,)` float32 from 0 to 1. Exactly 0 means that the face is absent."""
    cuts: np.ndarray
    """`(frames,)` bool: this frame's crop does not continue from the one before."""
    crops: SlicedArray
    """`(frames, CROP_PIXELS, CROP_PIXELS)` uint8: the box's content, in grey."""
    dct: SlicedArray
    """`(frames, PAPER_DCT_TERMS)` float32: zig-zag DCT of the box at `REGION_PIXELS` square."""
    features: SlicedArray
    """`(frames, FEATURES)` float32 from `lip_features`. NaN where the mouth cannot be read."""

    @property
    def seen(self) -> np.ndarray:
        return self.confidence > 0

    def delayed(self, offset_s: float) -> "Lips":
        return replace(self, times_s=self.times_s + offset_s)

    def excerpt(self, frames: slice = slice(None)) -> "Lips":
        """Some of the frames, or all of them, in memory."""
        return Lips(*(getattr(self, part.name)[frames] for part in fields(self)))

    def frame_at(self, time_s: float | np.ndarray) -> np.ndarray:
        """The index of the frame on show at each time; the first frame before it starts."""
        return np.maximum(np.searchsorted(self.times_s, time_s + 1e-6, side="right") - 1, 0)

    def seen_at(self, times_s: np.ndarray) -> np.ndarray:
        """Is the face on show? Not before the video starts, nor after it ends."""
        first_s, last_s = self.times_s[0] - EDGE_SLACK_S, self.times_s[-1] + EDGE_SLACK_S
        return (
            (self.confidence[self.frame_at(times_s)] > 0) & (times_s > first_s) & (times_s < last_s)
        )

"""Other ways in which the same utterance might have been boxed and cut."""

from dataclasses import replace

import numpy as np

from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.lips import CROP_PIXELS, PAPER_DCT_TERMS, REGION_PIXELS, Lips

SHIFT_SHARE = 0.04
ZOOM_SHARE = 0.08
CUTS_PER_S = 0.6


def _resampling(shift: float, zoom: float) -> np.ndarray:
    """The matrix that moves and scales one axis of a crop."""
    pixels = np.arange(CROP_PIXELS)
    middle = pixels.mean()
    sources = np.clip(middle + (pixels - middle) * zoom + shift * CROP_PIXELS, 0, pixels[-1])
    return np.maximum(1 - np.abs(sources[:, None] - pixels), 0).astype(np.float32)


def varied(lips: Lips, random: np.random.Generator) -> Lips:
    """The lips in a slightly different box, with cuts that leave some shots wholly silent."""
    zoom = np.exp(random.normal(0, ZOOM_SHARE))
    down, across = (_resampling(shift, zoom) for shift in random.normal(0, SHIFT_SHARE, 2))
    frame_s = np.diff(lips.times_s, prepend=lips.times_s[0])
    crops = lips.crops[:]
    moved = down @ crops @ across.T
    # The region itself is not kept, but its first terms change just as the crop's do.
    dct_change = zigzag_dct(moved - crops, PAPER_DCT_TERMS) * (REGION_PIXELS / CROP_PIXELS)
    return replace(
        lips,
        crops=(moved + 0.5).astype(np.uint8),
        dct=lips.dct[:] + dct_change,
        cuts=lips.cuts | (random.random(len(frame_s)) < CUTS_PER_S * frame_s),
    )

"""How a mouth changes from step to step, apart from the head's movement and the box's jitter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from avworkbench.engine.core.sliced import spans
from avworkbench.engine.vision.dct import zigzag_dct
from avworkbench.engine.vision.lips import CROP_PIXELS, Lips

STEPS_PER_S = 25
"""Step `k` of a span that starts at `start_s` is centred on `start_s + k / STEPS_PER_S`."""
CHAPTER_STEPS = 240 * STEPS_PER_S
LONGEST_FRAME_GAP_S = 0.25
PIXELS = 16
BLUR_PIXELS = 0.7
TERMS = 28
BLOCK_FRAMES = 256


@dataclass(frozen=True, eq=False)
class Articulation:
    """Speeds are in mouth boxes a second, whatever the light, and are 0 where nothing is known."""

    change: np.ndarray
    """`(steps, TERMS)`: DCT of the picture's change that no shift, turn or zoom explains."""
    opening: np.ndarray
    """`(steps,)`: how fast the lips part, or close when negative."""
    known: np.ndarray
    """`(steps,)` bool: the face is in view, with no cut."""

    @property
    def speed(self) -> np.ndarray:
        return np.linalg.norm(self.change, axis=1)


def chapters(steps: int) -> Iterator[tuple[int, int]]:
    """Even spans to judge one at a time, which bounds memory and follows changes of scene."""
    return spans(steps, steps // (steps // CHAPTER_STEPS + 1) + 1)


def articulation(lips: Lips, start_s: float, steps: int) -> Articulation:
    edges_s = start_s + (np.arange(steps + 1) - 0.5) / STEPS_PER_S
    wanted = lips.frame_at(edges_s)
    frames = np.unique(np.append(wanted, min(wanted[-1] + 1, len(lips.times_s) - 1)))
    times_s, shown = lips.times_s[frames], slice(frames[0], frames[-1] + 1)
    breaks = np.cumsum(lips.cuts[shown] | (lips.confidence[shown] <= 0))[frames - frames[0]]
    usable = (np.diff(breaks) == 0) & (lips.confidence[frames[:-1]] > 0)
    usable &= np.diff(times_s) <= LONGEST_FRAME_GAP_S

    moves = np.zeros((len(frames), TERMS + 2))
    moves[1:, -1] = np.diff(times_s)
    for start, stop in spans(len(frames) - 1, BLOCK_FRAMES):
        if usable[start:stop].any():
            block = frames[start : stop + 1]
            crops = lips.crops[block[0] : block[-1] + 1][block - block[0]]
            moves[start + 1 : stop + 1, :-1] = _moves(crops)
    moves[1:] *= usable[:, None]
    # Running totals can be read off at any time, which makes the frame rate immaterial.
    totals = np.stack([np.interp(edges_s, times_s, total) for total in moves.cumsum(axis=0).T], 1)
    speeds = (np.diff(totals, axis=0) * STEPS_PER_S).astype(np.float32)
    known = speeds[:, -1] > 0.9
    speeds *= known[:, None]
    return Articulation(speeds[:, :TERMS], speeds[:, TERMS], known)


@cache
def _geometry() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The small picture's coordinates, and matrices that give its values and slopes from a crop."""
    places = (np.arange(PIXELS) + 0.5) / PIXELS - 0.5
    crop_places = (np.arange(CROP_PIXELS) + 0.5) / CROP_PIXELS - 0.5

    def blur(at: np.ndarray) -> np.ndarray:
        weights = np.exp(-0.5 * ((at[:, None] - crop_places) * PIXELS / BLUR_PIXELS) ** 2)
        return weights / weights.sum(axis=1, keepdims=True)

    slope = (blur(places + 1e-4) - blur(places - 1e-4)) / 2e-4
    return places.astype(np.float32), blur(places).astype(np.float32), slope.astype(np.float32)


def _moves(crops: np.ndarray) -> np.ndarray:
    """`Articulation.change` and `.opening` between each two crops, side by side."""
    places, blur, slope = _geometry()
    x, y = places, places[:, None]
    crops = crops.astype(np.float32)
    narrow = crops @ blur.T
    pictures, down, across = blur @ narrow, slope @ narrow, blur @ (crops @ slope.T)
    # The box's rim shows hands, hair and background more than lips.
    taper = np.sqrt(np.cos(np.pi * x) * np.cos(np.pi * y))
    change = np.diff(pictures, axis=0) * taper
    pictures, down, across = ((p[1:] + p[:-1]) * (taper / 2) for p in (pictures, down, across))
    causes = np.stack(
        [
            across,
            down,
            across * y - down * x,
            across * x + down * y,
            pictures,
            np.broadcast_to(128 * taper, pictures.shape),
        ],
        axis=1,
    ).reshape(len(change), -1, PIXELS**2)
    effects = np.stack([change, -down * y], axis=1).reshape(len(change), 2, -1)
    gram = (causes @ causes.mT).astype(np.float64)
    edges = gram[:, 0, 0] + gram[:, 1, 1] + 100 * PIXELS**2
    gram += 1e-4 * edges[:, None, None] * np.eye(gram.shape[1])
    fit = np.linalg.solve(gram, causes @ effects.mT).astype(np.float32)
    left, parting = (effects - fit.mT @ causes).swapaxes(0, 1)
    opening = (left * parting).sum(axis=1) / ((parting**2).sum(axis=1) + 1e-3 * edges)
    terms = zigzag_dct(left.reshape(change.shape), TERMS) / np.sqrt(edges)[:, None]
    return np.column_stack([terms, opening])

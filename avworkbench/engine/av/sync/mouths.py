"""The rhythm of sound that a mouth's movements lead one to expect."""

import numpy as np

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S, articulation
from avworkbench.engine.av.sync.onset_envelope import BLOCK_STEPS, step_edges_s, syllabic
from avworkbench.engine.core.sliced import spans
from avworkbench.engine.vision.lips import Lips

MIDDLE = slice(8, -8), slice(8, -8)
LIMIT_DEVIATIONS = 1.5

WEIGHTS = np.array(
    [
        [-21, 26, 3, 54, 50, 13, -1, -64, -3, -26],
        [14, 13, -29, 63, -4, -47, -59, 38, 16, 20],
        [-13, 52, -2, -33, 20, -6, 20, -23, -6, 27],
        [-88, 37, -16, -36, 22, 27, 3, -39, -51, 53],
        [-16, -25, -9, -21, -5, 28, 36, -39, -9, 43],
        [-24, -42, 41, -18, 60, 0, -32, 29, -11, -4],
        [35, 5, -23, 63, 5, -33, 26, -29, 48, 40],
        [13, 4, -2, 16, -5, 28, 29, -20, -30, 12],
        [-51, 16, -11, -39, 6, -17, -36, 9, -49, 11],
        [19, -12, 19, 1, 28, -9, -32, 2, -22, 40],
        [-26, -4, 16, -14, 4, 1, -19, 37, -30, -4],
        [22, -12, 13, -26, 12, 7, 5, -12, 10, -10],
        [25, -63, 30, 15, -55, 52, -31, 6, 6, -1],
        [61, -40, 6, 11, -62, 0, 8, 26, 1, 5],
        [-34, 27, 22, -64, 54, 6, -19, 12, -14, 4],
    ]
)
"""From `movements` to bands of `sound_rhythm`, in thousandths: `sync_study.fit_weights`.

They hold the natural lead of lips over sound.
"""


def expected_rhythm(lips: Lips, start_s: float, steps: int) -> np.ndarray:
    """`(steps, bands)`, zero where the face is unseen."""
    return movements(lips, start_s, steps) @ (WEIGHTS / 1000)


def movements(lips: Lips, start_s: float, steps: int) -> np.ndarray:
    """`(steps, 15)`: five measures of change, in the step before, this one and the next."""
    moves = articulation(lips, start_s + 0.5 / STEPS_PER_S, steps)
    edges_s = step_edges_s(start_s, steps)
    shown = lips.frame_at(edges_s)
    frames = np.union1d(shown, np.minimum(shown + 1, len(lips.times_s) - 1))
    blocks = (frames[start:stop] for start, stop in spans(len(frames), BLOCK_STEPS))
    looks = np.hstack([_looks(lips.crops[at[0] : at[-1] + 1][at - at[0]]) for at in blocks])
    changes = [np.diff(np.interp(edges_s, lips.times_s[frames], look)) for look in looks]
    known = moves.known[:, None]
    measures = np.column_stack([moves.opening, *changes]) * known
    spread = np.sqrt(np.sum(measures**2, axis=0) / max(known.sum(), 1)) + 1e-6
    # Limited, so that a passing hand or a jolt of the head counts for no more than a syllable.
    measures = syllabic(np.tanh(measures / (LIMIT_DEVIATIONS * spread))) * known
    padded = np.pad(measures, ((1, 1), (0, 0)))
    return np.hstack([padded[:-2], measures, padded[2:]])


def _looks(crops: np.ndarray) -> np.ndarray:
    """`(4, frames)`: the middle's upright edges, level edges, brightness and contrast."""
    middle = crops[:, *MIDDLE].astype(np.int16, order="C")
    values = middle.reshape(len(crops), -1).astype(np.float32)
    brightness = values.mean(axis=1)
    values -= brightness[:, None]
    looks = [
        _mean(np.abs(middle[:, :, 2:] - middle[:, :, :-2])),
        _mean(np.abs(middle[:, 2:] - middle[:, :-2])),
        brightness,
        np.sqrt(np.vecdot(values, values) / values.shape[1]),
    ]
    return np.array(looks) / (_mean(crops) + 1)


def _mean(pictures: np.ndarray) -> np.ndarray:
    return pictures.sum(axis=(1, 2), dtype=np.int32) / pictures[0].size

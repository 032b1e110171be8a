"""A mouth's movement on the lip frame clock: what every learned model sees of a face."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from avworkbench.engine.core.clock import LIP_FRAMES_PER_S, lip_frame_times_s
from avworkbench.engine.vision.lip_features import FEATURE_SCALES, FEATURES
from avworkbench.engine.vision.lips import Lips

TREND_FRAMES = 6
"""The deviation of the Gaussian whose output is the trend: the face's shape and expression."""
LONGEST_GAP_S = 0.25
"""Dropped frames are interpolated over up to this long."""
LARGEST = 6.0

_REACH = 4 * TREND_FRAMES
_SCALES = np.array(list(FEATURE_SCALES.values()))


class LipMotion(NamedTuple):
    motion: np.ndarray
    """`(frames, FEATURES)` float32: about 1 in size in speech, and 0 where unseen."""
    seen: np.ndarray
    """`(frames,)` bool."""


def lip_motion(lips: Lips, first: int, stop: int) -> LipMotion:
    """Lip frames `first` up to `stop`, which may lie outside the video.

    The values are the same however a span is split.
    """
    times_s = lip_frame_times_s(first - _REACH, stop + _REACH)
    count = len(lips.times_s)
    frame_s = np.median(np.diff(lips.times_s[:50])) if count > 1 else 1 / LIP_FRAMES_PER_S
    # A video frame shows the middle of the time for which it is on show.
    moments_s = times_s - min(frame_s, LONGEST_GAP_S) / 2
    before = lips.frame_at(moments_s)
    after = np.minimum(before + 1, count - 1)
    span = slice(before[0], after[-1] + 1)
    features, start = lips.features[span] / _SCALES, span.start
    known = np.isfinite(features).all(axis=1) & (lips.confidence[span] > 0)
    features = np.where(known[:, None], features, 0)

    since_s, gap_s = moments_s - lips.times_s[before], lips.times_s[after] - lips.times_s[before]
    joined = known[after - start] & ~lips.cuts[after] & (gap_s > 0) & (gap_s <= LONGEST_GAP_S)
    share = np.where(joined, np.clip(since_s / (gap_s + 1e-9), 0, 1), 0)[:, None]
    values = (1 - share) * features[before - start] + share * features[after - start]
    seen = known[before - start] & lips.seen_at(times_s) & (since_s <= LONGEST_GAP_S)

    shots = np.cumsum(lips.cuts[span])[before - start]
    edges = np.flatnonzero(np.diff(shots)) + 1
    parts = map(detrended, np.split(values, edges), np.split(seen, edges))
    motion = np.clip(np.concatenate(list(parts)), -LARGEST, LARGEST)
    return LipMotion(motion[_REACH:-_REACH].reshape(-1, FEATURES), seen[_REACH:-_REACH])


def detrended(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """`(frames, columns)` less their trend over the frames that are `seen`, and 0 elsewhere."""
    weights = seen[:, None].astype(np.float32)
    total, weight = (
        gaussian_filter1d(each, TREND_FRAMES, axis=0, mode="constant")
        for each in (values * weights, weights)
    )
    return ((values - total / (weight + 1e-9)) * weights).astype(np.float32)

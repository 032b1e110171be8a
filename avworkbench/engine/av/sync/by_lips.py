"""The offset between a video and a recording, from the synchrony of its faces."""

import math
from collections.abc import Sequence

import numpy as np

from avworkbench.engine.av.lip_predictor import predict
from avworkbench.engine.av.synchrony import LAG_STEP_S, lag_log_odds, lags_within
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.lip_motion import lip_motion
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

EXCERPT_S = 240.0
"""This much of the video is used, plus the reach, by which it may miss the recording."""
IN_STEP_S = (-0.07, 0.14)
"""Ordinary videos have offsets in this range, since lips usually lead the sound."""
SAME_PEAK_S = 0.16
"""One video's faces may differ by this much."""
MARGIN = 6.0
"""The log odds by which an offset must beat chance, every other peak, and no offset."""
RIVAL_SHARE = 0.75
"""Evidence grows with length, so in a long recording any fixed margin is soon passed."""


def offset_by_lips(
    recording: SlicedArray, rate: int, lips: Sequence[Lips], reach_s: float, progress: Progress
) -> float | None:
    """The seconds by which one video must be shown later, at most `reach_s` either way.

    None unless it is clear, and exactly 0.0 where the video is clearly `IN_STEP_S`.
    """
    offsets_s, reach = lags_within(reach_s), math.ceil(reach_s * LIP_FRAMES_PER_S)
    duration_s = len(recording) / rate
    first, stop = _excerpt(lips, -reach_s, duration_s + reach_s, EXCERPT_S + reach_s)
    low, high = max(first - reach, 0), min(stop + reach, int(duration_s * LIP_FRAMES_PER_S))
    if first >= stop or low >= high:
        return None
    predicted = predict(recording, rate, low, high, progress).motion[0]
    lags_s = offsets_s + (first - low) / LIP_FRAMES_PER_S
    evidence = np.zeros(len(offsets_s))
    for each in lips:
        own = lag_log_odds(predicted, lip_motion(each, first, stop), lags_s)
        # A face may be a listener's, and then it counts against no offset.
        evidence += np.logaddexp(own, 0) - math.log(2)
    return clear_offset(offsets_s, evidence)


def clear_offset(offsets_s: np.ndarray, evidence: np.ndarray) -> float | None:
    """The offset with the highest log odds, if it stands clear of every other explanation."""
    best = int(evidence.argmax())
    offset_s, height = float(offsets_s[best]), evidence[best]
    rival = evidence[np.abs(offsets_s - offset_s) > SAME_PEAK_S].max(initial=0)
    # The more offsets are tried, the higher the best of them is by chance.
    chance = math.log(len(offsets_s) * LAG_STEP_S / SAME_PEAK_S)
    if height < max(max(chance, rival) + MARGIN, rival / RIVAL_SHARE):
        return None
    if IN_STEP_S[0] <= offset_s <= IN_STEP_S[1]:
        return 0.0
    unmoved = evidence[np.abs(offsets_s).argmin()]
    # A peak at the end of the reach may be the flank of one beyond it.
    return offset_s if height >= unmoved + MARGIN and 0 < best < len(evidence) - 1 else None


def _excerpt(lips: Sequence[Lips], from_s: float, to_s: float, longest_s: float) -> tuple[int, int]:
    """The lip frames of the span that shows the most faces."""
    seen_s = np.sort(np.concatenate([[], *(each.times_s[each.seen] for each in lips)]))
    seen_s = seen_s[(seen_s >= from_s) & (seen_s <= to_s)]
    if not len(seen_s):
        return 0, 0
    stops = np.searchsorted(seen_s, seen_s + longest_s, side="right")
    best = int(np.argmax(stops - np.arange(len(seen_s))))
    first, last = np.floor(seen_s[[best, stops[best] - 1]] * LIP_FRAMES_PER_S).astype(int).tolist()
    return first, last + 1

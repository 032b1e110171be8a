"""Weighing every offset between lips and sound, and deciding whether one is clear."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S, chapters
from avworkbench.engine.av.sync.mouths import expected_rhythm
from avworkbench.engine.av.sync.onset_envelope import agreement, lags, sound_rhythm
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

WATCH_S = 240.0
"""Lips are watched for this long, plus the reach, by which they may miss the recording."""
OFFSETS_PER_STEP = 4
SHORTEST_S = 4.0
IN_STEP_S = 0.08
"""Talkers and cameras differ by less than this."""
NEAR_ZERO_S = 0.04
SAME_PEAK_S = 0.1
OVER_CHANCE = 4.0
OVER_ZERO = 6.0
OVER_RIVALS = 3.0
RIVAL_SHARE = 0.75
"""Evidence grows with length, so in a long recording any fixed margin is soon passed."""


def lip_evidence(
    recording: SlicedArray, rate: int, lips: Sequence[Lips], reach_s: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Offsets in seconds, and for each a log likelihood ratio against unrelated sound."""
    reach = math.ceil(reach_s * STEPS_PER_S)
    at_lags = np.arange(-reach * OFFSETS_PER_STEP, reach * OFFSETS_PER_STEP + 1) / OFFSETS_PER_STEP
    offsets_s, evidence = at_lags / STEPS_PER_S, np.zeros(len(at_lags))
    duration_s = len(recording) / rate
    start_s, steps = _watched(lips, -reach_s, duration_s + reach_s, WATCH_S + reach_s)
    first = max(-reach, math.ceil(-start_s * STEPS_PER_S))
    last = min(steps + reach, int((duration_s - start_s) * STEPS_PER_S))
    if min(steps, last - first) < SHORTEST_S * STEPS_PER_S:
        return offsets_s, evidence
    heard = sound_rhythm(
        recording, rate, start_s + first / STEPS_PER_S, last - first, progress.part(0, 0.5)
    )
    for index, mouth in enumerate(lips):
        parts = []
        for start, stop in chapters(steps):
            progress.part(0.5, 1).step(index, len(lips))(start / steps)
            parts.append(expected_rhythm(mouth, start_s + start / STEPS_PER_S, stop - start))
        expected = np.vstack(parts)
        places = at_lags - first - lags(heard, expected)[0]
        scores = map_coordinates(agreement(heard, expected), [places])
        # Squared, each face counts as much as it is legible, and a listener's hardly at all.
        evidence += np.maximum(scores, 0) ** 2 / 2
    return offsets_s, evidence


def _watched(
    lips: Sequence[Lips], from_s: float, to_s: float, longest_s: float
) -> tuple[float, int]:
    """The start, which is a frame's time, and steps of the span that shows the most faces."""
    seen_s = np.sort(np.concatenate([[], *(mouth.times_s[mouth.seen] for mouth in lips)]))
    seen_s = seen_s[(seen_s >= from_s) & (seen_s <= to_s)]
    if not len(seen_s):
        return 0.0, 0
    stops = np.searchsorted(seen_s, seen_s + longest_s, side="right")
    best = int(np.argmax(stops - np.arange(len(seen_s))))
    return float(seen_s[best]), round((seen_s[stops[best] - 1] - seen_s[best]) * STEPS_PER_S)


def clear_offset(offsets_s: np.ndarray, evidence: np.ndarray) -> float | None:
    """The likeliest offset, if it stands above chance, above its rivals and above no offset."""
    best = int(evidence.argmax())
    offset_s, height = float(offsets_s[best]), evidence[best]
    rival = evidence[np.abs(offsets_s - offset_s) > SAME_PEAK_S].max(initial=0)
    # The more offsets are tried, the higher the best of them is by chance.
    chance = math.log(len(offsets_s) / OFFSETS_PER_STEP)
    if height < max(chance + OVER_CHANCE, rival + OVER_RIVALS, rival / RIVAL_SHARE):
        return None
    if abs(offset_s) < IN_STEP_S:
        return 0.0
    unmoved = evidence[np.abs(offsets_s) <= NEAR_ZERO_S].max()
    # A peak at the end of the reach may be the flank of one beyond it.
    return offset_s if height >= unmoved + OVER_ZERO and 0 < best < len(evidence) - 1 else None

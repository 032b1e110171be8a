"""The passes that the method makes, and their settings.

Short windows have many frames, so they find the talkers reliably, but reverberation outlasts them.
Long windows hold the reverberation, but have too few frames to start from nothing. So the passes
form a ladder, on which each rung starts from the sound that the rungs before it separated.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from avworkbench.engine.methods.spatial.band import Band

HIGH_BAND_HZ = 8000
BAND_OVERLAP_HZ = 100
"""Bands are cut sharply, so each one redoes the edge of the last."""
TOGETHER_HZ = 500
"""A voice rises and falls together over about this width."""


class Start(Enum):
    BEARINGS = auto()
    """The microphones, at frequencies that no rung has separated yet."""
    ESTIMATES = auto()
    """The microphones, and the sound separated so far."""
    BEAMS = auto()
    """The outputs of the last rung's best fixed filters in place of the microphones.

    Those filters are as long as the reverberation, and the window that follows them can be short
    enough to follow the speech.
    """


@dataclass(frozen=True)
class Rung:
    start: Start
    window_s: float
    low_hz: float
    top_hz: float
    iterations: int
    coupling: float = 0.2
    caution: float = 0.2
    lip_strength: float = 0.05
    """The power of each talker's presence that scales their variances at every iteration."""
    overlap: int = 4

    def band(self, rate: int) -> Band:
        return Band.of(rate, self.window_s, self.overlap, self.low_hz, self.top_hz)


FIRST = Rung(Start.BEARINGS, 0.128, 0, 4000, 20, coupling=0.4, caution=1.5, lip_strength=0.3)
HIGH = Rung(
    Start.BEARINGS,
    0.064,
    4000 - BAND_OVERLAP_HZ,
    HIGH_BAND_HZ,
    8,
    coupling=0.4,
    caution=1,
    lip_strength=0.15,
)
REFINING = (
    Rung(Start.ESTIMATES, 0.256, 0, 4000, 12, coupling=0.3, lip_strength=0.1),
    Rung(Start.ESTIMATES, 0.512, 0, 3000, 8),
    Rung(Start.BEAMS, 0.128, 0, 3000 - BAND_OVERLAP_HZ, 4),
)


def rungs_at(rate: int, panned: bool) -> list[Rung]:
    """Above `HIGH_BAND_HZ` there is little speech, so bands of that width get a brief pass."""
    highest = [
        replace(
            HIGH, low_hz=low - BAND_OVERLAP_HZ, top_hz=low + HIGH_BAND_HZ, iterations=4, overlap=2
        )
        for low in range(HIGH_BAND_HZ, -(-rate // 2), HIGH_BAND_HZ)
    ]
    high = [HIGH] if rate > 2 * FIRST.top_hz else []
    if panned:
        # With no reverberation to hold and no patterns to find, one brief pass a band is best.
        brief = (replace(rung, window_s=0.064, iterations=5) for rung in [FIRST, *high])
        return [
            replace(rung, coupling=0.2, caution=0.2, lip_strength=0.05) for rung in brief
        ] + highest
    return [FIRST, *high, *highest, *REFINING]

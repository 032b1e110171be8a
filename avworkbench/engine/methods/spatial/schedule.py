"""The passes that the method makes, and their settings.

Short windows have many frames, so they find the talkers reliably, but reverberation outlasts them.
Long windows hold the reverberation, but have too few frames to start from nothing. So each pass
starts from the sound that the passes before it separated:

1. 128 ms, up to 4 kHz: finds the talkers and matches them with faces.
2. 64 ms, above 4 kHz: the rest of the band.
3. 256 ms up to 4 kHz, and then 512 ms up to 3 kHz: take in more of the reverberation.
4. 128 ms, up to 2.9 kHz: cleans up the outputs of the last pass's beamformers.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from avworkbench.engine.methods.spatial.band import Band

HIGH_BAND_HZ = 8000
BAND_OVERLAP_HZ = 100
"""Bands are cut sharply, so each one redoes the edge of the last."""
TOGETHER_HZ = 500
"""A voice rises and falls together over about this width."""


class Initialisation(Enum):
    DIRECTIONS = auto()
    """The microphones, at frequencies that no pass has separated yet."""
    ESTIMATES = auto()
    """The microphones, and the sound separated so far."""
    BEAMFORMERS = auto()
    """The outputs of the last pass's best fixed filters in place of the microphones.

    Those filters are as long as the reverberation, and the window that follows them can be short
    enough to follow the speech.
    """


@dataclass(frozen=True)
class Pass:
    start: Initialisation
    window_s: float
    low_hz: float
    top_hz: float
    iterations: int
    coupling: float = 0.2
    damping: float = 0.2
    lip_strength: float = 0.05
    """The power of each talker's presence that scales their variances at every iteration."""
    overlap: int = 4

    def band(self, rate: int) -> Band:
        return Band.of(rate, self.window_s, self.overlap, self.low_hz, self.top_hz)


FIRST = Pass(
    Initialisation.DIRECTIONS, 0.128, 0, 4000, 20, coupling=0.4, damping=1.5, lip_strength=0.3
)
HIGH = Pass(
    Initialisation.DIRECTIONS,
    0.064,
    4000 - BAND_OVERLAP_HZ,
    HIGH_BAND_HZ,
    8,
    coupling=0.4,
    damping=1,
    lip_strength=0.15,
)
REFINING = (
    Pass(Initialisation.ESTIMATES, 0.256, 0, 4000, 12, coupling=0.3, lip_strength=0.1),
    Pass(Initialisation.ESTIMATES, 0.512, 0, 3000, 8),
    Pass(Initialisation.BEAMFORMERS, 0.128, 0, 3000 - BAND_OVERLAP_HZ, 4),
)


def passes_at(rate: int, panned: bool) -> list[Pass]:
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
        brief = (replace(this_pass, window_s=0.064, iterations=5) for this_pass in [FIRST, *high])
        return [
            replace(this_pass, coupling=0.2, damping=0.2, lip_strength=0.05) for this_pass in brief
        ] + highest
    return [FIRST, *high, *highest, *REFINING]

"""Can several microphones tell the talkers apart? Broadcast stereo often has all in the middle."""

from collections.abc import Sequence

import numpy as np

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.activity import TICKS_PER_S, Activity

BAND_HZ = (500, 4000)
SAMPLED_FRAMES = 1500
LOUD_PERCENTILE = 90
SAME_DIRECTION = 10 ** (-17 / 10)
"""The most of a cell's power that may lie off the main direction."""
ONE_PLACE_ABOVE = 0.6
PEAK_PERCENTILE = 97
"""Over all bins together, so that these cells are the voices even over a loud bed."""
BED_PERCENTILE, BED_RISE = 75, 2.0
"""Power off the main direction that is under this many times that percentile is the bed's."""


def from_one_place(microphones: SlicedArray, rate: int, activities: Sequence[Activity]) -> bool:
    """Whoever's lips move, do most of the loud cells come from one and the same direction?

    A bed of stereo ambience or music pulls all but the loudest cells off that direction. It differs
    from a talker elsewhere in that its power does not rise with the voices'.
    """
    centres, cells = Stft(round(0.016 * rate)).sampled_spectra(
        microphones, rate, SAMPLED_FRAMES, BAND_HZ
    )
    cells = cells.transpose(1, 0, 2).astype(np.complex128)
    power = np.sum(np.abs(cells) ** 2, axis=2)
    units = cells / np.sqrt(power + 1e-300)[..., None]
    loudest = units * _loud(power)[..., None]
    main = np.linalg.eigh(loudest.mT @ loudest.conj())[1][..., -1:]
    off_share = 1 - np.abs(units @ main.conj())[..., 0] ** 2
    on_main, off_power = off_share < SAME_DIRECTION, off_share * power
    is_bed = off_power <= BED_RISE * np.percentile(off_power, BED_PERCENTILE, axis=1, keepdims=True)

    def is_on_main(frames: np.ndarray) -> bool:
        own = power[:, frames]
        peaks = own >= np.percentile(own, PEAK_PERCENTILE)
        return bool(
            on_main[:, frames][_loud(own)].mean() > ONE_PLACE_ABOVE
            or (on_main & is_bed)[:, frames][peaks].mean() > ONE_PLACE_ABOVE
        )

    speaking = [each.active[centres * TICKS_PER_S // rate] for each in activities]
    return all(
        is_on_main(frames) for frames in [np.ones(len(centres), bool), *speaking] if frames.any()
    )


def _loud(power: np.ndarray) -> np.ndarray:
    return power >= np.percentile(power, LOUD_PERCENTILE, axis=1, keepdims=True)

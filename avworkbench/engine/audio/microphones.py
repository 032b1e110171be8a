"""Which channels of a recording are microphones of their own."""

from dataclasses import dataclass

import numpy as np

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.core.sliced import SlicedArray, spans

BLOCK_SAMPLES = 1 << 16
SILENT_BELOW = 1e-6
"""Of the loudest channel's power."""
EXACT_BELOW = 1e-5
"""A channel is dependent when others explain all but this share of its power."""
CODED_BELOW = 1e-2
"""Lossy coding leaves up to this share between two copies, and so can two close microphones."""
SPATIAL_ABOVE = 0.5
"""They are microphones when this much of their difference is a local delay or gain."""

_STFT = Stft(hop=512, overlap=2)
_PATCH_FRAMES = 8
_PATCH_BINS = 8


@dataclass(frozen=True)
class Channels:
    usable: tuple[int, ...]
    """Indices from 0, rising. Empty when the whole recording is silent."""
    dropped: dict[int, str]
    """The cause for each other index, such as "channel 2 is a duplicate of channel 1"."""


def independent_channels(mixture: SlicedArray) -> Channels:
    """Sorts the channels of `(samples, channels)`. Of two copies, the first is kept."""
    covariance = _covariance(mixture)
    power = np.diag(covariance)
    usable: list[int] = []
    dropped = {}
    for channel in range(len(power)):
        if power[channel] <= SILENT_BELOW * power.max():
            cause = "silent"
        elif copied := [k for k in usable if _is_copy(mixture, covariance, channel, k)]:
            cause = f"a duplicate of channel {copied[0] + 1}, as when mono is saved as stereo"
        elif usable and _unexplained(covariance, channel, usable) < EXACT_BELOW:
            cause = f"a linear mix of channels {', '.join(str(k + 1) for k in usable)}"
        else:
            usable.append(channel)
            continue
        dropped[channel] = f"channel {channel + 1} is {cause}"
    return Channels(tuple(usable), dropped)


def _covariance(mixture: SlicedArray) -> np.ndarray:
    """About each block's own mean, so that a constant offset is silence."""
    total = np.zeros((mixture.shape[1],) * 2)
    for start, stop in spans(len(mixture), BLOCK_SAMPLES):
        block = np.array(mixture[start:stop].T, np.float64, order="C")
        block -= block.mean(axis=1, keepdims=True)
        total += block @ block.T
    return total


def _unexplained(covariance: np.ndarray, channel: int, others: list[int]) -> float:
    """The share of a channel's power that the best mix of the others leaves."""
    cross = covariance[others, channel]
    explained = cross @ np.linalg.solve(covariance[np.ix_(others, others)], cross)
    return float(1 - explained / covariance[channel, channel])


def _is_copy(mixture: SlicedArray, covariance: np.ndarray, channel: int, original: int) -> bool:
    left = _unexplained(covariance, channel, [original])
    if not EXACT_BELOW <= left < CODED_BELOW:
        return left < EXACT_BELOW
    gain = covariance[channel, original] / covariance[original, original]
    return _spatial_share(mixture, channel, original, gain) < SPATIAL_ABOVE


def _spatial_share(mixture: SlicedArray, channel: int, original: int, gain: float) -> float:
    """How much of `channel - gain * original` follows `original` within time-frequency patches.

    A talker reaches a second microphone with a delay and gain of their own, which hold over a
    patch. Coding noise follows nothing.
    """
    tiny = np.finfo(float).tiny
    explained = total = 0.0
    frames = BLOCK_SAMPLES // _STFT.hop
    for first in range(0, len(mixture) // _STFT.hop + 1, frames):
        # The lowest two bins hold any constant offset.
        spectra = _STFT.analyse(mixture, first, first + frames)[:, 2 : 2 + _STFT.hop // 2]
        reference = spectra[..., original].astype(np.complex128)
        difference = spectra[..., channel] - gain * reference
        cross = _patch_sums(difference * reference.conj())
        explained += np.sum(np.abs(cross) ** 2 / (_patch_sums(np.abs(reference) ** 2) + tiny))
        total += np.sum(np.abs(difference) ** 2)
    return explained / (total + tiny)


def _patch_sums(values: np.ndarray) -> np.ndarray:
    shape = (len(values) // _PATCH_FRAMES, _PATCH_FRAMES, -1, _PATCH_BINS)
    return values.reshape(shape).sum(axis=(1, 3))

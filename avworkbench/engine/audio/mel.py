"""A bank of triangular filters, evenly spaced in mel."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.core.clock import LIP_FRAMES_PER_S
from avworkbench.engine.core.sliced import SlicedArray, spans

BLOCK_SPECTRA = 256


def hz_to_mel(hz: np.ndarray | float) -> np.ndarray:
    return 2595 * np.log10(1 + np.asarray(hz) / 700)


def mel_to_hz(mel: np.ndarray | float) -> np.ndarray:
    return 700 * (10 ** (np.asarray(mel) / 2595) - 1)


@dataclass(frozen=True)
class Filterbank:
    channels: int
    top_hz: float
    bottom_hz: float = 64.0

    @property
    def edges_hz(self) -> np.ndarray:
        low, high = hz_to_mel(self.bottom_hz), hz_to_mel(self.top_hz)
        return mel_to_hz(np.linspace(low, high, self.channels + 2))

    def weights(self, frequencies_hz: np.ndarray) -> np.ndarray:
        """`(bins, channels)`: multiply a power spectrum by it."""
        edges = self.edges_hz
        triangles = [
            np.interp(frequencies_hz, edges[c : c + 3], [0, 1, 0]) for c in range(self.channels)
        ]
        return np.stack(triangles, axis=1).astype(np.float32)

    def spline(self, frequencies_hz: np.ndarray) -> np.ndarray:
        """`(channels, bins)`: a cubic spline through the channels' centres, level beyond them."""
        from scipy.interpolate import CubicSpline  # Slow to import, and the window needs only mel.

        centres = self.edges_hz[1:-1]
        inside = np.clip(frequencies_hz, centres[0], centres[-1])
        return CubicSpline(centres, np.eye(self.channels), axis=1)(inside).astype(np.float32)


def mel_power(
    sound: SlicedArray,
    rate: int,
    first: int,
    stop: int,
    bands: int,
    top_hz: float,
    per_frame: int = 1,
) -> np.ndarray:
    """`(channels, spectra, bands)`: `per_frame` spectra in each lip frame from `first` to `stop`.

    Every window is one lip frame long, so the bins lie alike at any sample rate.
    """
    stft, weights = _analysis(rate, bands, top_hz)
    places = np.arange(first * per_frame, stop * per_frame) + 0.5
    centres = np.rint(places * rate / (per_frame * LIP_FRAMES_PER_S)).astype(int)
    power = np.empty((sound.shape[1], len(centres), bands), np.float32)
    for low, high in spans(len(centres), BLOCK_SPECTRA):
        spectra = stft.analyse_at(sound, centres[low:high]).transpose(2, 0, 1)
        power[:, low:high] = np.abs(spectra[..., : len(weights)]) ** 2 @ weights
    return power


@cache
def _analysis(rate: int, bands: int, top_hz: float) -> tuple[Stft, np.ndarray]:
    stft = Stft(rate // LIP_FRAMES_PER_S // 2, overlap=2)
    hz = stft.frequencies_hz(rate)
    return stft, Filterbank(bands, top_hz).weights(hz[hz <= top_hz])

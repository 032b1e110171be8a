"""A short-time Fourier transform that gives the same result whole or block by block."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from avworkbench.engine.core.sliced import SlicedArray, read_padded, read_windows

SAMPLED_AT_ONCE = 100


@dataclass(frozen=True)
class Stft:
    """Frame `f` is centred on sample `f * hop` and spans `overlap` hops under a Hann window.

    Frames before 0 and past the end exist, and see zeros outside the signal.
    """

    hop: int
    overlap: int = 4
    padded_size: int = 0
    """Frames are zero-padded to at least this length."""

    @property
    def size(self) -> int:
        return self.hop * self.overlap

    @cached_property
    def fft_size(self) -> int:
        return int(scipy.fft.next_fast_len(max(self.size, self.padded_size), real=True))

    @cached_property
    def window(self) -> np.ndarray:
        return np.hanning(self.size + 1)[:-1].astype(np.float32)

    @cached_property
    def _dual_window(self) -> np.ndarray:
        overlapped = (self.window**2).reshape(self.overlap, self.hop).sum(axis=0)
        return self.window / np.tile(overlapped, self.overlap)

    def frequencies_hz(self, rate: int) -> np.ndarray:
        return np.fft.rfftfreq(self.fft_size, 1 / rate)

    def frames_touching(self, start: int, stop: int) -> tuple[int, int]:
        """The span of frames that `synthesise` needs for samples `start` to `stop`."""
        lead = self.size // 2
        return (start + lead - self.size) // self.hop + 1, (stop - 1 + lead) // self.hop + 1

    def analyse(self, signal: SlicedArray, first: int, last: int) -> np.ndarray:
        """Frames `first` up to `last` of `(samples, channels)`, as `(frames, bins, channels)`."""
        start = first * self.hop - self.size // 2
        samples = read_padded(signal, start, start + (last - first - 1) * self.hop + self.size)
        frames = sliding_window_view(np.ascontiguousarray(samples.T), self.size, axis=1)
        spectra = scipy.fft.rfft(frames[:, :: self.hop] * self.window, self.fft_size)
        return spectra.transpose(1, 2, 0)

    def analyse_at(self, signal: SlicedArray, centres: np.ndarray) -> np.ndarray:
        """Like `analyse`, for frames centred on any rising samples."""
        frames = read_windows(signal, centres - self.size // 2, self.size).transpose(2, 0, 1)
        return scipy.fft.rfft(frames * self.window, self.fft_size).transpose(1, 2, 0)

    def sampled_spectra(
        self, signal: SlicedArray, rate: int, frames: int, band_hz: tuple[float, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The centres of about `frames` frames spread over the signal, and their bins in a band."""
        hz = self.frequencies_hz(rate)
        band = (hz >= band_hz[0]) & (hz <= band_hz[1])
        centres = np.arange(0, max(len(signal), 1), max(len(signal) // frames, self.hop))
        parts = np.array_split(centres, -(-len(centres) // SAMPLED_AT_ONCE))
        return centres, np.concatenate([self.analyse_at(signal, part)[:, band] for part in parts])

    def synthesise(self, spectra: np.ndarray, start: int, stop: int) -> np.ndarray:
        """Samples `start` to `stop`, by overlap-add of the `frames_touching` them."""
        first, _ = self.frames_touching(start, stop)
        frames = scipy.fft.irfft(spectra.transpose(2, 0, 1), self.fft_size)[..., : self.size]
        channels, count, _ = frames.shape
        hops = (frames * self._dual_window).reshape(channels, count, self.overlap, self.hop)
        summed = np.zeros((channels, count + self.overlap - 1, self.hop), hops.dtype)
        for part in range(self.overlap):
            summed[:, part : part + count] += hops[:, :, part]
        skip = start - (first * self.hop - self.size // 2)
        return summed.reshape(channels, -1)[:, skip : skip + stop - start].T

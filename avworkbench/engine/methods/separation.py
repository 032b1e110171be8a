"""A method's result, which gain curves then shape into sound or into a picture of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from avworkbench.engine.audio.stft import Stft
from avworkbench.engine.core.sliced import SlicedArray, read_padded
from avworkbench.engine.methods.curves import GainCurve


@dataclass(frozen=True, eq=False)
class Grid:
    """Points in time and frequency: an STFT's frames for sound, or a plot's pixels."""

    times_s: np.ndarray
    frequencies_hz: np.ndarray
    analyse: Callable[[SlicedArray], np.ndarray]
    """A signal's spectra here, complex or as magnitudes: `(frames, bins, channels)`."""


@dataclass(frozen=True, eq=False)
class Patch:
    """A separation on a grid, ready for any curve."""

    mixture: np.ndarray
    """`(frames, bins)`."""
    gains: np.ndarray
    """`(frames, bands, talkers)` Wiener gains, before the curve."""
    shaped: Callable[[int, GainCurve], np.ndarray]
    """One talker's `(frames, bins)` spectra under a curve."""


class Separation(Protocol):
    def on(self, grid: Grid) -> Patch: ...

    def render(self, start: int, stop: int, curves: Sequence[GainCurve]) -> np.ndarray:
        """`(stop - start, talkers)` samples, the same however the span is split."""


def render_spectrally(
    separation: Separation,
    stft: Stft,
    rate: int,
    start: int,
    stop: int,
    curves: Sequence[GainCurve],
) -> np.ndarray:
    first, last = stft.frames_touching(start, stop)
    patch = separation.on(
        Grid(
            np.arange(first, last) * stft.hop / rate,
            stft.frequencies_hz(rate),
            lambda signal: stft.analyse(signal, first, last),
        )
    )
    spectra = np.stack([patch.shaped(talker, curve) for talker, curve in enumerate(curves)])
    return stft.synthesise(spectra.transpose(1, 2, 0), start, stop)


@dataclass(frozen=True, eq=False)
class Waveforms:
    """The result of a method that gives finished sources. H1 leaves them as they are.

    A talker's Wiener gain is their share of all the estimates' power. Where the curve lowers it
    the estimate is turned down, and where the curve raises it some mixture is let back in.
    """

    mixture: SlicedArray
    """`(samples, 1)`."""
    sources: SlicedArray
    rate: int

    def on(self, grid: Grid) -> Patch:
        mixture, sources = grid.analyse(self.mixture)[..., 0], grid.analyse(self.sources)
        power = np.abs(sources) ** 2 + np.float32(1e-20)
        gains = power / power.sum(axis=-1, keepdims=True)

        def shaped(talker: int, curve: GainCurve) -> np.ndarray:
            if curve.is_identity:
                return sources[..., talker]
            raw = np.ascontiguousarray(gains[..., talker])
            wanted = curve(raw)
            kept = np.minimum(wanted, raw)
            return sources[..., talker] * (kept / raw) + mixture * (wanted - kept)

        return Patch(mixture, gains, shaped)

    def render(self, start: int, stop: int, curves: Sequence[GainCurve]) -> np.ndarray:
        if all(curve.is_identity for curve in curves):
            return read_padded(self.sources, start, stop)
        return render_spectrally(
            self, Stft(round(self.rate * 0.016)), self.rate, start, stop, curves
        )

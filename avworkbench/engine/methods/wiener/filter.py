"""The visually-derived Wiener filter (equations 2 and 11)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from avworkbench.engine.audio.mel import Filterbank
from avworkbench.engine.core.sliced import Keep, SlicedArray, read_windows, spans
from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.separation import Grid, Patch, render_spectrally
from avworkbench.engine.methods.wiener.features import FRAMES_PER_S, MelAnalysis
from avworkbench.engine.methods.wiener.levels import match_levels
from avworkbench.engine.methods.wiener.model import WienerModel
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

BLOCK_FRAMES = 1000


@lru_cache(maxsize=8)
def _spline(filterbank: Filterbank, frequencies_hz: bytes) -> np.ndarray:
    return filterbank.spline(np.frombuffer(frequencies_hz))


@dataclass(frozen=True, eq=False)
class WienerFilter:
    mixture: SlicedArray
    """`(samples, 1)`."""
    rate: int
    log_powers: SlicedArray
    """`(frames, channels, talkers)` at `FRAMES_PER_S`: the filterbanks that the lips suggest."""
    analysis: MelAnalysis
    log_levels: np.ndarray | float = 0.0
    """How much louder than in their model each talker is here."""

    def on(self, grid: Grid) -> Patch:
        mixture = grid.analyse(self.mixture)[..., 0]
        frames = np.clip(np.rint(grid.times_s * FRAMES_PER_S), 0, len(self.log_powers) - 1)
        log_powers = read_windows(self.log_powers, frames.astype(int), 1)[:, 0]
        gains = wiener_gains(log_powers + self.log_levels)
        spline = _spline(self.analysis.filterbank, grid.frequencies_hz.astype(float).tobytes())

        def shaped(talker: int, curve: GainCurve) -> np.ndarray:
            # A spline overshoots at the steps that H2 and H4 make.
            return np.clip(curve(gains[..., talker]) @ spline, curve.floor, 1) * mixture

        return Patch(mixture, gains, shaped)

    def render(self, start: int, stop: int, curves: Sequence[GainCurve]) -> np.ndarray:
        return render_spectrally(
            self, self.analysis.stft(self.rate), self.rate, start, stop, curves
        )


def wiener_gains(log_powers: np.ndarray) -> np.ndarray:
    """Equation 2 for any number of talkers, who lie along the last axis."""
    # Talkers first, since numpy reduces a short last axis slowly.
    by_talker = np.ascontiguousarray(np.moveaxis(log_powers, -1, 0), np.float32)
    powers = np.exp(by_talker - by_talker.max(axis=0))
    return np.moveaxis(powers / powers.sum(axis=0), 0, -1)


def build_filter(
    mixture: SlicedArray,
    rate: int,
    talkers: Sequence[tuple[WienerModel, Lips]],
    keep: Keep,
    progress: Progress,
) -> WienerFilter:
    count = int(len(mixture) / rate * FRAMES_PER_S) + 2

    def blocks() -> Iterator[np.ndarray]:
        for first, last in spans(count, BLOCK_FRAMES):
            progress(first / count)
            times_s = np.arange(first, last) / FRAMES_PER_S
            estimates = [model.estimate(lips, times_s) for model, lips in talkers]
            yield np.dstack(estimates).astype(np.float32)

    model, log_powers = talkers[0][0], keep(blocks())
    if model.follows_paper:
        return WienerFilter(mixture, rate, log_powers, model.analysis)
    log_levels = match_levels(mixture, rate, log_powers, model.analysis)
    return WienerFilter(mixture, rate, log_powers, model.analysis, log_levels)

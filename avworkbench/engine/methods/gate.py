"""The `gate` method, as the table of methods runs it."""

from dataclasses import dataclass, replace

import numpy as np

from avworkbench.engine.audio.noise import steady_noise
from avworkbench.engine.av.active_speaker.gate import lip_gate
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.separation import Grid, Patch, Waveforms
from avworkbench.progress import Progress


@dataclass(frozen=True, eq=False)
class Gated(Waveforms):
    """A solo talker has the whole mixture, so a curve acts on their gain against the noise."""

    noise: SlicedArray

    def on(self, grid: Grid) -> Patch:
        patch, noise = super().on(grid), np.abs(grid.analyse(self.noise)[..., 0]) ** 2
        speech = np.maximum(1 - noise / (np.abs(patch.mixture) ** 2 + np.float32(1e-20)), 1e-3)

        def shaped(talker: int, curve: GainCurve) -> np.ndarray:
            kept = np.clip(replace(curve, floor=0.0)(speech) / speech, curve.floor, 1)
            return patch.shaped(talker, curve) * (1 - patch.gains[..., talker] * (1 - kept))

        return replace(patch, gains=patch.gains * speech[..., None], shaped=shaped)


def run_gate(inputs: SeparationInput, settings: MethodSettings, progress: Progress) -> MethodResult:
    mixture, rate, solo = inputs.mixture, inputs.rate, inputs.solo(progress.part(0, 0.4))
    sources = lip_gate(mixture, rate, inputs.lips, solo, inputs.keep, progress.part(0.4, 0.8))
    noise = inputs.keep(steady_noise(mixture, rate, progress.part(0.8, 1)))
    return MethodResult("gate", Gated(mixture, sources, rate, noise))

"""The `gate` method, as the table of methods runs it."""

from avworkbench.engine.av.active_speaker.gate import lip_gate
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress


def run_gate(inputs: SeparationInput, settings: MethodSettings, progress: Progress) -> MethodResult:
    solo = inputs.solo(progress.step(0, 2))
    sources = lip_gate(
        inputs.mixture, inputs.rate, inputs.lips, solo, inputs.keep, progress.step(1, 2)
    )
    return MethodResult("gate", Waveforms(inputs.mixture, sources, inputs.rate))

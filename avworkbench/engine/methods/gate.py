"""The `gate` method, as the table of methods runs it."""

from avworkbench.engine.av.active_speaker.gate import lip_gate
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress


def run_gate(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    solo = scene.solo(progress.step(0, 2))
    sources = lip_gate(
        scene.mixture,
        scene.rate,
        scene.lips,
        scene.activities(),
        solo,
        scene.keep,
        progress.step(1, 2),
    )
    return MethodResult("gate", Waveforms(scene.mixture, sources, scene.rate))

"""The `neural` method, as the table of methods runs it. This module does not import JAX."""

from avworkbench.engine.av.active_speaker.gate import confirmed, protect_solo
from avworkbench.engine.av.active_speaker.segments import Solo
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.protocol import (
    Adaptation,
    MethodResult,
    MethodSettings,
    SeparationInput,
)
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress

UNKNOWN = "the network goes by the lips alone and may do poorly"


def run_neural(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    finding = progress.part(0, 0.02)
    solo, notes = inputs.solo(finding), inputs.advice(inputs.unknown_talkers(finding), UNKNOWN)
    last: list[tuple[SlicedArray, Waveforms]] = []

    def separate(adaptation: Adaptation) -> MethodResult:
        if not last or last[0][0] is not adaptation.sources:
            last[:] = [(adaptation.sources, _protected(inputs, adaptation.sources, solo))]
        return MethodResult("neural", last[0][1], notes, adaptation=adaptation)

    preview = inputs.preview
    on_early = (lambda adaptation: preview(separate(adaptation))) if preview else None
    return separate(inputs.network(inputs, settings.steps, on_early, progress.part(0.02, 1)))


def _protected(inputs: SeparationInput, sources: SlicedArray, solo: Solo) -> Waveforms:
    solo = confirmed(solo, sources, inputs.rate)
    if any(solo):
        sources = protect_solo(inputs.mixture, sources, inputs.rate, solo, inputs.keep)
    return Waveforms(inputs.mixture, sources, inputs.rate)

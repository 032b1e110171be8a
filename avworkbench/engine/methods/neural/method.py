"""The `neural` method, as the table of methods runs it. This module does not import JAX."""

from avworkbench.engine.av.active_speaker.gate import confirmed, protect_solo
from avworkbench.engine.av.active_speaker.segments import Solo
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.methods.protocol import (
    Learning,
    MethodResult,
    MethodSettings,
    SeparationInput,
)
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress

UNKNOWN = "the network goes by the lips alone and may do poorly"


def run_neural(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    finding = progress.part(0, 0.02)
    solo, notes = scene.solo(finding), scene.advice(scene.unknown_talkers(finding), UNKNOWN)
    last: list[tuple[SlicedArray, Waveforms]] = []

    def outcome(learning: Learning) -> MethodResult:
        if not last or last[0][0] is not learning.sources:
            last[:] = [(learning.sources, _protected(scene, learning.sources, solo))]
        return MethodResult("neural", last[0][1], notes, learning=learning)

    preview = scene.preview
    on_early = (lambda learning: preview(outcome(learning))) if preview else None
    return outcome(scene.network(scene, choice.steps, on_early, progress.part(0.02, 1)))


def _protected(scene: SeparationInput, sources: SlicedArray, solo: Solo) -> Waveforms:
    solo = confirmed(solo, sources, scene.rate)
    if any(solo):
        sources = protect_solo(scene.mixture, sources, scene.rate, solo, scene.keep)
    return Waveforms(scene.mixture, sources, scene.rate)

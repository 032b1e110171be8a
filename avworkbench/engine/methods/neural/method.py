"""The `neural` method, as the table of methods runs it. This module does not import JAX."""

from avworkbench.engine.methods.protocol import (
    Adaptation,
    MethodResult,
    MethodSettings,
    SeparationInput,
)
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress


def run_neural(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    notes: tuple[str, ...] = ()
    if any(settings.steps):
        notes = inputs.advice(inputs.unknown_talkers(progress.part(0, 0)), "nothing was trained")
    latest: Waveforms | None = None

    def result(adaptation: Adaptation) -> MethodResult:
        nonlocal latest
        # The same sound stays the same object, so that the window does not draw it again.
        if latest is None or latest.sources is not adaptation.sources:
            latest = Waveforms(inputs.mixture, adaptation.sources, inputs.rate)
        return MethodResult("neural", latest, notes + adaptation.notes, adaptation=adaptation)

    preview = inputs.preview
    on_early = (lambda adaptation: preview(result(adaptation))) if preview else None
    return result(inputs.network(inputs, settings.steps, on_early, progress))

"""The `wiener` method, as the table of methods runs it."""

from dataclasses import replace

from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.wiener.filter import build_filter
from avworkbench.engine.methods.wiener.model import WienerModel, train_wiener
from avworkbench.progress import Progress

UNKNOWN = "wiener has nothing to learn from, and the lip gate was used, which cannot part overlaps"


def run_wiener(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    if unknown := inputs.unknown_talkers(progress.part(0, 0.2)):
        from avworkbench.engine.methods.gate import run_gate

        gated = run_gate(inputs, settings, progress.part(0.2, 1))
        return replace(gated, notes=inputs.advice(unknown, UNKNOWN))
    learning = progress.part(0.2, 0.6, "Learning the talkers")
    talkers = [
        (_model(inputs, talker, settings.paper, learning.step(talker, len(inputs.lips))), lips)
        for talker, lips in enumerate(inputs.lips)
    ]
    filtering = progress.part(0.6, 1)
    return MethodResult(
        "wiener", build_filter(inputs.mixture, inputs.rate, talkers, inputs.keep, filtering)
    )


def _model(inputs: SeparationInput, talker: int, paper: bool, progress: Progress) -> WienerModel:
    if speaker := inputs.speakers[talker]:
        return speaker.wiener(paper, progress)
    return train_wiener(inputs.utterances(talker, progress), paper=paper, progress=progress)

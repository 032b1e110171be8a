"""The `wiener` method, as the table of methods runs it."""

from dataclasses import replace

from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.wiener.filter import build_filter
from avworkbench.engine.methods.wiener.model import WienerModel, train_wiener
from avworkbench.progress import Progress

UNKNOWN = "wiener has nothing to learn from, and the lip gate was used, which cannot part overlaps"


def run_wiener(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    if unknown := scene.unknown_talkers(progress.part(0, 0.2)):
        from avworkbench.engine.methods.gate import run_gate

        gated = run_gate(scene, choice, progress.part(0.2, 1))
        return replace(gated, notes=scene.advice(unknown, UNKNOWN))
    learning = progress.part(0.2, 0.6, "Learning the talkers")
    talkers = [
        (_model(scene, talker, choice.paper, learning.step(talker, len(scene.lips))), lips)
        for talker, lips in enumerate(scene.lips)
    ]
    filtering = progress.part(0.6, 1)
    return MethodResult(
        "wiener", build_filter(scene.mixture, scene.rate, talkers, scene.keep, filtering)
    )


def _model(scene: SeparationInput, talker: int, paper: bool, progress: Progress) -> WienerModel:
    if speaker := scene.speakers[talker]:
        return speaker.wiener(paper, progress)
    return train_wiener(scene.takes(talker, progress), paper=paper, progress=progress)

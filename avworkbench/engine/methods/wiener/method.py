"""The `wiener` method, as the table of methods runs it."""

from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.wiener.filter import build_filter
from avworkbench.engine.methods.wiener.model import WienerModel, train_wiener
from avworkbench.progress import Progress


def run_wiener(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    learning = progress.part(0, 0.5, "Learning the talkers")
    talkers = [
        (_model(inputs, talker, settings.paper, learning.step(talker, len(inputs.lips))), lips)
        for talker, lips in enumerate(inputs.lips)
    ]
    filtering = progress.part(0.5, 1)
    return MethodResult(
        "wiener", build_filter(inputs.mixture, inputs.rate, talkers, inputs.keep, filtering)
    )


def _model(inputs: SeparationInput, talker: int, paper: bool, progress: Progress) -> WienerModel:
    if speaker := inputs.speakers[talker]:
        return speaker.wiener(paper, progress)
    return train_wiener(inputs.utterances(talker, progress), paper=paper, progress=progress)

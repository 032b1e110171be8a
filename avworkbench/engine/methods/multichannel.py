"""The methods for several microphones, as the table of methods runs them."""

from avworkbench.engine.av.demixing import Demixing, MultichannelInput
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress


def _multichannel_input(inputs: SeparationInput) -> MultichannelInput:
    return MultichannelInput(
        inputs.microphones,
        inputs.rate,
        inputs.activities(),
        inputs.keep,
        inputs.lips,
        inputs.map_blocks,
    )


def _result(name: str, inputs: SeparationInput, demixing: Demixing) -> MethodResult:
    notes = tuple(f"{cause}, so it was left out" for cause in inputs.dropped_channels)
    return MethodResult(
        name, Waveforms(inputs.mixture, demixing.sources, inputs.rate), notes, demixing
    )


def run_ica(inputs: SeparationInput, settings: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_ica

    demixing = demix_ica(_multichannel_input(inputs), paper=settings.paper, progress=progress)
    return _result("ica", inputs, demixing)


def run_abss(inputs: SeparationInput, settings: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_abss

    demixing = demix_abss(
        _multichannel_input(inputs), paper=settings.paper, online=settings.online, progress=progress
    )
    return _result("abss", inputs, demixing)


def run_avbss(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_avbss

    demixing = demix_avbss(
        _multichannel_input(inputs), paper=settings.paper, online=settings.online, progress=progress
    )
    return _result("avbss", inputs, demixing)


def run_spatial(
    inputs: SeparationInput, settings: MethodSettings, progress: Progress
) -> MethodResult:
    from avworkbench.engine.methods.spatial.method import demix_spatial

    return _result("spatial", inputs, demix_spatial(_multichannel_input(inputs), progress=progress))

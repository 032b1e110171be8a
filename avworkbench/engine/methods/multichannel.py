"""Between the methods' protocol and the input and output of those for several microphones."""

from avworkbench.engine.av.demixing import Demixing, MultichannelInput
from avworkbench.engine.methods.protocol import MethodResult, SeparationInput
from avworkbench.engine.methods.separation import Waveforms


def multichannel_input(inputs: SeparationInput) -> MultichannelInput:
    return MultichannelInput(
        inputs.microphones,
        inputs.rate,
        inputs.activities(),
        inputs.keep,
        inputs.lips,
        inputs.map_blocks,
    )


def multichannel_result(name: str, inputs: SeparationInput, demixing: Demixing) -> MethodResult:
    notes = tuple(f"{cause}, so it was left out" for cause in inputs.dropped_channels)
    return MethodResult(
        name, Waveforms(inputs.mixture, demixing.sources, inputs.rate), notes, demixing
    )

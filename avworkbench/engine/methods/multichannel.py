"""The methods for several microphones, as the table of methods runs them."""

from avworkbench.engine.av.demixing import Demixing, MultichannelInput
from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
from avworkbench.engine.methods.separation import Waveforms
from avworkbench.progress import Progress


def _array_scene(scene: SeparationInput) -> MultichannelInput:
    return MultichannelInput(
        scene.microphones, scene.rate, scene.activities(), scene.keep, scene.lips, scene.map_blocks
    )


def _outcome(name: str, scene: SeparationInput, demixing: Demixing) -> MethodResult:
    notes = tuple(f"{cause}, so it was left out" for cause in scene.dropped_channels)
    return MethodResult(
        name, Waveforms(scene.mixture, demixing.sources, scene.rate), notes, demixing
    )


def run_ica(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_ica

    demixing = demix_ica(_array_scene(scene), paper=choice.paper, progress=progress)
    return _outcome("ica", scene, demixing)


def run_abss(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_abss

    demixing = demix_abss(
        _array_scene(scene), paper=choice.paper, online=choice.online, progress=progress
    )
    return _outcome("abss", scene, demixing)


def run_avbss(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.kalman.methods import demix_avbss

    demixing = demix_avbss(
        _array_scene(scene), paper=choice.paper, online=choice.online, progress=progress
    )
    return _outcome("avbss", scene, demixing)


def run_spatial(scene: SeparationInput, choice: MethodSettings, progress: Progress) -> MethodResult:
    from avworkbench.engine.methods.spatial.method import demix_spatial

    return _outcome("spatial", scene, demix_spatial(_array_scene(scene), progress=progress))

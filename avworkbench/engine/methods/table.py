"""The one table of methods, which the window, the command line and the experiments all read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from avworkbench.errors import WorkbenchError

if TYPE_CHECKING:
    from avworkbench.engine.methods.protocol import MethodResult, MethodSettings, SeparationInput
    from avworkbench.progress import Progress

AUTO = "auto"
MAX_STEPS = 100_000
NOT_ENROLLED = "has nothing to learn from, and the lip gate was used, which cannot part overlaps"


@dataclass(frozen=True)
class Method:
    title: str
    summary: str
    entry: str
    """The function that runs it. Named, not imported: listing methods must stay instant."""
    microphones: int = 1
    talkers: int = 2
    has_paper: bool = False
    has_online: bool = False
    uses_models: bool = False
    needs_enrolment: bool = False
    """It needs speech of every talker alone. Without that, the lip gate runs in its place."""

    @property
    def run(self) -> "Callable[[SeparationInput, MethodSettings, Progress], MethodResult]":
        return resolve_name(f"avworkbench.engine.methods.{self.entry}")


METHODS = {
    "neural": Method(
        "Neural",
        "A network that follows each talker by their lips and their voice",
        "neural.method:run_neural",
        uses_models=True,
        talkers=1,
    ),
    "wiener": Method(
        "Wiener",
        "Khan and Milner's filter, which sets its gains from the lips alone",
        "wiener.method:run_wiener",
        uses_models=True,
        needs_enrolment=True,
        has_paper=True,
    ),
    "gate": Method(
        "Lip gate",
        "Gives the sound to whoever's lips move. It cannot part voices that overlap",
        "gate:run_gate",
        talkers=1,
    ),
    "ica": Method(
        "ICA",
        "Natural-gradient infomax, for instant mixtures with little noise",
        "kalman.methods:run_kalman",
        microphones=2,
        has_paper=True,
    ),
    "abss": Method(
        "ABSS",
        "Rajaram, Nefian and Huang's Kalman demixing, from the sound alone",
        "kalman.methods:run_kalman",
        microphones=2,
        has_paper=True,
        has_online=True,
    ),
    "avbss": Method(
        "AVBSS",
        "Rajaram, Nefian and Huang's Kalman demixing, guided by lip activity",
        "kalman.methods:run_kalman",
        microphones=2,
        has_paper=True,
        has_online=True,
    ),
    "spatial": Method(
        "Spatial",
        "The network and then the microphones, for real rooms and noise",
        "spatial.method:run_spatial",
        uses_models=True,
        microphones=2,
    ),
}


def check_settings(settings: "MethodSettings") -> None:
    """Refuse what no recording could make right."""
    if not all(0 <= steps <= MAX_STEPS for steps in settings.steps):
        raise WorkbenchError(f"steps must be from 0 to {MAX_STEPS}")
    if settings.method == AUTO:
        return
    if settings.method not in METHODS:
        raise WorkbenchError(
            f"method {settings.method!r} is not one of {', '.join([AUTO, *METHODS])}"
        )
    method = METHODS[settings.method]
    if settings.paper and not method.has_paper:
        raise WorkbenchError(f"{settings.method} follows no paper, so it has no paper preset")
    if settings.online and not method.has_online:
        raise WorkbenchError(f"{settings.method} has no online form; use abss or avbss")


def pick_method(settings: "MethodSettings", inputs: "SeparationInput") -> str:
    """The method named, or for `auto` the best one that has the form asked for and can run."""
    if settings.method != AUTO:
        return settings.method
    has_array = inputs.microphones.shape[1] > 1
    if settings.online or settings.paper:
        return "avbss" if has_array or settings.online else "wiener"
    return "spatial" if has_array and len(inputs.lips) >= METHODS["spatial"].talkers else "neural"


def run_method(
    inputs: "SeparationInput", settings: "MethodSettings", progress: "Progress"
) -> "MethodResult":
    check_settings(settings)
    microphones, talkers = inputs.microphones.shape[1], len(inputs.lips)
    name = pick_method(settings, inputs)
    method = METHODS[name]
    if microphones < method.microphones:
        cause = "; ".join(inputs.dropped_channels) or "the sound is mono"
        remedy = (
            "leave out --online"
            if settings.online and settings.method == AUTO
            else "use the auto method"
        )
        raise WorkbenchError(
            f"{name} needs {method.microphones} microphones, but {cause}; {remedy}"
        )
    if talkers < method.talkers:
        raise WorkbenchError(
            f"{name} needs {method.talkers} or more talkers but has {talkers}; "
            "put a box on each mouth"
        )
    if method.needs_enrolment:
        unknown = inputs.unknown_talkers(progress.part(0, 0.2))
        progress = progress.part(0.2, 1)
        if unknown:
            gated = METHODS["gate"].run(inputs, settings, progress)
            return replace(gated, notes=inputs.advice(unknown, f"{name} {NOT_ENROLLED}"))
    if settings.method == AUTO and name == "spatial":
        return _neural_or_spatial(inputs, settings, progress)
    return method.run(inputs, replace(settings, method=name), progress)


def _neural_or_spatial(
    inputs: "SeparationInput", settings: "MethodSettings", progress: "Progress"
) -> "MethodResult":
    """The network's result shows whether the microphones can improve on it."""
    from avworkbench.engine.av.directions import directions_differ

    neural = METHODS["neural"].run(inputs, settings, progress.part(0, 0.5))
    adaptation = neural.adaptation
    if not (adaptation and directions_differ(inputs.microphones, adaptation.sources, inputs.rate)):
        return neural
    known = replace(inputs, network=lambda *_: adaptation)
    return METHODS["spatial"].run(known, settings, progress.part(0, 1))

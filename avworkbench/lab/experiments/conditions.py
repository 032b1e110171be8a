"""The rows of the experiments' tables, drawn from the table of methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from avworkbench.engine.methods.curves import GainCurve
from avworkbench.engine.methods.protocol import MethodSettings
from avworkbench.engine.methods.table import METHODS

MIXTURE = "Mixture"
MICROPHONES = "Microphones"
ORACLE = "Oracle mask"
CLEAN = "Clean target"
CURVES = {
    "H1": GainCurve("h1"),
    "H2 α=0.2": GainCurve("h2", alpha=0.2),
    "H2 α=0.4": GainCurve("h2", alpha=0.4),
    "H2 α=0.6": GainCurve("h2", alpha=0.6),
    "H3": GainCurve("h3"),
    "H4": GainCurve("h4", beta1=0.2, beta2=0.5),
}
PLAIN = "H1"
SAME_AS_IN_PAPER = ("ica", "abss")
"""The paper preset changes nothing in these."""


@dataclass(frozen=True)
class System:
    """A method in one of its forms."""

    choice: MethodSettings

    @property
    def title(self) -> str:
        forms = ["paper"] * self.choice.paper + ["online"] * self.choice.online
        return METHODS[self.choice.method].title + f" ({', '.join(forms)})" * bool(forms)

    @property
    def curves(self) -> tuple[str, ...]:
        """The gain functions belong to the one-microphone method that follows a paper."""
        return tuple(CURVES) if METHODS[self.choice.method].has_paper else (PLAIN,)

    def under(self, curve: str) -> str:
        return f"{self.title}, {curve}" if len(self.curves) > 1 else self.title

    @property
    def mismatched(self) -> str:
        return f"{self.under(PLAIN)}, another clip's lips"


def systems(methods: Sequence[str], steps: int | None = None) -> list[System]:
    """Every form of the methods named, the papers' methods first."""
    named = sorted(
        (name for name in METHODS if name in methods), key=lambda n: not METHODS[n].has_paper
    )
    return [
        System(MethodSettings(name, paper, online, () if steps is None else (steps,)))
        for name, paper, online in product(named, (True, False), (False, True))
        if paper <= (METHODS[name].has_paper and name not in SAME_AS_IN_PAPER)
        and online <= METHODS[name].has_online
    ]

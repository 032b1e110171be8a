"""Khan and Milner's perceptual gain functions (equations 4 to 7), and a free-form one."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, get_args

import numpy as np

from avworkbench.errors import WorkbenchError

CurveKind = Literal["h1", "h2", "h3", "h4", "free"]
CURVE_KINDS: tuple[CurveKind, ...] = get_args(CurveKind)
PAPER_KINDS = CURVE_KINDS[:4]
ISOLATIONS = tuple(step / 10 for step in range(-10, 11))
NATURAL_FLOOR = 0.3
ISOLATED_BETA1 = 0.4

_GAINS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class GainCurve:
    """Turns a Wiener gain from 0 to 1 into the gain that is applied."""

    kind: CurveKind = "h1"
    alpha: float = 0.4
    """H2 silences gains up to this."""
    beta1: float = 0.2
    """H4 silences gains below this."""
    beta2: float = 0.5
    """H4 squares gains from `beta1` up to this."""
    points: tuple[tuple[float, float], ...] = ((0.0, 0.0), (0.3, 0.1), (0.7, 0.9), (1.0, 1.0))
    """The free-form curve joins these with straight lines."""
    floor: float = 0.0
    """No gain falls below this."""

    def __post_init__(self) -> None:
        if self.kind not in CURVE_KINDS:
            raise WorkbenchError(f"gain {self.kind!r} is not one of {', '.join(CURVE_KINDS)}")
        for name in ("alpha", "beta1", "beta2", "floor"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise WorkbenchError(f"{name} must be from 0 to 1, not {value:g}")
        if self.beta1 > self.beta2:
            raise WorkbenchError(f"beta1 ({self.beta1:g}) must not exceed beta2 ({self.beta2:g})")
        inputs = [point[0] for point in self.points]
        in_range = all(0 <= value <= 1 for point in self.points for value in point)
        if len(inputs) < 2 or inputs != sorted(inputs) or not in_range:
            raise WorkbenchError("a free-form curve needs two or more points from 0 to 1, in order")

    @property
    def is_identity(self) -> bool:
        return self.kind == "h1" and not self.floor

    def __call__(self, gains: np.ndarray) -> np.ndarray:
        match self.kind:
            case "h1":
                shaped = gains
            case "h2":
                shaped = gains * (gains > self.alpha)
            case "h3":
                shaped = gains * gains * gains
            case "h4":
                shaped = np.where(gains > self.beta2, gains, gains * gains) * (gains >= self.beta1)
            case "free":
                shaped = np.interp(gains, *np.transpose(self.points)).astype(gains.dtype)
        return np.maximum(shaped, self.floor) if self.floor else shaped

    def describe(self) -> str:
        parameters = {"h2": f", α {self.alpha:.3g}", "h4": f", β {self.beta1:.3g}–{self.beta2:.3g}"}
        name = "Free-form" if self.kind == "free" else self.kind.upper()
        floor = f", floor {self.floor:.3g}" if self.floor else ""
        return name + parameters.get(self.kind, "") + floor


def with_isolation(curve: GainCurve, isolation: float) -> GainCurve:
    """From -1, natural, through the Wiener gain itself at 0, to 1, isolated.

    Below 0 a floor lets the mixture through. Above it, H4's thresholds rise.
    """
    if isolation <= 0:
        return replace(curve, kind="h1", floor=round(abs(isolation) * NATURAL_FLOOR, 4))
    beta1 = round(isolation * ISOLATED_BETA1, 4)
    return replace(curve, kind="h4", beta1=beta1, beta2=isolation, floor=0.0)


def nearest_isolation(curve: GainCurve) -> float:
    """The one of `ISOLATIONS` whose curve is most like this."""
    errors = np.square(_isolation_curves() - curve(_GAINS)).sum(axis=1)
    return ISOLATIONS[int(errors.argmin())]


@cache
def _isolation_curves() -> np.ndarray:
    return np.array([with_isolation(GainCurve(), each)(_GAINS) for each in ISOLATIONS])


def gain_to_sir_db(gain: float) -> float:
    """The local target-to-interference ratio at which the Wiener gain has this value."""
    with np.errstate(divide="ignore"):
        return float(10 * (np.log10(gain) - np.log10(1 - gain)))

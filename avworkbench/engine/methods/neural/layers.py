"""The network's building blocks. Activations are `(slots, time, ..., channels)`."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Weights = dict[str, np.ndarray]
"""Plain arrays by name, as `np.savez` stores them."""


@dataclass(frozen=True)
class Layers:
    """Layers that find their weights by name. With `rng`, they make up any that are missing."""

    weights: dict
    rng: np.random.Generator | None = None
    prefix: str = ""

    def __truediv__(self, name: str | int) -> "Layers":
        return Layers(self.weights, self.rng, f"{self.prefix}{name}.")

    def array(self, name: str, shape: tuple[int, ...], deviation: float = 0.0) -> Array:
        key = self.prefix + name
        if self.rng is not None and key not in self.weights:
            self.weights[key] = self.rng.normal(0, deviation, shape).astype(np.float32)
        return self.weights[key]

    def dense(self, name: str, x: Array, width: int, gain: float = 1.0) -> Array:
        matrix = self.array(f"{name}.matrix", (x.shape[-1], width), gain / x.shape[-1] ** 0.5)
        return x @ matrix + self.array(f"{name}.bias", (width,))

    def convolve(
        self,
        name: str,
        x: Array,
        width: int,
        taps: tuple[int, int],
        dilation: tuple[int, int] = (1, 1),
        gain: float = 1.0,
    ) -> Array:
        """Over the two middle axes of four."""
        inputs = taps[0] * taps[1] * x.shape[-1]
        matrix = self.array(f"{name}.matrix", (inputs, width), gain / inputs**0.5)
        convolved = jax.lax.conv_general_dilated(
            x,
            matrix.reshape(*taps, -1, width),
            (1, 1),
            "SAME",
            rhs_dilation=dilation,
            dimension_numbers=("NHWC", "HWIO", "NHWC"),
        )
        return convolved + self.array(f"{name}.bias", (width,))

    def over_time(self, x: Array, dilation: int) -> Array:
        """A residual block: widen, mix each channel with its past and future, narrow."""
        wide = self.dense("widen", normalise(x), 2 * x.shape[-1])
        past, future = self.array("taps", (2, wide.shape[-1]), 0.5)
        wide = jax.nn.relu(wide)
        wide = wide + past * delay(wide, dilation) + future * delay(wide, -dilation)
        return x + self.dense("narrow", jax.nn.relu(wide), x.shape[-1], gain=0.3)


def normalise(x: Array) -> Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-4)


def delay(x: Array, by: int, axis: int = 1) -> Array:
    """Move along an axis, filling with zeros."""
    edges = [(by, -by, 0) if each == axis else (0, 0, 0) for each in range(x.ndim)]
    return jax.lax.pad(x, jnp.zeros((), x.dtype), edges)

"""One stage of the separator: layers on two paths, from a mixture's spectra to one talker's.

The trunk has one vector a frame. It takes in the lips and the voice, and attends over time to
decide what is whose. The band path has one vector for each band of each frame, and resolves the
harmonics. A stage ends in a mask and, in the lowest region, a complex filter that mends the phase.
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from avworkbench.engine.methods.neural.encoders import LIP_WIDTH
from avworkbench.engine.methods.neural.layers import (
    Dense,
    DepthwiseBlock,
    GatedConvolution,
    SelfAttention,
    initial,
    normalise,
)
from avworkbench.engine.methods.neural.model import EMBEDDING_WIDTH
from avworkbench.engine.methods.neural.spectra import (
    BINS,
    FRAMES_PER_LIP_FRAME,
    compressed,
    neighbours,
    power,
)

LAYERS = 3
TRUNK_WIDTH = 256
BAND_WIDTH = 64
EXCHANGED_WIDTH = 8
"""How many numbers the trunk and each band pass each other."""
REGIONS = ((20, 6), (4, 30), (4, 60))
"""How many bands, of how many bins, lie below 2 kHz, below 4 kHz and below 8 kHz."""
VOICED_BANDS = 12
"""Four fifths of the error lie below 1.2 kHz, so the band path is twice as deep there."""

_BANDS = sum(count for count, _ in REGIONS)
_LOW_BINS = REGIONS[0][0] * REGIONS[0][1]


class Paths(NamedTuple):
    trunk: Array
    bands: Array


class Layer(eqx.Module):
    from_bands: tuple[Dense, Dense]
    film: Dense
    convolutions: tuple[DepthwiseBlock, ...]
    attention: SelfAttention
    across_slots: Dense
    to_bands: tuple[Dense, Dense]
    band_blocks: tuple[GatedConvolution, ...]
    voiced_blocks: tuple[GatedConvolution, ...]

    def __init__(self, rng: np.random.Generator):
        self.from_bands = (
            Dense(BAND_WIDTH, EXCHANGED_WIDTH, rng),
            Dense(_BANDS * EXCHANGED_WIDTH, TRUNK_WIDTH, rng, gain=0.3),
        )
        self.film = Dense(LIP_WIDTH + EMBEDDING_WIDTH, 2 * TRUNK_WIDTH, rng, gain=0.3)
        self.convolutions = tuple(DepthwiseBlock(TRUNK_WIDTH, TRUNK_WIDTH, rng, d) for d in (1, 4))
        self.attention = SelfAttention(TRUNK_WIDTH, 2, rng)
        self.across_slots = Dense(TRUNK_WIDTH, TRUNK_WIDTH, rng, gain=0.2)
        self.to_bands = (
            Dense(TRUNK_WIDTH, _BANDS * EXCHANGED_WIDTH, rng),
            Dense(EXCHANGED_WIDTH + BAND_WIDTH, BAND_WIDTH, rng, gain=0.4),
        )
        self.band_blocks, self.voiced_blocks = (
            tuple(GatedConvolution(BAND_WIDTH, BAND_WIDTH, rng, axis, dilation) for axis in (1, 2))
            for dilation in (1, 2)
        )

    def __call__(self, paths: Paths, cues: Array, others: Array) -> Paths:
        trunk, bands = paths
        summary = self.from_bands[0].of_normalised(bands)
        trunk += self.from_bands[1](summary.reshape(*trunk.shape[:2], -1))
        scale, shift = jnp.split(jnp.repeat(self.film(cues), FRAMES_PER_LIP_FRAME, axis=1), 2, -1)
        trunk += normalise(trunk) * scale + shift
        trunk = self.attention(self.convolutions[0](trunk))
        trunk += self.across_slots(_of_others(others, normalise(trunk)))
        trunk = self.convolutions[1](trunk)
        hints = self.to_bands[0].of_normalised(trunk).reshape(*bands.shape[:3], -1)
        bands = self.inform_bands(bands, hints, others)
        for block in self.band_blocks:
            bands = block(bands)
        voiced = bands[:, :, :VOICED_BANDS]
        for block in self.voiced_blocks:
            voiced = block(voiced)
        return Paths(trunk, jax.lax.dynamic_update_slice_in_dim(bands, voiced, 0, axis=2))

    def inform_bands(self, bands: Array, hints: Array, others: Array) -> Array:
        """Add what the trunk and the other slots' bands have to say."""
        rivals = _of_others(others, normalise(bands))
        return bands + self.to_bands[1](jnp.concat([hints, rivals], axis=-1))


class Stage(eqx.Module):
    trunk_input: Dense
    band_inputs: tuple[Dense, ...]
    places: Array
    layers: Layer
    """Stacked, so that one is compiled and not each."""
    trunk_logits: Dense
    band_outputs: tuple[Dense, ...]

    def __init__(self, rng: np.random.Generator, is_first: bool):
        magnitudes, filtered = (1, 5) if is_first else (2, 6)
        self.trunk_input = Dense(BINS - 1, TRUNK_WIDTH, rng)
        self.band_inputs = tuple(
            Dense(bins * (magnitudes if region else magnitudes + 4), BAND_WIDTH, rng)
            for region, (_, bins) in enumerate(REGIONS)
        )
        self.places = initial(rng, (_BANDS, BAND_WIDTH), 0.2)
        layers = [Layer(rng) for _ in range(LAYERS)]
        self.layers = jax.tree.map(lambda *each: np.stack(each), *layers)
        self.trunk_logits = Dense(TRUNK_WIDTH, BINS - 1, rng, gain=0.2)
        self.band_outputs = tuple(
            Dense(BAND_WIDTH, bins * (1 if region else 1 + 2 * filtered), rng, gain=0.05)
            for region, (_, bins) in enumerate(REGIONS)
        )

    def __call__(
        self, paths: Paths, cues: Array, others: Array, mixture: Array, last: Array | None
    ) -> tuple[Paths, Array, Array]:
        """The paths, the estimated spectra and their mask. `last` is the stage before's spectra."""
        low = mixture[..., :_LOW_BINS]
        filtered = [low, *neighbours(low)]
        if last is None:
            magnitudes, phased = [mixture], filtered[1:3]
        else:
            rivals = jax.lax.complex(_of_others(others, last.real), _of_others(others, last.imag))
            magnitudes, phased = [last, rivals], [last[..., :_LOW_BINS], rivals[..., :_LOW_BINS]]
            filtered.append(phased[0])
        paths = self._encode(
            paths,
            [(2 * compressed(power(x[..., :-1])) - 1).astype(cues.dtype) for x in magnitudes],
            [part.astype(cues.dtype) for x in phased for part in _against(low, x)],
        )
        paths = self.run_layers(paths, cues, others)
        return paths, *self._decode(paths, mixture, filtered)

    def run_layers(self, paths: Paths, cues: Array, others: Array) -> Paths:
        return jax.lax.scan(
            lambda paths, layer: (layer(paths, cues, others), None),
            paths,
            self.layers,
            unroll=jax.default_backend() != "cpu",
        )[0]

    def _encode(self, paths: Paths, magnitudes: list[Array], phases: list[Array]) -> Paths:
        regions, first = [], 0
        for dense, (count, bins) in zip(self.band_inputs, REGIONS, strict=True):
            parts = [x[..., first : first + count * bins] for x in magnitudes]
            parts = [x.reshape(*x.shape[:2], count, bins) for x in parts + phases * (first == 0)]
            regions.append(dense(jnp.concat(parts, axis=-1)))
            first += count * bins
        bands = jnp.concat(regions, axis=2) + self.places.astype(paths.bands.dtype)
        return Paths(paths.trunk + self.trunk_input(magnitudes[0]), paths.bands + bands)

    def _decode(self, paths: Paths, mixture: Array, filtered: list[Array]) -> tuple[Array, Array]:
        edges = np.cumsum([count for count, _ in REGIONS])[:-1]
        regions = zip(self.band_outputs, jnp.split(paths.bands, edges, 2), strict=True)
        lowest, *upper = (dense.of_normalised(x).astype(jnp.float32) for dense, x in regions)
        lowest, *taps = jnp.split(lowest, 1 + 2 * len(filtered), axis=-1)
        logits = jnp.concat([x.reshape(*x.shape[:2], -1) for x in (lowest, *upper)], axis=-1)
        mask = jax.nn.sigmoid(2 * logits + self.trunk_logits.of_normalised(paths.trunk))
        mask = jnp.concat([mask, mask[..., -1:]], axis=-1)
        # In real numbers, since XLA does not vectorise complex ones on a CPU.
        taps = [tap.reshape(filtered[0].shape) for tap in taps]
        terms = list(zip(taps[::2], taps[1::2], filtered, strict=True))
        real = sum(a * x.real - b * x.imag for a, b, x in terms)
        imaginary = sum(a * x.imag + b * x.real for a, b, x in terms)
        # The filter acts only where the mask is in doubt, so solo speech and silence stay exact.
        doubt = 2 * mask[..., :_LOW_BINS] * (1 - mask[..., :_LOW_BINS])
        above = ((0, 0), (0, 0), (0, BINS - _LOW_BINS))
        estimate = jax.lax.complex(
            mask * mixture.real + jnp.pad(doubt * real, above),
            mask * mixture.imag + jnp.pad(doubt * imaginary, above),
        )
        return estimate, mask


def _against(mixture: Array, signal: Array) -> tuple[Array, Array]:
    """A signal's real and imaginary parts, compressed, and relative to the mixture's phase."""
    size = power(signal) + 1e-4
    scale = compressed(size) * jax.lax.rsqrt(size * (power(mixture) + 1e-8))
    turned = signal * mixture.conj() * scale
    return turned.real, turned.imag


def _of_others(others: Array, x: Array) -> Array:
    return jnp.tensordot(others.astype(x.dtype), x, 1)

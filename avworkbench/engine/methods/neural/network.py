"""The separator. Each talker fills a slot. Slots share all weights, and compare what they hear.

It works in stages. In each, a trunk that sees the whole spectrum, the lips and the voice sets a
mask. Below `FINE_BINS`, where harmonics collide and most of the energy lies, small convolutions
over time and frequency then correct that mask and add a complex filter, which mends the phase.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from avworkbench.engine.methods.neural import spectra
from avworkbench.engine.methods.neural.eyes import read_lips
from avworkbench.engine.methods.neural.layers import Layers, Weights, normalise
from avworkbench.engine.methods.neural.reel import PICTURE_PIXELS, PICTURE_SAMPLES, Sight
from avworkbench.engine.methods.neural.spectra import BINS, FRAMES_PER_PICTURE, power

TRUNK_WIDTH = 256
SHARED_WIDTH = 32
VOICE_WIDTH = 32
TRUNK_DILATIONS = ((1, 2, 4, 8, 16), (1, 3, 9))
FINE_DILATIONS = ((1, 2), (1, 4))
FINE_BINS = 96
FINE_GROUP = 4
FINE_WIDTH = 48
HINTS = 4
"""How many numbers the trunk and a group of fine bins pass each other."""
COARSE_BANDS = 96
LEVEL_FRAMES = 129


class Heard(NamedTuple):
    sound: Array
    """`(slots, samples)`."""
    spectra: Array
    top_gain: Array
    """`(slots, frames)`: the gain at the top of the network's band, to carry on above it."""


def _coarse_bands() -> np.ndarray:
    """`(COARSE_BANDS, bins)` triangles over the bins above the fine ones. They sum to one."""
    centres, bins = np.geomspace(FINE_BINS, BINS - 1, COARSE_BANDS), np.arange(FINE_BINS, BINS)
    return np.array([np.interp(bins, centres, row) for row in np.eye(COARSE_BANDS)], np.float32)


_BANDS = _coarse_bands()


def listen(layers: Layers, mixture: Array, sight: Sight, voices: Array, others: Array) -> Heard:
    """Each slot's talker, out of that slot's row of `mixture`.

    `voices` is `(slots, VOICE_WIDTH)`, and zero for an unknown voice. `others` is `(slots, slots)`,
    and one where two different slots hear the same mixture.
    """
    whole, level = _levelled(spectra.analyse(mixture))
    low, high = whole[..., :FINE_BINS], whole[..., FINE_BINS:]
    lips = read_lips(layers / "eyes", sight)
    cues = jnp.concatenate([lips, jnp.repeat(voices[:, None], lips.shape[1], axis=1)], axis=-1)
    trunk = layers.dense("hear", _loudness(whole), TRUNK_WIDTH)

    around = spectra.neighbours(low)
    loudness = (power(low) + 1e-8) ** 0.15
    phase = low.conj() * jax.lax.rsqrt(power(low) + 1e-8)
    fine = layers.dense(
        "fine", _grouped([loudness, *_relative(around[:2], phase)]), FINE_WIDTH
    ) + layers.array("places", (FINE_BINS // FINE_GROUP, FINE_WIDTH), 0.1)

    heard = None
    for index, dilations in enumerate(zip(TRUNK_DILATIONS, FINE_DILATIONS, strict=True)):
        stage = layers / f"stage{index}"
        trunk = _think(stage, trunk, fine, cues, others, dilations[0])
        thought = normalise(trunk)
        odds = stage.dense("odds", thought, FINE_BINS + COARSE_BANDS, gain=0.3)
        odds, high_mask = odds[..., :FINE_BINS], jax.nn.sigmoid(odds[..., FINE_BINS:])
        mask = jax.nn.sigmoid(odds)
        findings, sources = [mask * loudness, _of_others(others, mask) * loudness], [low, *around]
        if heard is not None:
            # Through sound and back, which shows where the last stage's phases disagree.
            mine = spectra.analyse(heard.sound)[..., :FINE_BINS] / level
            findings += _relative([mine, _of_others(others, mine)], phase)
            sources.append(mine)
        hints = stage.dense("hints", thought, fine.shape[2] * HINTS).reshape(*fine.shape[:3], -1)
        fine += stage.dense(
            "findings", jnp.concatenate([_grouped(findings), hints], -1), FINE_WIDTH
        )
        fine = _refine(stage, fine, dilations[1])
        parts = [_filter(stage, fine, odds, sources), high * (high_mask @ _BANDS)]
        estimate = jnp.concatenate(parts, axis=-1) * level
        heard = Heard(spectra.synthesise(estimate), estimate, high_mask[..., -12:-2].mean(axis=-1))
    assert heard is not None
    return heard


def describe_voices(layers: Layers, speech: Array) -> Array:
    """`(slots, VOICE_WIDTH)` from `(slots, samples)` of solo speech."""
    whole, _ = _levelled(spectra.analyse(speech))
    x = jax.nn.relu(layers.dense("voice.first", _loudness(whole), 128))
    x = jax.nn.relu(layers.dense("voice.second", x, 128))
    weight = jnp.sqrt(power(whole).sum(axis=-1, keepdims=True)) + 1e-6
    return layers.dense("voice.last", (x * weight).sum(axis=1) / weight.sum(axis=1), VOICE_WIDTH)


def random_weights(seed: int) -> Weights:
    layers = Layers({}, np.random.default_rng(seed))

    def trace(sound: Array) -> Heard:
        seen = np.ones((1, 32), bool)
        sight = Sight(np.zeros((1, 32, PICTURE_PIXELS, PICTURE_PIXELS)), seen, seen)
        return listen(layers, sound, sight, describe_voices(layers, sound), jnp.zeros((1, 1)))

    jax.eval_shape(trace, np.zeros((1, 32 * PICTURE_SAMPLES), np.float32))
    return layers.weights


def _think(
    stage: Layers, trunk: Array, fine: Array, cues: Array, others: Array, dilations: tuple[int, ...]
) -> Array:
    report = stage.dense("report", normalise(fine), HINTS).reshape(*trunk.shape[:2], -1)
    trunk += stage.dense("reported", report, TRUNK_WIDTH, gain=0.3)
    steering = stage.dense("cues", cues, 2 * TRUNK_WIDTH, gain=0.5)
    scale, shift = jnp.split(jnp.repeat(steering, FRAMES_PER_PICTURE, axis=1), 2, axis=-1)
    trunk = normalise(trunk) * (1 + scale) + shift
    for index, dilation in enumerate(dilations):
        block = stage / f"trunk{index}"
        trunk = block.over_time(trunk, dilation)
        told = _of_others(others, jax.nn.relu(block.dense("tell", normalise(trunk), SHARED_WIDTH)))
        trunk += block.dense("told", told, TRUNK_WIDTH, gain=0.2)
    return trunk


def _refine(stage: Layers, fine: Array, dilations: tuple[int, ...]) -> Array:
    for index, dilation in enumerate(dilations):
        block = stage / f"fine{index}"
        x = block.convolve("time", normalise(fine), FINE_WIDTH, (3, 1), (dilation, 1), gain=1.4)
        fine += block.convolve("pitch", jax.nn.relu(x), FINE_WIDTH, (1, 3), gain=0.3)
    return fine


def _filter(stage: Layers, fine: Array, odds: Array, sources: list[Array]) -> Array:
    count = 1 + 2 * len(sources)
    outputs = stage.dense("filter", normalise(fine), count * FINE_GROUP, gain=0.05)
    change, *taps = (part.reshape(odds.shape) for part in jnp.split(outputs, count, axis=-1))
    mask = jax.nn.sigmoid(odds + 2 * change)
    mended = sum(
        jax.lax.complex(real, imaginary) * source
        for real, imaginary, source in zip(taps[::2], taps[1::2], sources, strict=True)
    )
    # The filter acts only where the mask is in doubt, so solo speech and silence stay exact.
    return mask * sources[0] + 2 * mask * (1 - mask) * mended


def _levelled(whole: Array) -> tuple[Array, Array]:
    """The spectra at an even level, and the level that they had."""
    order = np.arange(whole.shape[1])
    near = np.abs(order[:, None] - order) <= LEVEL_FRAMES // 2
    mean = power(whole).mean(axis=-1) @ (near / near.sum(axis=0)).astype(np.float32)
    level = jnp.sqrt(mean + 1e-12)[..., None]
    return whole / level, level


def _loudness(whole: Array) -> Array:
    coarse = power(whole[..., FINE_BINS:]) @ (_BANDS / _BANDS.sum(axis=1, keepdims=True)).T
    return 2 * (jnp.concatenate([power(whole[..., :FINE_BINS]), coarse], -1) + 1e-8) ** 0.15 - 1


def _relative(signals: list[Array], phase: Array) -> list[Array]:
    """Real and imaginary parts, compressed, and against the mixture's phase."""
    turned = [signal * phase * (power(signal) + 1e-4) ** -0.35 for signal in signals]
    return [part for signal in turned for part in (signal.real, signal.imag)]


def _grouped(features: list[Array]) -> Array:
    return jnp.concatenate([x.reshape(*x.shape[:2], -1, FINE_GROUP) for x in features], axis=-1)


def _of_others(others: Array, x: Array) -> Array:
    if jnp.iscomplexobj(x):
        return jax.lax.complex(_of_others(others, x.real), _of_others(others, x.imag))
    return jnp.tensordot(others, x, 1)

"""Other rooms, microphones, cameras and light, so that a few talkers stand in for many.

numpy draws the settings and JAX applies them, on whichever device trains.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from avworkbench.engine.methods.neural.reel import PICTURE_PIXELS, PICTURE_SAMPLES, RATE

TONE_POINTS = 10
ECHO_SAMPLES = 8192
_GRAINS = 251


class Room(NamedTuple):
    """One row a source."""

    offset_samples: np.ndarray
    tone_db: np.ndarray
    top_hz: np.ndarray
    echo_gain: np.ndarray
    echo_decay_s: np.ndarray
    echo_pattern: np.ndarray


class Camera(NamedTuple):
    """One row a slot. Positions run from -1 to 1 across the picture."""

    turn: np.ndarray
    path: np.ndarray
    warp: np.ndarray
    light: np.ndarray
    blotches: np.ndarray
    gamma: np.ndarray
    blur: np.ndarray
    grain: np.ndarray
    grain_pattern: np.ndarray


def random_rooms(count: int, rng: np.random.Generator, variety: float) -> Room:
    def sometimes(chance: float) -> np.ndarray:
        return rng.random((count, 1)) < chance * variety

    return Room(
        rng.integers(PICTURE_SAMPLES, size=count),
        sometimes(0.6) * rng.normal(0, 4 * variety, (count, TONE_POINTS)),
        np.where(sometimes(0.06), rng.uniform(3400, 5500, (count, 1)), RATE),
        sometimes(0.25) * 10 ** rng.uniform(-1.1, -0.1, (count, 1)),
        rng.uniform(0.1, 0.6, (count, 1)),
        rng.integers(8 * ECHO_SAMPLES, size=count),
    )


def through_rooms(rows: Array, gains: np.ndarray, room: Room, hears: np.ndarray) -> Array:
    """`(sources, pictures + 1, PICTURE_SAMPLES)` to `(sources, samples)`, one picture shorter."""
    length = (rows.shape[1] - 1) * PICTURE_SAMPLES
    ramp = np.linspace(0, 1, PICTURE_SAMPLES, dtype=np.float32)
    faded = rows * (gains[..., None] + jnp.diff(gains, append=gains[:, -1:])[..., None] * ramp)
    # Half a row before the rows start, so that the offsets are as often early as late.
    padded = jnp.pad(faded.reshape(len(rows), -1), ((0, 0), (PICTURE_SAMPLES // 2, 0)))
    dry = jax.vmap(lambda x, at: jax.lax.dynamic_slice(x, [at], [length]))(
        padded, room.offset_samples
    )

    times_s = np.arange(ECHO_SAMPLES, dtype=np.float32) / RATE
    patterns = np.random.default_rng(0).standard_normal(9 * ECHO_SAMPLES, np.float32)
    echo = jax.vmap(lambda at: jax.lax.dynamic_slice(patterns, [at], [ECHO_SAMPLES]))(
        room.echo_pattern
    )
    echo *= 1000 ** (-times_s / room.echo_decay_s) * (times_s > 0.003)
    echo *= room.echo_gain / jnp.linalg.norm(echo, axis=1, keepdims=True)

    size = length + ECHO_SAMPLES
    hz = np.fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    tone_db = room.tone_db @ _interpolation(np.log((hz + 100) / 100) / np.log(81), TONE_POINTS)
    # A recording's sample rate cuts off all of a scene's sources alike.
    together = hears.T @ hears > 0
    top_hz = jnp.where(together, room.top_hz.T, RATE).min(axis=1, keepdims=True)
    response = (1 + jnp.fft.rfft(echo, size)) * 10 ** (tone_db / 20)
    response *= jax.nn.sigmoid((top_hz - hz) / 40)
    return jnp.fft.irfft(jnp.fft.rfft(dry, size) * response)[:, :length]


def random_cameras(count: int, pictures: int, rng: np.random.Generator, variety: float) -> Camera:
    def normal(deviation: float, *shape: int) -> np.ndarray:
        """Mild for most cameras and strong for a few."""
        strength = variety * rng.uniform(0, 1.5, (count,) + (1,) * len(shape))
        return deviation * strength * rng.standard_normal((count, *shape))

    angle, zoom = normal(0.12, 1)[:, 0], np.exp(normal(0.14, 1, 1))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    turn = turn.transpose(2, 0, 1) * zoom + normal(0.06, 2, 2)
    turn[rng.random(count) < variety / 2, :, 1] *= -1
    sway = _interpolation(np.linspace(0, 1, pictures), 10).T @ normal(0.03, 10, 2)
    return Camera(
        turn,
        normal(0.11, 1, 2) + sway + normal(0.008, pictures, 2),
        normal(0.055, 2, 4, 4),
        normal(0.13, 4, 4),
        normal(0.04, 12, 12),
        np.exp(normal(0.4, 1, 1, 1)),
        np.abs(normal(0.5, 1, 1, 1)).clip(max=1),
        np.abs(normal(2.0, 1, 1, 1)),
        rng.integers(_GRAINS, size=(count, pictures)),
    )


def through_cameras(pictures: Array, camera: Camera) -> Array:
    """`(slots, pictures, PICTURE_PIXELS, PICTURE_PIXELS)`, from 0 to 255."""
    axis = np.linspace(-1, 1, PICTURE_PIXELS, dtype=np.float32)
    grid = np.stack(np.meshgrid(axis, axis, indexing="ij"))
    places = jnp.einsum("sab,byx->sayx", camera.turn, grid) + _enlarge(camera.warp)
    places = (places[:, None] + camera.path[..., None, None] + 1) * (PICTURE_PIXELS - 1) / 2

    def sample(picture: Array, at: Array) -> Array:
        return jax.scipy.ndimage.map_coordinates(picture, list(at), order=1, mode="nearest")

    marked = pictures * jnp.exp(_enlarge(camera.blotches))[:, None]
    moved = jax.vmap(jax.vmap(sample))(marked, places)
    soften = np.exp(-0.4 * np.subtract.outer(*[np.arange(PICTURE_PIXELS)] * 2) ** 2)
    soften = np.float32(soften / soften.sum(axis=0))
    moved += camera.blur * (soften.T @ moved @ soften - moved)
    lit = 128 * (moved / 128 + 1e-3) ** camera.gamma * jnp.exp(_enlarge(camera.light))[:, None]
    grains = np.random.default_rng(0).standard_normal((_GRAINS, *grid.shape[1:]), np.float32)
    return jnp.clip(lit + camera.grain * jnp.asarray(grains)[camera.grain_pattern], 0, 255)


def _enlarge(coarse: np.ndarray) -> Array:
    spread = _interpolation(np.linspace(0, 1, PICTURE_PIXELS), coarse.shape[-1])
    return jnp.einsum("...ab,ay,bx->...yx", coarse, spread, spread)


def _interpolation(places: np.ndarray, points: int) -> np.ndarray:
    """`(points, places)`: straight lines between points spread evenly from 0 to 1."""
    distance = np.abs(places * (points - 1) - np.arange(points)[:, None])
    return np.maximum(1 - distance, 0).astype(np.float32)

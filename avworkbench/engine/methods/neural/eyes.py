"""The part of the network that reads lips.

It has met few real faces, so it is shown what all faces share: how each picture differs from those
around it, and the optical flow.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from avworkbench.engine.methods.neural.layers import Layers, delay, normalise
from avworkbench.engine.methods.neural.reel import PICTURE_PIXELS, Sight

WIDTH = 96
CELL_PIXELS = 4
CELL_CHANNELS = 24
USUAL_LOOK_PICTURES = 20
"""A face's usual look is its mean over this many pictures each way, within the shot."""
DILATIONS = (1, 2, 4)

_SLOPE = np.array(np.gradient(np.eye(PICTURE_PIXELS, dtype=np.float32), axis=0))


def read_lips(layers: Layers, sight: Sight) -> Array:
    """`(slots, pictures, WIDTH)`."""
    slots, count = sight.seen.shape
    cells = _cells(sight)
    cells = cells.reshape(slots * count, *cells.shape[2:])
    cells = jax.nn.relu(layers.dense("cells", cells, CELL_CHANNELS))
    cells = jax.nn.relu(layers.convolve("around", cells, CELL_CHANNELS, (3, 3), gain=1.4))
    cells = jax.nn.relu(layers.dense("quarters", _tiles(cells, 2), 2 * CELL_CHANNELS, gain=1.4))
    x = layers.dense("whole", cells.reshape(slots, count, -1), WIDTH)
    x = jnp.where(sight.seen[..., None], x, layers.array("unseen", (WIDTH,), 0.5))
    for index, dilation in enumerate(DILATIONS):
        x = (layers / index).over_time(x, dilation)
    return normalise(x)


def _cells(sight: Sight) -> Array:
    """`(slots, pictures, rows, columns, features)`, free of brightness and contrast."""
    pictures = jnp.asarray(sight.pictures, jnp.float32)
    pictures -= pictures.mean(axis=(2, 3), keepdims=True)
    pictures *= jax.lax.rsqrt(jnp.mean(pictures**2, axis=(2, 3), keepdims=True) + 4)

    follows = sight.seen & delay(jnp.asarray(sight.seen), 1) & ~sight.cuts
    shots, order = jnp.cumsum(~follows, axis=1), np.arange(follows.shape[1])
    near = np.abs(order[:, None] - order) <= USUAL_LOOK_PICTURES
    alike = ((shots[:, :, None] == shots[:, None]) & near).astype(jnp.float32)

    # Cutting into cells first leaves XLA long, plain rows to work on.
    pixels, *slopes = (
        _tiles(each[..., None], CELL_PIXELS)
        for each in (pictures, jnp.matmul(_SLOPE, pictures), pictures @ _SLOPE.T)
    )
    usual = jnp.einsum("spq,sq...->sp...", alike / alike.sum(axis=2, keepdims=True), pixels)

    def since_last(x: Array) -> Array:
        return (x - delay(x, 1)) * follows[..., None, None, None]

    change, motion = since_last(pixels), []
    for slope in slopes:
        between = slope - since_last(slope) / 2
        flow = (change * between).mean(axis=-1) / ((between**2).mean(axis=-1) + 0.01)
        # The whole head's drift is not speech.
        motion.append(4 * jnp.tanh(2 * (flow - flow.mean(axis=(2, 3), keepdims=True))))
    motion.append(6 * jnp.sqrt((change**2).mean(axis=-1)))
    looks = [pixels / 2, 2 * (pixels - usual), 3 * change]
    return jnp.concatenate([*looks, jnp.stack(motion, axis=-1)], axis=-1)


def _tiles(x: Array, side: int) -> Array:
    """Fold squares of `(..., rows, columns, channels)` into the channels."""
    *front, rows, columns, _ = x.shape
    split = x.reshape(*front, rows // side, side, columns // side, -1)
    return split.swapaxes(-3, -2).reshape(*front, rows // side, columns // side, -1)

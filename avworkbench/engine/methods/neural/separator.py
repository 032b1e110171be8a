"""Running the network over a recording, block by block, at the recording's own rate."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import jax
import numpy as np
import soxr
from jax import Array

from avworkbench.engine.core.sliced import Keep, SlicedArray, keep_in_memory, read_padded, spans
from avworkbench.engine.methods.neural.layers import Layers, Weights
from avworkbench.engine.methods.neural.network import listen
from avworkbench.engine.methods.neural.reel import PICTURES_PER_S, RATE, Sight, watch
from avworkbench.engine.methods.neural.stored import network_of, voices_of
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import SILENT, Progress

# Whole seconds hold whole samples at every rate. Longer blocks are slower, as they miss the cache.
BLOCK_S = 8
MARGIN_S = 1
FADE_S = 0.2


def separate(
    mixture: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    weights: Weights,
    keep: Keep = keep_in_memory,
    progress: Progress = SILENT,
) -> SlicedArray:
    """`(samples, talkers)` from `(samples, 1)`. Unseen voices and noise go to nobody.

    `weights` are a checkpoint's, for these talkers in this order, or the starting weights.
    """
    network, voices = jax.device_put(network_of(weights)), voices_of(weights, len(lips))
    fade = np.linspace(0, 1, round(FADE_S * rate), dtype=np.float32)[:, None]

    def begin(start: int) -> Callable[[], np.ndarray]:
        return _begin_block(mixture, rate, start // rate - MARGIN_S, lips, network, voices)

    def blocks() -> Iterator[np.ndarray]:
        overhang, coming = None, begin(0)
        for start, stop in spans(len(mixture), BLOCK_S * rate):
            progress(start / len(mixture))
            # JAX works on the next block while this one is resampled and stored.
            finish, coming = coming, begin(stop) if stop < len(mixture) else coming
            sources = finish()[MARGIN_S * rate :]
            if overhang is not None:
                sources[: len(fade)] = overhang + fade * (sources[: len(fade)] - overhang)
            overhang = sources[BLOCK_S * rate :][: len(fade)]
            yield sources[: stop - start]
        progress(1.0)

    return keep(blocks() if len(mixture) else [np.zeros((0, len(lips)), np.float32)])


def _begin_block(
    mixture: SlicedArray,
    rate: int,
    start_s: int,
    lips: Sequence[Lips],
    network: dict,
    voices: np.ndarray,
) -> Callable[[], np.ndarray]:
    """Sets the network going. The result waits for it, and gives `(samples, talkers)`."""
    stop_s = start_s + BLOCK_S + 2 * MARGIN_S
    sound = read_padded(mixture, start_s * rate, stop_s * rate)[:, 0].astype(np.float32)
    sound[~np.isfinite(sound)] = 0
    peak = np.abs(sound).max()
    if peak == 0:
        return lambda: np.zeros((len(sound), len(lips)), np.float32)
    inside = soxr.resample(sound / peak, rate, RATE)
    sights = [watch(own, start_s * PICTURES_PER_S, stop_s * PICTURES_PER_S) for own in lips]
    heard = _listen(network, inside, Sight(*map(np.stack, zip(*sights, strict=True))), voices)

    def full_band(own: np.ndarray, top_gains: np.ndarray) -> np.ndarray:
        """The whole mixture at the gain of the network's top bands, corrected within its band."""
        correction = soxr.resample(own - _stretched(top_gains, len(own)) * inside, RATE, rate)
        return _stretched(top_gains, len(sound)) * sound + peak * correction

    return lambda: np.stack(list(map(full_band, *jax.device_get(heard))), axis=1)


def _stretched(gains: np.ndarray, samples: int) -> np.ndarray:
    return cv2.resize(gains[None], (samples, 1), interpolation=cv2.INTER_LINEAR)[0]


@jax.jit
def _listen(network: dict, sound: Array, sight: Sight, voices: Array) -> tuple[Array, Array]:
    others = 1 - jax.numpy.eye(len(voices))
    heard = listen(Layers(network), jax.numpy.tile(sound, (len(voices), 1)), sight, voices, others)
    return heard.sound, heard.top_gain

"""Trains the network of `engine.av.voiceprint` to name the speakers of the training voices.

python -m resources.make_weights.voiceprint CORPUS
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import soxr

from avworkbench.engine.av import voiceprint
from avworkbench.engine.av.lip_predictor import forward, frame_power
from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES, MODEL_RATE
from avworkbench.resources import resource
from resources.make_weights.corpus import read_channels
from resources.make_weights.recording_conditions import RecordingConditions
from resources.make_weights.synchrony import Weights, initial_weights

DIMENSIONS = 64
FRAMES = 40
SAMPLES = FRAMES * LIP_FRAME_SAMPLES
SPEEDS = (0.9, 1.0, 1.1)
"""A voice at another speed counts as another speaker."""
EXAMPLES_PER_SPEAKER = 12
STEPS = 4000
BATCH = 64
LEARNING_RATE = 5e-3
SCALE, MARGIN = 25.0, 0.15
"""Of the additive-margin softmax (Wang, Cheng, Liu and Liu, 2018)."""


def examples(corpus: Path, split: str, random: np.random.Generator) -> np.ndarray:
    """`(speakers, EXAMPLES_PER_SPEAKER, FRAMES, inputs)`."""
    conditions, speakers = RecordingConditions(corpus, SAMPLES), []
    for path in sorted(corpus.glob(f"voices/{split}/*.opus")):
        sound = read_channels(path)[0]
        for voice in (soxr.resample(sound, speed, 1, "LQ") for speed in SPEEDS):
            starts = random.integers(len(voice), size=EXAMPLES_PER_SPEAKER)
            pieces = voice.take(starts[:, None] + np.arange(SAMPLES), mode="wrap")
            pieces = np.array([conditions.recorded(piece, random) for piece in pieces])
            power = frame_power(pieces.T, MODEL_RATE, 0, FRAMES)
            speakers.append(voiceprint.levelled_logs(power).astype(np.float16))
    return np.array(speakers)


def embed(weights: Weights, inputs: np.ndarray) -> jax.Array:
    return _unit(forward(weights, jnp.float32(inputs), jnp).mean(axis=1))


def loss(weights: Weights, inputs: np.ndarray, speakers: np.ndarray) -> jax.Array:
    cosines = embed(weights, inputs) @ _unit(weights["speakers"]).T
    is_own = jax.nn.one_hot(speakers, cosines.shape[1])
    return optax.softmax_cross_entropy(SCALE * (cosines - MARGIN * is_own), is_own).mean()


def equal_error_rate(weights: Weights, held_out: np.ndarray) -> float:
    """Between two examples of each speaker, at their own speed."""
    first, second = (embed(weights, held_out[1 :: len(SPEEDS), at]) for at in range(2))
    cosines = np.asarray(first @ second.T)
    own, others = cosines.diagonal(), cosines[~np.eye(len(cosines), dtype=bool)]
    return min(max(np.mean(own < least), np.mean(others >= least)) for least in own)


def train(corpus: Path) -> Weights:
    random = np.random.default_rng(0)
    held_out, inputs = examples(corpus, "test", random), examples(corpus, "train", random)
    weights = initial_weights(random, DIMENSIONS)
    weights["speakers"] = jnp.float32(random.normal(0, 0.02, (len(inputs), DIMENSIONS)))
    schedule = optax.linear_schedule(LEARNING_RATE, 0, STEPS)
    optimiser = optax.partition(
        {True: optax.adam(schedule), False: optax.contrib.muon(schedule, weight_decay=0.05)},
        {name: name == "speakers" for name in weights},
    )
    state = optimiser.init(weights)

    @jax.jit
    def step(weights: Weights, state: optax.OptState, *batch: np.ndarray) -> tuple:
        updates, state = optimiser.update(jax.grad(loss)(weights, *batch), state, weights)
        return optax.apply_updates(weights, updates), state

    for done in range(1, STEPS + 1):
        speakers, takes = (random.integers(count, size=BATCH) for count in inputs.shape[:2])
        weights, state = step(weights, state, inputs[speakers, takes], speakers)
        if done % (STEPS // 10) == 0:
            print(f"step {done}: equal error rate {equal_error_rate(weights, held_out):.1%}")
    return {name: values for name, values in weights.items() if name != "speakers"}


def _unit(vectors: jax.Array) -> jax.Array:
    return vectors / jnp.linalg.norm(vectors, axis=-1, keepdims=True)


if __name__ == "__main__":
    trained = {name: np.float16(values) for name, values in train(Path(sys.argv[1])).items()}
    np.savez(resource(voiceprint.WEIGHTS_FILE), **trained)

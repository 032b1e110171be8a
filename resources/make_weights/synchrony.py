"""Trains the lip predictor of `engine.av.lip_predictor` on the teacher's labels.

    python -m resources.make_weights.synchrony CORPUS DATA

`DATA/predicted_lips.npz` holds the teacher's lip motion for each file of `CORPUS/voices`.
"""

import argparse
import time
from collections import deque
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from avworkbench.engine.av import lip_predictor
from avworkbench.engine.av.lip_predictor import BANDS, DILATIONS, SPECTRA_PER_FRAME
from avworkbench.engine.core.clock import LIP_FRAME_SAMPLES, MODEL_RATE
from avworkbench.engine.vision.lip_features import FEATURES
from avworkbench.resources import resource
from resources.make_weights.corpus import read_channels
from resources.make_weights.recording_conditions import RecordingConditions

WIDTH = 104
STEPS = 8000
BATCH = 16
FRESH = 4
"""Mixing costs more than learning, so the rest of a batch is drawn from the latest examples."""
REMEMBERED = 2048
FRAMES = 100
SAMPLES = FRAMES * LIP_FRAME_SAMPLES
LEARNING_RATE = 4e-3
OVERLAP_WEIGHT = 0.15

Weights = dict[str, jax.Array]
Batch = tuple[np.ndarray, np.ndarray, np.ndarray]


class Examples:
    """One or two voices in a room, with noise, through a microphone of any colour."""

    def __init__(self, corpus: Path, data: Path, split: str) -> None:
        with np.load(data / "predicted_lips.npz") as labels:
            names = sorted(name for name in labels if name.startswith(f"{split}/"))
            motions = [labels[name] for name in names]
        self._motion = np.concatenate(motions)
        self._speech = np.empty((len(self._motion), LIP_FRAME_SAMPLES), np.float16)
        start = 0
        for name, motion in zip(names, motions, strict=True):
            sound = read_channels(corpus / "voices" / f"{name}.opus")[0]
            sound = sound[: len(motion) * LIP_FRAME_SAMPLES]
            self._speech[start : start + len(motion)] = sound.reshape(len(motion), -1) / sound.std()
            start += len(motion)
        self._conditions = RecordingConditions(corpus, SAMPLES)

    def batch(self, random: np.random.Generator, count: int) -> Batch:
        """Inputs, lip motion, and whether two voices speak."""
        sounds, motions, overlaps = zip(*(self._example(random) for _ in range(count)), strict=True)
        inputs = lip_predictor.log_mel(np.array(sounds).T, MODEL_RATE, 0, FRAMES)
        return inputs, np.array(motions, np.float32), np.array(overlaps, np.float32)

    def _example(self, random: np.random.Generator) -> Batch:
        starts = random.integers(len(self._motion) - FRAMES, size=1 + (random.random() < 0.45))
        frames = starts[:, None] + np.arange(FRAMES)
        voices = self._speech[frames].astype(np.float32)
        power = np.vecdot(voices, voices) / LIP_FRAME_SAMPLES
        gains = np.ones(frames.shape, np.float32)
        if len(starts) == 2:
            gains[1] = 10 ** (random.uniform(-12, 3) / 20)
            if random.random() < 0.6:
                # A change of turn, with or without an overlap.
                change = random.integers(FRAMES)
                gains[1, :change] = gains[0, change + random.choice([0, 15, 40, FRAMES]) :] = 0
        speaking = maximum_filter1d((power > 0.02) & (gains > 0), 5, axis=1)
        nearby = uniform_filter1d(power * gains**2, 9, axis=1).clip(0) + 1e-6 * gains + 1e-12
        motion = np.sum(self._motion[frames] * (nearby / nearby.sum(axis=0))[..., None], axis=0)
        sound = np.sum(voices * gains[..., None], axis=0).ravel()
        return self._conditions.recorded(sound, random), motion, speaking.sum(axis=0) == 2


def initial_weights(random: np.random.Generator, outputs: int = FEATURES + 1) -> Weights:
    shapes = {"input": (SPECTRA_PER_FRAME * BANDS, WIDTH), "output": (WIDTH, outputs)}
    for layer in range(len(DILATIONS)):
        shapes |= {f"conv{layer}": (3 * WIDTH, WIDTH), f"mix{layer}": (WIDTH, WIDTH)}
    weights = {}
    for name, shape in shapes.items():
        gain = 0.3 if name.startswith(("mix", "output")) else 1.0
        weights[name] = jnp.asarray(random.normal(0, gain / np.sqrt(shape[0]), shape), jnp.float32)
        weights[f"{name}_bias"] = jnp.zeros(shape[1])
    return weights


def losses(weights: Weights, batch: Batch) -> jax.Array:
    """The mean squared error of the lips, and the cross-entropy of the overlaps."""
    inputs, motion, overlap = batch
    outputs = lip_predictor.forward(weights, inputs, jnp)
    entropy = optax.sigmoid_binary_cross_entropy(outputs[..., FEATURES], overlap)
    return jnp.array([jnp.mean((outputs[..., :FEATURES] - motion) ** 2), entropy.mean()])


def train(corpus: Path, data: Path, steps: int) -> Weights:
    random = np.random.default_rng(0)
    validation = Examples(corpus, data, "test").batch(random, 256)
    examples, weights = Examples(corpus, data, "train"), initial_weights(random)
    schedule = optax.linear_schedule(LEARNING_RATE, 0, steps)
    optimiser = optax.contrib.muon(schedule, weight_decay=0.02)
    state = optimiser.init(weights)

    @jax.jit
    def step(weights: Weights, state: optax.OptState, batch: Batch) -> tuple:
        gradient = jax.grad(lambda at: losses(at, batch) @ jnp.array([1, OVERLAP_WEIGHT]))(weights)
        updates, state = optimiser.update(gradient, state, weights)
        return optax.apply_updates(weights, updates), state

    latest = deque(zip(*examples.batch(random, 16 * BATCH), strict=True), REMEMBERED)
    for done in range(1, steps + 1):
        latest.extend(zip(*examples.batch(random, FRESH), strict=True))
        chosen = [latest[at] for at in random.integers(len(latest), size=BATCH)]
        batch = tuple(map(np.array, zip(*chosen, strict=True)))
        weights, state = jax.block_until_ready(step(weights, state, batch))
        if done % (steps // 10) == 0:
            error, entropy = losses(weights, validation)
            explained = 1 - error / np.mean(validation[1] ** 2)
            print(
                f"step {done}, {time.process_time():.0f} core-seconds: {explained:.1%} of the "
                f"lip motion explained, overlap cross-entropy {entropy:.3f}",
                flush=True,
            )
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Trains the lip predictor.")
    parser.add_argument("corpus", type=Path, help="a folder with voices/, noise/ and rooms/")
    parser.add_argument("data", type=Path, help="a folder with predicted_lips.npz")
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    trained = train(arguments.corpus, arguments.data, arguments.steps)
    np.savez(
        resource(lip_predictor.WEIGHTS_FILE),
        **{name: np.asarray(values, np.float16) for name, values in trained.items()},
    )

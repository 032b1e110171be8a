"""Fits resources/vision/crop_features.npz, which estimates lip features from a mouth crop.

    python -m resources.make_weights.crop_features CORPUS

It learns from `grid/*/train` and `faces/`, with the face mesh's features as its labels, and is
measured on `strangers/`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import jax
import jax.numpy as jnp
import numpy as np
import optax

from avworkbench.engine.vision.crop_features import forward, normalised, read_crops
from avworkbench.engine.vision.lip_features import FEATURE_SCALES, FEATURES
from avworkbench.engine.vision.lip_motion import detrended
from avworkbench.engine.vision.lips import CROP_PIXELS
from avworkbench.engine.vision.sampling import Pose, square_patch
from avworkbench.media.video import grey_frames
from avworkbench.workflow.stages.tracking import find_mouths

TARGET = Path(__file__).parents[1] / "vision" / "crop_features.npz"
CLIPS_A_PERSON = 20
STEPS, PAIRS, NON_MOUTHS = 6000, 48, 24
LAYERS = {"first": (16, 16), "second": (256, 32), "dense": (512, 64), "output": (64, FEATURES + 1)}
SCALES = np.array(list(FEATURE_SCALES.values()), np.float32)
CONTEXT_PIXELS = 2 * CROP_PIXELS


class Clip(NamedTuple):
    mouths: np.ndarray
    """Squares that are two boxes wide, from which displaced crops are cut."""
    features: np.ndarray
    elsewhere: np.ndarray
    """Such squares of other parts of the picture: skin, hair, clothes and backdrop."""


def read_clip(path: Path, rng: np.random.Generator) -> Clip:
    lips = find_mouths(path)[0]
    features, mouths, elsewhere = lips.features[:], [], []
    known = np.isfinite(features).all(axis=1)
    for (_, grey), (x, y, side, _), wanted in zip(
        grey_frames(path), lips.boxes.tolist(), known, strict=True
    ):
        box = Pose(complex(x + side / 2, y + side / 2), side)
        away = rng.uniform(0.9, 2.5) * np.exp(2j * np.pi * rng.random())
        other = box.place(Pose(away, rng.uniform(0.3, 0.8) * np.exp(2j * np.pi * rng.random())))
        if wanted:
            mouths.append(square_patch(grey, box, 2, CONTEXT_PIXELS))
            elsewhere.append(square_patch(grey, other, 2, CONTEXT_PIXELS))
    return Clip(np.array(mouths), features[known], np.array(elsewhere))


def augmented(contexts: list[np.ndarray], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Crops as one carelessly drawn box would give them, all in the same other light."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 8), np.exp(rng.normal(-0.05, 0.17)))
    stretch = np.diag([rng.choice([-1, 1]), np.exp(rng.normal(-0.1, 0.2))])
    linear = (turn[:, :2] + [[0, rng.normal(0, 0.1)], [0, 0]]) @ stretch
    shift = CROP_PIXELS + rng.normal(0, 3.5, 2) - linear @ np.full(2, CROP_PIXELS / 2)
    light = cv2.resize(np.exp(rng.normal(0, 0.2, (3, 3))), (CROP_PIXELS, CROP_PIXELS))
    gamma, blur, noise = np.exp(rng.normal(0, 0.35)), rng.uniform(0.3, 1.6), rng.uniform(0, 3)
    tones = rng.uniform(60, 220) * np.linspace(0, 1, 256) ** gamma
    for context in contexts:
        warp = np.column_stack([linear, shift + rng.normal(0, 0.4, 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(context, warp, light.shape, None, flags, cv2.BORDER_REPLICATE)
        crop = cv2.GaussianBlur(tones[crop] * light, (5, 5), blur)
        yield np.clip(crop + noise * rng.standard_normal(crop.shape), 0, 255).astype(np.uint8)


def overlaid(
    mouth: np.ndarray, cover: np.ndarray, hides_lips: bool, rng: np.random.Generator
) -> np.ndarray:
    """With a blot over the lips, or else beside them, as a microphone or a beard would be."""
    if hides_lips:
        centre, axes = rng.normal(0, 3, 2), rng.uniform((20, 13), (45, 40))
    else:
        angle = 2 * np.pi * rng.random()
        centre, axes = np.array([30 * np.cos(angle), 24 * np.sin(angle)]), rng.uniform(8, 20, 2)
    mask = np.zeros(mouth.shape, np.float32)
    cv2.ellipse(mask, (centre + CROP_PIXELS, 2 * axes, rng.normal(0, 20)), 1, cv2.FILLED)
    mask = cv2.blur(mask, (3, 3))
    return (mask * cover + (1 - mask) * mouth).astype(np.uint8)


def batch(people: list[list[Clip]], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of frames of one clip, then crops that show no mouth; and the pairs' features."""

    def pick() -> tuple[Clip, np.ndarray]:
        clips = people[rng.integers(len(people))]
        clip = clips[rng.integers(len(clips))]
        return clip, rng.integers(len(clip.mouths), size=2)

    crops, features = [], []
    for index in range(PAIRS + NON_MOUTHS):
        (clip, frames), (other, (at, _)) = pick(), pick()
        contexts, cover = list(clip.mouths[frames]), other.elsewhere[at]
        if index >= PAIRS:
            contexts = [overlaid(contexts[0], cover, True, rng) if index % 3 else cover]
        else:
            features.append(clip.features[frames])
            if index % 3 == 0:
                contexts = [overlaid(each, cover, False, rng) for each in contexts]
        crops += augmented(contexts, rng)
    return normalised(np.array(crops)), np.array(features)


def loss(weights: dict[str, jax.Array], inputs: jax.Array, wanted: jax.Array) -> jax.Array:
    outputs = forward(weights, inputs, jnp)
    errors = outputs[: 2 * PAIRS, :-1].reshape(wanted.shape) - wanted
    shows = jnp.arange(len(outputs)) < 2 * PAIRS
    # Only a feature's changes reach the models, so its level on each face matters little.
    changes = optax.huber_loss(errors[:, 0] - errors[:, 1]).mean()
    covering = optax.sigmoid_binary_cross_entropy(outputs[:, -1], shows).mean()
    return changes + 0.05 * optax.huber_loss(errors).mean() + 0.5 * covering


def fit(people: list[list[Clip]], rng: np.random.Generator) -> dict[str, np.ndarray]:
    mean = np.concatenate([clip.features for clips in people for clip in clips]).mean(axis=0)
    weights = {}
    for name, shape in LAYERS.items():
        weights[name] = rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    optimiser = optax.adamw(optax.cosine_decay_schedule(4e-3, STEPS), weight_decay=0.05)

    @jax.jit
    def step(weights: dict, state: optax.OptState, inputs: jax.Array, wanted: jax.Array) -> tuple:
        updates, state = optimiser.update(jax.grad(loss)(weights, inputs, wanted), state, weights)
        return optax.apply_updates(weights, updates), state

    state = optimiser.init(weights)
    for _ in range(STEPS):
        inputs, features = batch(people, rng)
        weights, state = step(weights, state, inputs, (features - mean) / SCALES)
    return {name: np.asarray(array) for name, array in weights.items()} | {"mean": mean}


def report(weights: dict[str, np.ndarray], clips: list[Path]) -> None:
    """Each feature's median correlation with the mesh's, once the trends are taken out."""
    correlations = []
    for path in clips:
        lips = find_mouths(path)[0]
        both = lips.features[:], read_crops(weights, lips.crops[:]).features
        known = np.isfinite(both).all(axis=(0, 2))
        true, estimated = (detrended(np.nan_to_num(each), known) for each in both)
        norms = np.linalg.norm(true, axis=0) * np.linalg.norm(estimated, axis=0)
        correlations.append((true * estimated).sum(axis=0) / norms)
    for name, value in zip(FEATURE_SCALES, np.median(correlations, axis=0), strict=True):
        print(f"{name}: {value:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    corpus, rng = parser.parse_args().corpus, np.random.default_rng(0)
    people = []
    for folder in sorted([*corpus.glob("grid/*/train"), *corpus.glob("faces/*")]):
        clips = sorted(folder.glob("*.mp4"))
        chosen = rng.permutation(len(clips))[:CLIPS_A_PERSON]
        people.append([read_clip(clips[index], rng) for index in chosen])
    weights = fit(people, rng)
    np.savez(TARGET, **weights)
    report(weights, sorted(corpus.glob("strangers/*/1.mp4")))


if __name__ == "__main__":
    main()

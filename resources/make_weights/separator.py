"""Trains the separator's starting weights for a set time. Run again, it resumes.

python -m resources.make_weights.separator CORPUS DATA RUN --minutes 20
"""

import argparse
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from avworkbench.engine.methods.neural.dynamic_mixing import Batch
from avworkbench.engine.methods.neural.loss import loss_db, snr_db
from avworkbench.engine.methods.neural.network import Separator
from avworkbench.engine.methods.neural.weights import network_of, weights_of
from resources.make_weights.batches import batch_stream
from resources.make_weights.corpus import TrainingSet
from resources.make_weights.muon import optimiser

WARM_UP_STEPS = 150
STEADY_SHARE = 0.25
"""The learning rate holds for this share of the time, and then falls in a line to zero."""
VALIDATION_SLOTS = 192


def train(
    options: argparse.Namespace, stream: Iterator[Batch], validation: list[list[Batch]]
) -> None:
    dtype = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16
    transform, checkpoint = optimiser(dtype), options.run / "checkpoint.eqx"
    network = network_of(np.load(options.start)) if options.start else Separator()
    network, state, steps, done_s = (
        jax.device_put(network),
        jax.jit(transform.init)(network),
        0,
        0.0,
    )
    if checkpoint.exists():
        saved = eqx.tree_deserialise_leaves(checkpoint, (network, state, steps, done_s))
        network, state, steps, done_s = saved

    @partial(jax.jit, donate_argnums=(0, 1))
    def step(network: Separator, state: optax.OptState, batch: Batch, rate: float) -> tuple:
        loss, gradient = jax.value_and_grad(loss_db)(network, batch, dtype)
        gradient = jax.tree.map(lambda x: jnp.where(jnp.isfinite(x), x, 0), gradient)
        updates, state = transform.update(gradient, state, network)
        return jax.tree.map(lambda x, by: x - rate * by, network, updates), state, loss

    score = jax.jit(partial(snr_db, dtype=dtype))
    # Compiled now, so that the time goes to training.
    compiled = step.lower(network, state, validation[0][0], 0.0).compile()
    total_s = 60 * options.minutes
    while done_s < total_s:
        began_s, losses, waited_s = time.monotonic() - done_s, [], 0.0
        until_s = min(done_s + options.save_every, total_s)
        while (done_s := time.monotonic() - began_s) < until_s:
            batch, steps = next(stream), steps + 1
            waited_s += time.monotonic() - began_s - done_s
            share = min(steps / WARM_UP_STEPS, 1, (1 - done_s / total_s) / (1 - STEADY_SHARE))
            rate = options.rate * share
            network, state, loss = compiled(network, state, jax.device_put(batch), rate)
            losses.append(loss)
            # One step may be under way while the next batch is sent.
            jax.block_until_ready(losses[-2:-1])
        by_lips_db, with_voices_db = (
            np.concatenate([np.asarray(score(network, b))[b.target.any(axis=1)] for b in batches])
            for batches in validation
        )
        print(
            f"{done_s:.0f} s, step {steps}: loss {np.mean(jax.device_get(losses)):.2f}; "
            f"validation SNR {by_lips_db.mean():.2f} dB by lips and {with_voices_db.mean():.2f} "
            f"with voices; waited {waited_s:.1f} s for data",
            flush=True,
        )
        _save(options.run, network, (network, state, steps, done_s))


def _save(run: Path, network: Separator, everything: tuple) -> None:
    eqx.tree_serialise_leaves(run / "draft.eqx", everything)
    np.savez(run / "draft.npz", **{k: x.astype(np.float16) for k, x in weights_of(network).items()})
    (run / "draft.eqx").replace(run / "checkpoint.eqx")
    (run / "draft.npz").replace(run / "separator.npz")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "data", "run"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="weights to start from, instead of random ones")
    parser.add_argument("--slots", type=int, default=32, help="talkers in a batch")
    parser.add_argument("--rate", type=float, default=1.3e-3, help="the highest learning rate")
    parser.add_argument("--workers", type=int, default=max((os.cpu_count() or 1) - 2, 1))
    parser.add_argument("--save-every", type=float, default=120, metavar="SECONDS")
    options = parser.parse_args()
    options.run.mkdir(parents=True, exist_ok=True)

    material = TrainingSet(options.corpus, options.data)
    stream = batch_stream(partial(material.batch, options.slots), options.workers, time.time_ns())
    validation = [
        [
            material.validation_batch(options.slots, enrolled, np.random.default_rng(seed))
            for seed in range(VALIDATION_SLOTS // options.slots)
        ]
        for enrolled in (False, True)
    ]
    train(options, stream, validation)


if __name__ == "__main__":
    main()

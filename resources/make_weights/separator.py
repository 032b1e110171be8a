"""Trains the separator's starting weights for a set time. Run again, it resumes.

python -m resources.make_weights.separator CORPUS DATA RUN --minutes 20
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from functools import partial, reduce
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from avworkbench.engine.methods.neural.dynamic_mixing import Batch
from avworkbench.engine.methods.neural.loss import loss_db, snr_db
from avworkbench.engine.methods.neural.network import Separator
from avworkbench.engine.methods.neural.weights import network_of, weights_of
from resources.make_weights import cpu_kernels
from resources.make_weights.batches import batch_stream
from resources.make_weights.corpus import TrainingSet
from resources.make_weights.muon import optimiser, precision
from resources.make_weights.spare_cores import SpareCores

WARM_UP_STEPS = 150
STEADY_SHARE = 0.25
"""The learning rate holds for this share of the time, and then falls in a line to zero."""
VALIDATION_SLOTS = 192


def fastest(network: Separator) -> Separator:
    return cpu_kernels.accelerated(network) if cpu_kernels.is_available() else network


def grown(start: Path) -> Separator:
    """A residual block that these weights lack starts by adding nothing."""
    fresh = {name: x * (".narrow." not in name) for name, x in weights_of(Separator()).items()}
    return network_of(fresh | dict(np.load(start)))


@jax.jit
def loss_and_gradient(network: Separator, batch: Batch) -> tuple[Array, Separator]:
    return jax.value_and_grad(lambda own: loss_db(fastest(own), batch, precision()))(network)


@jax.jit
def score(network: Separator, batch: Batch) -> Array:
    return snr_db(fastest(network), batch, precision())


def train(
    options: argparse.Namespace,
    stream: Iterator[Batch],
    validation: list[list[Batch]],
    spare: SpareCores | None,
) -> None:
    transform, checkpoint = optimiser(), options.run / "checkpoint.eqx"
    network = grown(options.start) if options.start else Separator()
    progress = jax.device_put(network), jax.jit(transform.init)(network), 0, 0.0
    if checkpoint.exists():
        progress = eqx.tree_deserialise_leaves(checkpoint, progress)
    network, state, steps, done_s = progress

    add = jax.jit(partial(jax.tree.map, jnp.add), donate_argnums=0)

    @partial(jax.jit, donate_argnums=(0, 1))
    def update(
        network: Separator, state: tuple, total: Separator, count: int, rate: float
    ) -> tuple:
        gradient = jax.tree.map(lambda x: jnp.where(jnp.isfinite(x), x / count, 0), total)
        updates, state = transform.update(gradient, state, network)
        return jax.tree.map(lambda x, by: x - rate * by, network, updates), state

    total_s = 60 * options.minutes
    while done_s < total_s:
        began_s, losses, batches = time.monotonic() - done_s, [], 0
        until_s = min(done_s + options.save_every, total_s)
        while (done_s := time.monotonic() - began_s) < until_s:
            gradients, count, steps = [], 0, steps + 1
            while count < options.accumulate:
                loss, gradient = loss_and_gradient(network, jax.device_put(next(stream)))
                losses.append(loss)
                # On a GPU, one batch may be under way while the next is sent.
                jax.block_until_ready(loss if spare else losses[-2:-1])
                others, more = spare.collect() if spare else ([], 0)
                gradients, count = [*gradients, gradient, *others], count + 1 + more
            share = min(steps / WARM_UP_STEPS, 1, (1 - done_s / total_s) / (1 - STEADY_SHARE))
            rate, batches = options.rate * share, batches + count
            network, state = update(network, state, reduce(add, gradients), count, rate)
            if spare:
                spare.publish(network, steps)
        by_lips_db, with_voices_db = (
            np.concatenate([np.asarray(score(network, b))[b.target.any(axis=1)] for b in kind])
            for kind in validation
        )
        print(
            f"{done_s:.0f} s, step {steps}, {batches * options.slots} more talkers: "
            f"loss {np.mean(jax.device_get(losses)):.2f}; validation SNR "
            f"{by_lips_db.mean():.2f} dB by lips and {with_voices_db.mean():.2f} with voices",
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
    parser.add_argument("--accumulate", type=int, default=1, help="the least batches in a step")
    parser.add_argument("--rate", type=float, default=1.3e-3, help="the highest learning rate")
    parser.add_argument(
        "--workers",
        type=int,
        default=0,
        help="processes that mix for a GPU; with none, every core trains",
    )
    parser.add_argument("--save-every", type=float, default=120, metavar="SECONDS")
    options = parser.parse_args()
    options.run.mkdir(parents=True, exist_ok=True)

    material = TrainingSet(options.corpus, options.data)
    make, spare = partial(material.batch, options.slots), None
    if options.workers:
        stream = batch_stream(make, options.workers, time.time_ns())
    else:
        stream = (make(np.random.default_rng()) for _ in itertools.count())
        spare = SpareCores(lambda network: loss_and_gradient(network, next(stream))[1])
    validation = [
        [
            material.validation_batch(options.slots, enrolled, np.random.default_rng(seed))
            for seed in range(VALIDATION_SLOTS // options.slots)
        ]
        for enrolled in (False, True)
    ]
    train(options, stream, validation, spare)


if __name__ == "__main__":
    main()

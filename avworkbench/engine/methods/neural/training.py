"""Fitting the network to one recording's talkers, on fresh mixtures of their solo speech."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.company import (
    LEAST_TO_TRAIN_S,
    Troupe,
    reels_of,
    speech_s,
    split,
    voice_samples,
)
from avworkbench.engine.methods.neural.layers import Layers, Weights
from avworkbench.engine.methods.neural.loss import loss_db, snr_db
from avworkbench.engine.methods.neural.network import (
    VOICE_WIDTH,
    Heard,
    describe_voices,
    listen,
    random_weights,
)
from avworkbench.engine.methods.neural.reel import Reel
from avworkbench.engine.methods.neural.scenes import Batch, perform, write_script
from avworkbench.engine.methods.neural.stored import CURVE, VOICES, network_of, voices_of
from avworkbench.progress import SILENT, Progress

CHECKPOINT_STEPS = 20
SLOTS_PER_STEP = 4
HELD_OUT_BATCHES = 8
VOICE_SAMPLES = 16
LEARNING_RATE = 1.3e-4
FASTER_PARTS = {"eyes.": 2.3, ".cues.": 2.3, VOICES: 20.0}
"""The starting weights have met many voices but few faces, so these parts learn faster."""
RATE_FROM_NOTHING = 1.5e-3
WARM_UP_STEPS = 20
AVERAGED_STEPS = 50
VARIETY = 0.4
MOST_DEFAULT_STEPS = 300
"""From the starting weights, the held-out score levels off within about half of this."""
STEPS_PER_SPEECH_S = 2.5
SCORE_NOISE_DB = 0.5
"""A few held-out sentences give a rough score, so later weights win when they are this close."""


@dataclass(frozen=True, eq=False)
class Checkpoint:
    weights: Weights
    """The latest that `improved`, which never score below the starting weights."""
    step: int
    curve: tuple[tuple[int, float], ...]
    """Steps, and the SNR in dB on held-out 0 dB mixtures. Empty with too little speech."""

    @property
    def improved(self) -> bool:
        """Were this step's weights taken, so that they sound different from the last ones?"""
        scores_db = [score_db for _, score_db in self.curve]
        return not scores_db or scores_db[-1] >= max(scores_db[0], max(scores_db) - SCORE_NOISE_DB)


class _State(NamedTuple):
    weights: dict
    average: dict
    optimiser: optax.OptState


# The rate must not depend on the number of steps asked for, so an average stands in for its decay.
_OPTIMISER = optax.flatten(
    optax.chain(
        optax.zero_nans(),
        optax.clip_by_global_norm(10.0),
        optax.adam(optax.linear_schedule(0, 1, WARM_UP_STEPS), b2=0.99),
    )
)


def default_steps(utterances: Sequence[Sequence[Utterance]]) -> int:
    """Fewer for little speech, which is soon learned by heart, and for slower, larger scenes."""
    enough_s = [each for each in map(speech_s, utterances) if each >= LEAST_TO_TRAIN_S]
    most = MOST_DEFAULT_STEPS * SLOTS_PER_STEP / (_scenes(len(utterances)) * len(utterances))
    return int(min(STEPS_PER_SPEECH_S * sum(enough_s), most) / CHECKPOINT_STEPS) * CHECKPOINT_STEPS


def train(
    utterances: Sequence[Sequence[Utterance]],
    start: Weights | None,
    *,
    steps: int,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Iterator[Checkpoint]:
    """Checkpoints up to step `steps`: at once, every `CHECKPOINT_STEPS`, and at the end.

    `utterances` has one list a talker. `start` is the starting weights, or None for random ones. To
    train longer, pass a checkpoint's weights, the same takes and a larger `steps`: training goes
    on from that step and those weights, with a fresh optimiser.
    """
    is_new, start = start is None, random_weights(seed) if start is None else start
    best = network_of(start)
    reels = reels_of(utterances, progress.part(0, 0.01))
    learned, held_out = zip(*map(split, reels), strict=True)
    if VOICES in start:
        best[VOICES] = voices_of(start, len(utterances))
    else:
        heard = [part or whole for part, whole in zip(learned, reels, strict=True)]
        best[VOICES] = np.stack([_voice(best, reel) for reel in heard])
    if not any(learned):
        yield Checkpoint(best, 0, ())
        return

    examiners = Troupe(held_out, varied=False)
    exam = [_batch(examiners, len(utterances), [index], 0.0) for index in range(HELD_OUT_BATCHES)]
    examined = np.tile([reel is not None for reel in held_out], _scenes(len(utterances)))

    def score_db(weights: dict) -> float:
        return float(np.mean([np.asarray(_examine(weights, batch))[examined] for batch in exam]))

    def checkpoint() -> Checkpoint:
        return Checkpoint({**best, CURVE: np.array(curve)}, curve[-1][0], tuple(curve))

    curve = [(int(step), float(score)) for step, score in start.get(CURVE, ())]
    curve = curve or [(0, score_db(jax.device_put(best)))]
    first = curve[-1][0]
    yield checkpoint()
    if steps <= first:
        return

    troupe, state = Troupe(learned, varied=True), _begin(best)
    rates = {name: RATE_FROM_NOTHING if is_new else _rate(name) for name in best}
    known = examined[: len(utterances), None]
    for step in range(first + 1, steps + 1):
        progress.part(0.01, 1)((step - 1 - first) / (steps - first))
        state = _learn(state, _batch(troupe, len(utterances), [seed, step], VARIETY), known, rates)
        # JAX would run ahead, and then progress would not show the work done.
        jax.block_until_ready(state)
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            curve.append((step, score_db(state.average)))
            if checkpoint().improved:
                best = {name: np.array(array) for name, array in state.average.items()}
            yield checkpoint()
    progress(1.0)


def _scenes(talkers: int) -> int:
    return max(SLOTS_PER_STEP // talkers, 1)


def _rate(name: str) -> float:
    return LEARNING_RATE * next((by for part, by in FASTER_PARTS.items() if part in name), 1.0)


def _voice(weights: Weights, reel: Reel | None) -> np.ndarray:
    if reel is None:
        return np.zeros(VOICE_WIDTH, np.float32)
    own = {name: array for name, array in weights.items() if name.startswith("voice.")}
    return np.mean(np.asarray(_describe(own, voice_samples(reel, VOICE_SAMPLES))), axis=0)


def _batch(troupe: Troupe, talkers: int, seed: list[int], variety: float) -> Batch:
    rng, stock = np.random.default_rng(seed), troupe.pool.joined
    script = write_script(troupe.pool, troupe.cast(_scenes(talkers), rng), rng, variety)
    return _perform(script, stock.sound[script.sound_rows], stock.pictures[script.picture_rows])


def _listen(weights: dict, voices: Array, batch: Batch) -> Heard:
    voices = jnp.tile(voices, (_scenes(len(voices)), 1))
    return listen(Layers(weights), batch.mixture, batch.sight, voices, batch.others)


_perform = jax.jit(perform)


@jax.jit
def _describe(weights: dict, speech: Array) -> Array:
    return describe_voices(Layers(weights), speech)


@jax.jit
def _examine(weights: dict, batch: Batch) -> Array:
    return snr_db(_listen(weights, weights[VOICES], batch), batch)


@jax.jit
def _begin(weights: dict) -> _State:
    return _State(weights, jax.tree.map(jnp.copy, weights), _OPTIMISER.init(weights))


@partial(jax.jit, donate_argnums=0)
def _learn(state: _State, batch: Batch, known: Array, rates: dict) -> _State:
    def loss(weights: dict) -> Array:
        # Strangers play the talkers who have too little speech, so their voices count as unknown.
        return loss_db(_listen(weights, weights[VOICES] * known, batch), batch)

    updates, optimiser = _OPTIMISER.update(jax.grad(loss)(state.weights), state.optimiser)
    weights = {name: old + rates[name] * updates[name] for name, old in state.weights.items()}
    average = optax.incremental_update(weights, state.average, 1 / AVERAGED_STEPS)
    return _State(weights, average, optimiser)

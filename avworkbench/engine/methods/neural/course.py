"""Training in one or more bouts, and separating along the way and at the end."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.core.sliced import Keep, SlicedArray
from avworkbench.engine.methods.neural.layers import Weights
from avworkbench.engine.methods.neural.separator import separate
from avworkbench.engine.methods.neural.stored import CURVE
from avworkbench.engine.methods.neural.training import default_steps, train
from avworkbench.engine.methods.protocol import Adaptation
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

BOUTS = "bouts"
"""In a set of weights: the step at which each bout of its training ended."""
STEPS_PER_SEPARATED_S = 0.25
"""Early results come this far apart, so that a long recording's do not crowd out the training."""

Takes = Callable[[], Sequence[Sequence[Utterance]]]


def run_course(
    mixture: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    keep: Keep,
    utterances: Takes,
    weights: Weights,
    steps: tuple[int, ...],
    on_checkpoint: Callable[[Weights, Adaptation], None] | None,
    progress: Progress,
) -> tuple[Weights, Adaptation]:
    """`weights` are the starting weights, or the result of the first bouts of `steps`."""
    sources: SlicedArray | None = None
    separated_at, is_stale = 0, True
    training, separating = progress.part(0, 0.9), progress.part(0.9, 1, "Separating")

    def adaptation(sources: SlicedArray) -> Adaptation:
        curve = weights.get(CURVE, np.zeros((0, 2)))
        return Adaptation(sources, tuple(weights[BOUTS].tolist()), curve)

    for checkpoint, improved in _checkpoints(cache(utterances), weights, steps, training):
        weights, is_stale = checkpoint, is_stale or improved
        if on_checkpoint is None:
            continue
        step = int(weights[BOUTS][-1])
        is_due = step - separated_at >= STEPS_PER_SEPARATED_S * len(mixture) / rate
        if sources is None or (is_stale and is_due):
            sources = separate(mixture, rate, lips, weights, keep)
            separated_at, is_stale = step, False
        on_checkpoint(weights, adaptation(sources))
    if sources is None or is_stale:
        sources = separate(mixture, rate, lips, weights, keep, separating)
    return weights, adaptation(sources)


def _checkpoints(
    utterances: Takes, weights: Weights, steps: tuple[int, ...], progress: Progress
) -> Iterator[tuple[Weights, bool]]:
    """Each checkpoint's weights, and whether they sound different from the last one's."""
    done = weights[BOUTS].tolist() if BOUTS in weights else []
    remaining = steps[len(done) :] if steps or done else (default_steps(utterances()),)
    for bout, last_step in enumerate(remaining):
        for checkpoint in train(
            utterances(), weights, steps=last_step, progress=progress.step(bout, len(remaining))
        ):
            weights = checkpoint.weights | {BOUTS: np.array([*done, checkpoint.step])}
            yield weights, checkpoint.improved
        done = weights[BOUTS].tolist()

"""The neural method's speed and memory. Run it in a fresh process on an idle machine."""

import time
import tracemalloc
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.vision.lips import Lips
from avworkbench.lab.grid import clips, join_utterances, read_utterances
from avworkbench.workflow.stages.network import starting_weights
from avworkbench.workflow.storage.spill import spill

CLIPS = 15
TIMED_FROM_STEP = 20
STEPS = 80
REPEATS = 3
LOOPS = (3, 15)


def run(corpus: Path) -> str:
    utterances = [
        read_utterances(clips(corpus / "grid" / name / "train")[:CLIPS]) for name in ("s1", "s4")
    ]
    rate, start = utterances[0][0].rate, starting_weights()
    mixture, lips = _scene([own[:4] for own in utterances])
    began = time.perf_counter()
    # Here, because the wait for the first result includes importing JAX.
    from avworkbench.engine.methods.neural.separator import separate
    from avworkbench.engine.methods.neural.training import MOST_DEFAULT_STEPS, train

    reached_s = {}
    for checkpoint in train(utterances, start, steps=STEPS):
        if checkpoint.step == 0:
            separate(mixture, rate, lips, checkpoint.weights)
        reached_s[checkpoint.step] = time.perf_counter() - began
    step_s = (reached_s[STEPS] - reached_s[TIMED_FROM_STEP]) / (STEPS - TIMED_FROM_STEP)
    longest_s = reached_s[STEPS] + step_s * (MOST_DEFAULT_STEPS - STEPS)
    figures = {
        "First result of a 12 s recording, with JAX's import": f"{reached_s[0]:.1f} s",
        "Second checkpoint": f"{reached_s[TIMED_FROM_STEP]:.1f} s",
        "A training step": f"{step_s:.2f} s",
        f"The longest default training, {MOST_DEFAULT_STEPS} steps": f"{longest_s:.0f} s",
    }

    mixture, lips = _scene([own * LOOPS[0] for own in utterances])
    for talkers in 1, 2, 4:
        work = partial(separate, mixture, rate, (lips * 2)[:talkers], start, spill)
        speed = len(mixture) / rate / min(repeat(work, number=1, repeat=REPEATS))
        figures[f"Separating {talkers} at {rate} Hz"] = f"{speed:.0f} times real time"
    for loops in LOOPS:
        mixture, lips = _scene([own * loops for own in utterances])
        tracemalloc.start()
        separate(mixture, rate, lips, start, spill)
        name = f"Most memory outside JAX, for {len(mixture) / rate / 60:.0f} min"
        figures[name] = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
        tracemalloc.stop()
    rows = (f"| {name} | {figure} |\n" for name, figure in figures.items())
    return "".join(["| what | figure |\n|---|--:|\n", *rows])


def _scene(utterances: list[list[Utterance]]) -> tuple[np.ndarray, list[Lips]]:
    first, second = map(join_utterances, utterances)
    mixture = first.sound + np.resize(second.sound, len(first.sound))
    return mixture[:, None], [first.lips, second.lips]

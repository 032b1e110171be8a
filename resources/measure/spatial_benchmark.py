"""The spatial method's speed beside FastMNMF2's, and its memory. Run it on an idle machine."""

import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

from avworkbench.engine.av.demixing import MultichannelInput
from avworkbench.engine.methods.spatial.method import demix_spatial
from avworkbench.engine.vision.activity import TICKS_PER_S
from avworkbench.lab.peers import WINDOWS, Peer
from avworkbench.lab.rooms import Room
from avworkbench.progress import SILENT
from avworkbench.workflow.storage.spill import spill
from resources.measure.spatial_study import FIRST_SEED, PAIRS, TRIO, read_test_utterances, room_case

REPEATS = 2
MINUTES = (2, 20)


def run(corpus: Path) -> str:
    utterances = read_test_utterances(corpus)
    scenes = [
        room_case(utterances, cast, Room(microphones=microphones, seed=FIRST_SEED)).inputs
        for cast, microphones in ((PAIRS[0], 2), (TRIO, 2), (PAIRS[0], 4))
    ]
    lines = [
        "| talkers | microphones | sound | FastMNMF2 | spatial | times as fast | times real time |",
        "|--:|--:|--:|--:|--:|--:|--:|",
        *map(_speed_row, scenes),
        "",
        "| sound | most memory allocated at once |",
        "|--:|--:|",
        *(
            f"| {each} min | {_peak_bytes(_looped(scenes[0], each)) / 1e6:.0f} MB |"
            for each in MINUTES
        ),
    ]
    return "\n".join(lines) + "\n"


def _speed_row(inputs: MultichannelInput) -> str:
    """The best of a few runs, so that compiling is left out, and the peer's faster window."""

    def seconds(work: Callable[[], object]) -> float:
        return min(repeat(work, number=1, repeat=REPEATS))

    talkers, duration_s = len(inputs.activities), len(inputs.mixture) / inputs.rate
    spatial_s = seconds(partial(demix_spatial, inputs, progress=SILENT))
    peer_s = min(
        seconds(partial(Peer("FastMNMF2", window).separate, inputs.mixture[:], talkers))
        for window in WINDOWS
    )
    return (
        f"| {talkers} | {inputs.mixture.shape[1]} | {duration_s:.0f} s | {peer_s:.2f} s "
        f"| {spatial_s:.2f} s | {peer_s / spatial_s:.1f} | {duration_s / spatial_s:.0f} |"
    )


def _looped(inputs: MultichannelInput, minutes: int) -> MultichannelInput:
    """The scene's whole seconds over and over, on disk, as the workflow holds a long recording."""
    loop_s = len(inputs.mixture) // inputs.rate
    count = -(-60 * minutes // loop_s)

    def again(ticks: np.ndarray) -> np.ndarray:
        return np.tile(ticks[: loop_s * TICKS_PER_S], count)

    activities = tuple(
        replace(each, motion=again(each.motion), seen=again(each.seen), opening=again(each.opening))
        for each in inputs.activities
    )
    mixture = spill([inputs.mixture[: loop_s * inputs.rate]] * count)
    return MultichannelInput(mixture, inputs.rate, activities, spill)


def _peak_bytes(inputs: MultichannelInput) -> int:
    tracemalloc.start()
    try:
        demix_spatial(inputs, progress=SILENT)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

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
from avworkbench.lab.tables import markdown_table
from avworkbench.progress import SILENT
from avworkbench.workflow.storage.spill import spill
from resources.measure.spatial_study import FIRST_SEED, PAIRS, TRIO, read_test_utterances, room_case

REPEATS = 2
MINUTES = (2, 20)


def run(corpus: Path) -> str:
    utterances = read_test_utterances(corpus)
    cases = [
        room_case(utterances, talker_names, Room(microphones=microphones, seed=FIRST_SEED)).inputs
        for talker_names, microphones in ((PAIRS[0], 2), (TRIO, 2), (PAIRS[0], 4))
    ]
    header = "talkers", "microphones", "sound", "FastMNMF2", "spatial", "times as fast"
    speed = markdown_table((*header, "times real time"), map(_speed_row, cases))
    peaks = [(f"{n} min", f"{_peak_bytes(_looped(cases[0], n)) / 1e6:.0f} MB") for n in MINUTES]
    return f"{speed}\n\n{markdown_table(('sound', 'most memory allocated at once'), peaks)}"


def _speed_row(inputs: MultichannelInput) -> tuple[object, ...]:
    """The best of a few runs, so that compiling is left out, and the peer's faster window."""

    def seconds(work: Callable[[], object]) -> float:
        return min(repeat(work, number=1, repeat=REPEATS))

    talkers, duration_s = len(inputs.activities), len(inputs.mixture) / inputs.rate
    spatial_s = seconds(partial(demix_spatial, inputs, progress=SILENT))
    peer_s = min(
        seconds(partial(Peer("FastMNMF2", window).separate, inputs.mixture[:], talkers))
        for window in WINDOWS
    )
    times = f"{duration_s:.0f} s", f"{peer_s:.2f} s", f"{spatial_s:.2f} s"
    ratios = f"{peer_s / spatial_s:.1f}", f"{duration_s / spatial_s:.0f}"
    return talkers, inputs.mixture.shape[1], *times, *ratios


def _looped(inputs: MultichannelInput, minutes: int) -> MultichannelInput:
    """The mixture's whole seconds over and over, on disk, as the workflow holds a long one."""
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

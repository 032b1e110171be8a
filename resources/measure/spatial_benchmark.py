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
from resources.measure.spatial_study import FIRST_SEED, PAIRS, TRIO, read_test_takes, room_case

REPEATS = 2
MINUTES = (2, 20)


def run(corpus: Path) -> str:
    takes = read_test_takes(corpus)
    scenes = [
        room_case(takes, cast, Room(microphones=microphones, seed=FIRST_SEED)).scene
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


def _speed_row(scene: MultichannelInput) -> str:
    """The best of a few runs, so that compiling is left out, and the peer's faster window."""

    def seconds(work: Callable[[], object]) -> float:
        return min(repeat(work, number=1, repeat=REPEATS))

    talkers, duration_s = len(scene.activities), len(scene.mixture) / scene.rate
    spatial_s = seconds(partial(demix_spatial, scene, progress=SILENT))
    peer_s = min(
        seconds(partial(Peer("FastMNMF2", window).separate, scene.mixture[:], talkers))
        for window in WINDOWS
    )
    return (
        f"| {talkers} | {scene.mixture.shape[1]} | {duration_s:.0f} s | {peer_s:.2f} s "
        f"| {spatial_s:.2f} s | {peer_s / spatial_s:.1f} | {duration_s / spatial_s:.0f} |"
    )


def _looped(scene: MultichannelInput, minutes: int) -> MultichannelInput:
    """The scene's whole seconds over and over, on disk, as the workflow holds a long recording."""
    loop_s = len(scene.mixture) // scene.rate
    count = -(-60 * minutes // loop_s)

    def again(ticks: np.ndarray) -> np.ndarray:
        return np.tile(ticks[: loop_s * TICKS_PER_S], count)

    activities = tuple(
        replace(each, motion=again(each.motion), seen=again(each.seen), opening=again(each.opening))
        for each in scene.activities
    )
    mixture = spill([scene.mixture[: loop_s * scene.rate]] * count)
    return MultichannelInput(mixture, scene.rate, activities, spill)


def _peak_bytes(scene: MultichannelInput) -> int:
    tracemalloc.start()
    try:
        demix_spatial(scene, progress=SILENT)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

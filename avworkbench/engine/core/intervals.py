"""From a flag for each tick to spans of time."""

import numpy as np


def runs(flags: np.ndarray) -> np.ndarray:
    """`(runs, 2)`: the start and stop index of each run of True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def tidy_runs(flags: np.ndarray, shortest_gap: int, shortest_run: int) -> np.ndarray:
    """`runs`, with short gaps closed and then short runs dropped."""
    starts, stops = runs(flags).T
    apart = starts[1:] - stops[:-1] >= shortest_gap
    if len(starts):
        starts, stops = starts[np.r_[True, apart]], stops[np.r_[apart, True]]
    return np.stack([starts, stops], axis=1)[stops - starts >= shortest_run]

"""From each step's evidence to who is speaking, and from that to stretches that end in pauses."""

from collections.abc import Iterator

import numpy as np

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S
from avworkbench.engine.av.active_speaker.segments import Segment

NOBODY = -1
UNCLEAR = -2
"""Speech of several people, of a stranger, or of nobody knows whom."""

CHANGE_IN_SPEECH = 0.02
CHANGE_A_PAUSE_STEP = 0.03
PAUSE_STEPS = 4
"""A shorter silence may be the closure of a consonant."""
MARGIN_STEPS = 20
"""A stretch reaches this far into a long silence, and to the quietest step of a shorter one."""
GUARD_STEPS = (1, 6)
"""With no pause between it and other speech, a stretch ends at the quietest step this far in."""
FEWEST_SPEECH_STEPS = 15


def follow_turns(evidence: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The probability of each state at the rising `steps`, from its log-likelihood at each.

    A hidden Markov model, whose state is drawn afresh now and then, and more often in pauses.
    """
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    paused = np.diff(steps) - 1
    stays = (1 - CHANGE_IN_SPEECH) * (1 - CHANGE_A_PAUSE_STEP) ** paused

    def predictions(likelihood: np.ndarray, stays: np.ndarray) -> np.ndarray:
        predicted = np.full(likelihood.shape, 1 / likelihood.shape[1])
        for at, stay in enumerate(stays.tolist()):
            belief = predicted[at] * likelihood[at]
            predicted[at + 1] = belief * (stay / belief.sum()) + (1 - stay) / len(belief)
        return predicted

    joint = predictions(likelihood, stays) * predictions(likelihood[::-1], stays[::-1])[::-1]
    joint *= likelihood
    return joint / joint.sum(axis=1, keepdims=True)


def solo_stretches(labels: np.ndarray, power: np.ndarray) -> Iterator[tuple[int, Segment]]:
    """Talkers and their stretches, from each step's talker, `NOBODY` or `UNCLEAR`."""
    spoken = np.flatnonzero(labels != NOBODY)
    if not len(spoken):
        return
    silences = np.diff(spoken) - 1
    who = _without_scraps(labels[spoken], silences >= PAUSE_STEPS)
    for run in _runs((np.diff(who) != 0) | (silences > 2 * MARGIN_STEPS)):
        if len(run) < FEWEST_SPEECH_STEPS or who[run[0]] == UNCLEAR:
            continue
        first, last = spoken[run[[0, -1]]]
        before = spoken[run[0] - 1] if run[0] else -np.inf
        after = spoken[run[-1] + 1] if run[-1] + 1 < len(spoken) else np.inf
        start, stop = _edge(power, first, before), _edge(power, last, after)
        if np.count_nonzero((spoken[run] >= start) & (spoken[run] <= stop)) >= FEWEST_SPEECH_STEPS:
            yield int(who[run[0]]), Segment(max(start, 0) / STEPS_PER_S, stop / STEPS_PER_S)


def _runs(ends: np.ndarray) -> list[np.ndarray]:
    """The indices of each run, given whether one ends between each two."""
    return np.split(np.arange(len(ends) + 1), np.flatnonzero(ends) + 1)


def _without_scraps(who: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """A word or two that runs straight into other speech is unclear."""
    changes, kept = np.diff(who) != 0, who.copy()
    abrupt = np.pad(changes & ~pauses, 1)
    for run in _runs(changes | pauses):
        if len(run) < FEWEST_SPEECH_STEPS and (abrupt[run[0]] or abrupt[run[-1] + 1]):
            kept[run] = UNCLEAR
    return kept


def _edge(power: np.ndarray, own: int, other: float) -> int:
    """The step at which a stretch ends, given its outermost speech and the nearest beyond that."""
    outward, silence = int(np.sign(other - own)), abs(other - own) - 1
    if silence > 2 * MARGIN_STEPS:
        return int(own + outward * MARGIN_STEPS)
    reaches = np.arange(2, int(silence)) if silence >= PAUSE_STEPS else -np.arange(*GUARD_STEPS)
    # In order of time, so that the stretches on either side of a pause agree.
    steps = np.sort(own + outward * reaches)
    return int(steps[power[steps].argmin()])

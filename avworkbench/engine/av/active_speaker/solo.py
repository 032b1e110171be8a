"""The segments in which one person talks alone. They end in pauses where they can."""

from collections.abc import Iterator, Sequence

import numpy as np

from avworkbench.engine.av.active_speaker.detection import Speakers, detect_speakers
from avworkbench.engine.av.active_speaker.segments import Segment, merged
from avworkbench.engine.core.clock import lip_frame_times_s
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

SURE = 0.85
UNCLEAR = -1
"""Speech of several people, of an unseen voice, or of nobody knows whom."""
PAUSE_FRAMES = 4
"""A shorter silence may be the closure of a consonant."""
MARGIN_FRAMES = 20
"""A segment reaches this far into a long silence, and to the quietest frame of a shorter one."""
GUARD_FRAMES = (3, 8)
"""With no pause between it and other speech, a segment ends at the quietest frame this far in."""
FEWEST_SPEECH_FRAMES = 15


def find_solo(
    mixture: SlicedArray, rate: int, lips: Sequence[Lips], progress: Progress
) -> tuple[tuple[Segment, ...], ...]:
    """Each talker's solo segments of the `(samples, 1)` mixture, with the pauses around them."""
    found: list[list[Segment]] = [[] for _ in lips]
    speakers = detect_speakers(mixture, rate, lips, progress)
    for talker, first, last in _turns(speakers):
        times_s = lip_frame_times_s(first, last + 1).clip(0, len(mixture) / rate)
        found[talker].append(Segment(float(times_s[0]), float(times_s[-1])))
    return tuple(map(merged, found))


def _turns(speakers: Speakers) -> Iterator[tuple[int, int, int]]:
    """Each solo turn's talker, and the frames in which it starts and ends."""
    spoken, power = np.flatnonzero(speakers.voice.speech), speakers.voice.power
    sure = speakers.alone[spoken] > SURE
    if not sure.any():
        return
    silences = np.diff(spoken) - 1
    who = np.where(sure.any(axis=1), sure.argmax(axis=1), UNCLEAR)
    who = _without_fragments(who, silences >= PAUSE_FRAMES)
    for run in _runs((np.diff(who) != 0) | (silences > 2 * MARGIN_FRAMES)):
        own, talker = spoken[run], int(who[run[0]])
        if len(run) < FEWEST_SPEECH_FRAMES or talker == UNCLEAR:
            continue
        before = spoken[run[0] - 1] if run[0] else -np.inf
        after = spoken[run[-1] + 1] if run[-1] + 1 < len(spoken) else np.inf
        first, last = _edge(power, own[0], before), _edge(power, own[-1], after)
        inside = own[(own >= first) & (own <= last)]
        # Nothing ties a voice to a face that is not seen to speak.
        if np.isfinite(speakers.moving[inside, talker]).sum() >= FEWEST_SPEECH_FRAMES:
            yield talker, first, last


def _runs(ends: np.ndarray) -> list[np.ndarray]:
    """The indices of each run, given whether one ends between each two."""
    return np.split(np.arange(len(ends) + 1), np.flatnonzero(ends) + 1)


def _without_fragments(who: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """A word or two that runs straight into other speech is unclear."""
    changes, kept = np.diff(who) != 0, who.copy()
    abrupt = np.pad(changes & ~pauses, 1)
    for run in _runs(changes | pauses):
        if len(run) < FEWEST_SPEECH_FRAMES and (abrupt[run[0]] or abrupt[run[-1] + 1]):
            kept[run] = UNCLEAR
    return kept


def _edge(power: np.ndarray, own: int, other: float) -> int:
    """The frame in which a turn ends, given its outermost speech and the nearest beyond that."""
    outward, silence = int(np.sign(other - own)), abs(other - own) - 1
    if silence > 2 * MARGIN_FRAMES:
        return int(own + outward * MARGIN_FRAMES)
    reaches = np.arange(2, int(silence)) if silence >= PAUSE_FRAMES else -np.arange(*GUARD_FRAMES)
    # In order of time, so that the turns on either side of a pause agree.
    frames = np.sort(own + outward * reaches)
    return int(frames[power[frames].argmin()])

"""Where does one person talk alone? Lips and sound decide together.

Moving lips give a first guess. From it are learned how each face moves with its own sound and how
each voice sounds, and those correct the guess, a few times over.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from avworkbench.engine.av.active_speaker.articulation import STEPS_PER_S, chapters
from avworkbench.engine.av.active_speaker.hmm import (
    FEWEST_SPEECH_STEPS,
    NOBODY,
    UNCLEAR,
    follow_turns,
    solo_stretches,
)
from avworkbench.engine.av.active_speaker.motion import Mouth, watch
from avworkbench.engine.av.active_speaker.segments import Segment, merged
from avworkbench.engine.av.active_speaker.synchrony import (
    agreement,
    expected_modulation,
    owns_voice,
)
from avworkbench.engine.av.active_speaker.vad import Heard, hear
from avworkbench.engine.av.active_speaker.voices import Voices
from avworkbench.engine.core.sliced import SlicedArray
from avworkbench.engine.vision.activity import Activity
from avworkbench.engine.vision.lips import Lips
from avworkbench.progress import Progress

ROUNDS = 3
SURE = 0.8
SURE_TO_LEARN = 0.7
SURE_BY_MOTION_TO_LEARN = 0.4

# Log-likelihoods a step. They are small because neighbouring steps say much the same.
STILL = -0.8
MOVING = 0.3
OVERLAP = 0.2
"""In proportion to the share of the chapter's speech that is overlap."""
UNSEEN = -0.1
USUAL_UNSEEN_SHARE = 0.1
"""Being unseen counts for nothing once unseen talkers have this share of the speech alone."""
SYNCHRONY_WEIGHT = 0.35
VOICE_WEIGHT = 1.25
OVERLAP_SYNCHRONY = 0.5
"""In an overlap, each face explains this share of what it would explain alone."""


def find_solo(
    mixture: SlicedArray,
    rate: int,
    lips: Sequence[Lips],
    activities: Sequence[Activity],
    progress: Progress,
) -> tuple[tuple[Segment, ...], ...]:
    """Each talker's solo stretches of the `(samples, 1)` mixture, with the pauses around them."""
    steps = len(mixture) * STEPS_PER_S // rate + 1
    labels, power = np.full(steps, NOBODY, np.int8), np.zeros(steps, np.float32)
    for first, last in chapters(steps):
        report = progress.part(first / steps, last / steps)
        report(0.0)
        heard = hear(mixture, rate, first, last)
        if lips and heard.speech.sum() >= FEWEST_SPEECH_STEPS:
            mouths = [watch(*face, first, last) for face in zip(lips, activities, strict=True)]
            alone = _who_is_alone(heard, mouths, report.part(0.3, 1.0))
            sure = alone.max(axis=1) > SURE
            labels[first:last][heard.speech] = np.where(sure, alone.argmax(axis=1), UNCLEAR)
            power[first:last] = heard.power
    found: list[list[Segment]] = [[] for _ in lips]
    for talker, stretch in solo_stretches(labels, power):
        found[talker].append(Segment(stretch.start_s, min(stretch.stop_s, len(mixture) / rate)))
    progress(1.0)
    return tuple(map(merged, found))


def _who_is_alone(heard: Heard, mouths: Sequence[Mouth], progress: Progress) -> np.ndarray:
    """`(speech steps, talkers)`: the probability that this talker and no other is speaking."""
    steps, talkers = np.flatnonzero(heard.speech), len(mouths)
    # The states: each talker alone, a stranger alone, and every pair of those.
    single = np.eye(talkers + 1)
    states = np.vstack([single, *(one + other for one, other in combinations(single, 2))])
    overlaps = states.sum(axis=1) > 1
    kinds = np.minimum(np.arange(len(states)), talkers + 1)
    shares = states[:, :talkers] * np.where(overlaps, OVERLAP_SYNCHRONY, 1)[:, None]

    seen = np.column_stack([*(mouth.seen[steps] for mouth in mouths), np.zeros(len(steps), bool)])

    def lip_evidence(belief: np.ndarray) -> np.ndarray:
        moving = np.zeros(seen.shape)
        for talker, own in enumerate((belief @ shares).T):
            moving[:, talker] = mouths[talker].moving(steps, own)[steps]
        # Someone unseen who is heard alone is likely to talk over the others as well.
        unseen_share = (belief[:, : talkers + 1] * ~seen).sum(axis=1).mean()
        for_unseen = UNSEEN * max(1 - unseen_share / USUAL_UNSEEN_SHARE, 0)
        for_overlap = OVERLAP * belief[:, overlaps].sum(axis=1).mean()
        each = np.where(seen, STILL + (MOVING - STILL) * moving, for_unseen)
        return each @ states.T + for_overlap * overlaps

    belief = by_motion = follow_turns(lip_evidence(np.zeros((len(steps), len(states)))), steps)
    voices = Voices(heard)
    for round_ in range(ROUNDS):
        progress(round_ / ROUNDS)
        expected = np.array(
            [
                expected_modulation(mouth.articulation, heard, own)
                for mouth, own in zip(mouths, (belief @ shares).T, strict=True)
            ]
        )
        synchrony = [agreement(np.tensordot(share, expected, 1), heard) for share in shares]
        evidence = lip_evidence(belief) + SYNCHRONY_WEIGHT * np.transpose(synchrony)
        # Voices are learned only where no other lips move, or they could drift into the overlaps.
        clear = (belief > SURE_TO_LEARN) & (by_motion >= SURE_BY_MOTION_TO_LEARN)
        sounds_like = voices.scores(clear[:, : talkers + 1])
        belief = follow_turns(evidence + VOICE_WEIGHT * sounds_like[:, kinds], steps)
    for talker in range(talkers):
        belief[:, talker] *= owns_voice(expected[talker], heard, belief[:, talker], seen[:, talker])
    return belief[:, :talkers]

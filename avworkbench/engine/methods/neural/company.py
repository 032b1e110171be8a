"""One recording's talkers as material for training, with some of their speech held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from avworkbench.engine.av.utterance import Utterance
from avworkbench.engine.methods.neural.noise import noise_reel
from avworkbench.engine.methods.neural.reel import PICTURES_PER_S, Reel, join_reels, reel_of
from avworkbench.engine.methods.neural.scenes import SCENE_PICTURES, Cast, Pool
from avworkbench.progress import Progress

SHORTEST_TAKE_S = 0.2
LEAST_TO_TRAIN_S = 4.0
MOST_TO_TRAIN_S = 2400.0
HELD_OUT_SHARE = 0.13
HELD_OUT_LIMITS_S = (1.5, 50.0)
OWN_SPEEDS = (1.0, 0.97, 1.03, 0.94, 1.06, 0.91, 1.09, 0.985, 1.015)
"""Little speech is played at several speeds, until there is `PLENTY_S` of it."""
PLENTY_S = 400.0
STRANGER_SPEEDS = (0.7, 0.82, 1.22, 1.45)
"""A talker at these speeds stands in for voices that have no solo speech."""
STRANGER_S = 30
NOISE_PIECES = 8


def usable_utterances(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those with something to hear, up to `MOST_TO_TRAIN_S` in all."""
    usable, left_s = [], MOST_TO_TRAIN_S
    for utterance in utterances:
        kept = replace(utterance, sound=utterance.sound[: round(left_s * utterance.rate)])
        if kept.duration_s >= SHORTEST_TAKE_S and kept.sound.any():
            usable.append(kept)
            left_s = max(left_s - kept.duration_s, 0)
    return usable


def speech_s(utterances: Sequence[Utterance]) -> float:
    return sum(utterance.duration_s for utterance in usable_utterances(utterances))


class Troupe:
    """Which of a pool's reels can play each part."""

    def __init__(self, reels: Sequence[Reel | None], varied: bool) -> None:
        stock = [noise_reel(NOISE_PIECES, np.random.default_rng(0))]

        def add(reel: Reel, speeds: Sequence[float]) -> list[int]:
            stock.extend(reel if speed == 1 else reel.at_speed(speed) for speed in speeds)
            return list(range(len(stock) - len(speeds), len(stock)))

        own, self._strangers = {}, []
        for talker, reel in enumerate(reels):
            if reel is not None:
                copies = max(int(PLENTY_S * PICTURES_PER_S / reel.rows), 1)
                own[talker] = add(reel, OWN_SPEEDS[:copies])
                self._strangers += add(
                    reel.pick(slice(STRANGER_S * PICTURES_PER_S)), STRANGER_SPEEDS
                )
        self._parts = [own.get(talker, self._strangers) for talker in range(len(reels))]
        self._varied = varied
        self.pool = Pool(stock)

    def cast(self, scenes: int, rng: np.random.Generator) -> Cast:
        """Every talker in every scene, in order. A lone talker mostly has an unseen rival."""
        talkers = [rng.choice(part) for _ in range(scenes) for part in self._parts]
        alone = len(self._parts) == 1
        voice, noise, levels_db = np.full(scenes, alone), np.zeros(scenes, bool), np.zeros(scenes)
        if self._varied:
            kind = rng.random(scenes)
            voice, noise = kind < (0.6 if alone else 0.05), kind > (0.75 if alone else 0.9)
            levels_db = np.where(voice, rng.normal(-2, 5, scenes), rng.uniform(-22, 0, scenes))
        return Cast(
            np.repeat(np.arange(scenes), len(self._parts)),
            np.array(talkers),
            np.where(voice, rng.choice(self._strangers, scenes), 0),
            (voice | noise) * 10 ** (levels_db / 20),
        )


def reels_of(utterances: Sequence[Sequence[Utterance]], progress: Progress) -> list[Reel | None]:
    """Each talker's takes end to end, or None for a talker who has none."""
    reels = []
    for talker, own in enumerate(map(usable_utterances, utterances)):
        pieces = []
        for index, utterance in enumerate(own):
            progress.step(talker, len(utterances))(index / len(own))
            pieces.append(reel_of(utterance))
        reels.append(join_reels(pieces) if pieces else None)
    return reels


def split(reel: Reel | None) -> tuple[Reel | None, Reel | None]:
    """The part to train on and the part to hold out, or neither if there is too little."""
    if reel is None or reel.rows < LEAST_TO_TRAIN_S * PICTURES_PER_S:
        return None, None
    limits = np.multiply(HELD_OUT_LIMITS_S, PICTURES_PER_S)
    held = int(np.clip(reel.rows * HELD_OUT_SHARE, *limits))
    return reel.pick(slice(-held)), reel.pick(slice(-held, None))


def voice_samples(reel: Reel, count: int) -> np.ndarray:
    """`(count, samples)`: stretches of a scene's length from all over the reel."""
    starts = np.linspace(0, reel.rows, count, endpoint=False, dtype=int)
    return reel.sound[(starts[:, None] + np.arange(SCENE_PICTURES)) % reel.rows].reshape(count, -1)

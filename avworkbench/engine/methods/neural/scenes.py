"""Training scenes: who speaks when and how loudly, and what their faces do meanwhile."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jax import Array

from avworkbench.engine.methods.neural.distortion import (
    Camera,
    Room,
    random_cameras,
    random_rooms,
    through_cameras,
    through_rooms,
)
from avworkbench.engine.methods.neural.reel import Reel, Sight, join_reels

SCENE_PICTURES = 64


class Pool:
    """Reels end to end, to draw stretches from. A stretch wraps round within its own reel."""

    def __init__(self, reels: Sequence[Reel]) -> None:
        self.joined = join_reels(reels)
        self.lengths = np.array([reel.rows for reel in reels])
        self.starts = np.cumsum(self.lengths) - self.lengths
        loudness = np.sqrt(self.joined.power)
        self._speech = np.cumsum(np.r_[0, _smooth(loudness, 25) ** 2 + 1e-3])
        self._pauses = np.cumsum(np.r_[0, (_smooth(loudness, 11) + 0.03) ** -4.0])

    def in_speech(self, reels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A place in each reel, most likely in the thick of speech."""
        return self._draw(self._speech, reels, rng)

    def in_pause(self, reels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._draw(self._pauses, reels, rng)

    def rows(self, reels: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Where `(len(reels), n)` places in those reels lie in `joined`."""
        return self.starts[reels, None] + places.astype(int) % self.lengths[reels, None]

    def _draw(self, odds: np.ndarray, reels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        starts = self.starts[reels]
        drawn = rng.uniform(odds[starts], odds[starts + self.lengths[reels]])
        return (np.searchsorted(odds, drawn) - 1 - starts)[:, None]


@dataclass(frozen=True, eq=False)
class Cast:
    """Who is in a batch of scenes. Each scene has some slots, and one source that is not seen."""

    scenes: np.ndarray
    """`(slots,)`: each slot's scene."""
    talkers: np.ndarray
    """`(slots,)`: each slot's reel."""
    intruders: np.ndarray
    """`(scenes,)`: the reel of each scene's unseen voice or noise."""
    intruder_gains: np.ndarray


class Script(NamedTuple):
    """All that is random in a batch. Sources are the slots and then the intruders."""

    sound_rows: np.ndarray
    gains: np.ndarray
    """`(sources, SCENE_PICTURES + 1)`."""
    rooms: Room
    hears: np.ndarray
    """`(slots, sources)`."""
    picture_rows: np.ndarray
    """`(2, slots, SCENE_PICTURES)`: pairs of pictures, between which `fades` lie."""
    fades: np.ndarray
    seen: np.ndarray
    cuts: np.ndarray
    cameras: Camera


class Batch(NamedTuple):
    mixture: Array
    sight: Sight
    others: Array
    wanted: Array


def write_script(pool: Pool, cast: Cast, rng: np.random.Generator, variety: float) -> Script:
    """At a `variety` of 0 all talk at once, equally loud, in plain view. At 1 anything happens."""
    slots, reels = len(cast.talkers), np.r_[cast.talkers, cast.intruders]
    hears = cast.scenes[:, None] == np.r_[cast.scenes, np.arange(len(cast.intruders))]
    steps = np.arange(SCENE_PICTURES + 1)
    places = pool.in_speech(reels, rng) + steps - SCENE_PICTURES // 2

    def sometimes(chance: float | np.ndarray) -> np.ndarray:
        return (rng.random(slots) < chance * (variety > 0))[:, None]

    def some_span() -> np.ndarray:
        ends = np.sort(rng.integers(-20, SCENE_PICTURES + 20, (2, slots, 1)), axis=0)
        return (steps >= ends[0]) & (steps < ends[1])

    crowd = np.bincount(cast.scenes)[cast.scenes]
    silent = sometimes(np.where(crowd > 2, 0.33, 0.1)) | (sometimes(0.12) & some_span())
    levels_db = np.where(sometimes(0.22), rng.uniform(-24, 10, (slots, 1)), 0)
    levels_db += sometimes(1) * rng.normal(0, 2, (slots, 1))
    gains = np.r_[10 ** (levels_db / 20) * ~silent, np.outer(cast.intruder_gains, steps >= 0)]

    out_of_sync = sometimes(0.3 * variety) * np.round(rng.normal(0, 1.2, (slots, 1)))
    held = np.where(sometimes(0.1 * variety), rng.uniform(1, 2.5, (slots, 1)), 1)
    talking = places[:slots, :1] + out_of_sync + np.round(np.round(steps / held) * held)
    shown = np.where(silent, _listening(pool, cast.talkers, steps, rng), talking)[:, :-1]
    rows = np.stack([pool.rows(cast.talkers, np.floor(shown) + ahead) for ahead in (0, 1)])
    lost = sometimes(0.045) | (sometimes(0.1) & some_span())
    lost |= sometimes(0.05) & (rng.random(lost.shape) < 0.1)
    later = np.maximum(rows[0], np.roll(rows[0], 1, axis=1))
    moved = np.abs(np.diff(rows[0], prepend=-9))
    return Script(
        pool.rows(reels, places),
        gains,
        random_rooms(len(reels), rng, variety),
        hears,
        rows,
        shown % 1 * ~pool.joined.cuts[rows[1]],
        pool.joined.seen[rows[0]] & ~lost[:, :-1],
        (moved > 3) | ((moved > 0) & pool.joined.cuts[later]),
        random_cameras(slots, SCENE_PICTURES, rng, variety),
    )


def perform(script: Script, sound: Array, pictures: Array) -> Batch:
    """The batch, given the pool's sound at `sound_rows` and its pictures at `picture_rows`."""
    slots = len(script.hears)
    sources = through_rooms(sound, script.gains, script.rooms, script.hears)
    fades = script.fades[..., None, None]
    filmed = through_cameras(pictures[0] * (1 - fades) + pictures[1] * fades, script.cameras)
    others = script.hears[:, :slots] - np.eye(slots, dtype=np.float32)
    sight = Sight(filmed, script.seen, script.cuts)
    return Batch(script.hears @ sources, sight, others, sources[:slots])


def _listening(
    pool: Pool, reels: np.ndarray, steps: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Places for silent faces: at rest, fidgeting (speech, slowed down), or mouthing words."""
    kind = rng.random((len(reels), 1))
    reach = rng.integers(0, 6, kind.shape)
    to_and_fro = np.abs((steps + rng.integers(0, 9, kind.shape)) % (2 * reach + 1) - reach)
    resting = pool.in_pause(reels, rng) + to_and_fro - reach // 2
    speed = np.where(kind < 0.9, rng.uniform(-0.4, 0.4, kind.shape), 1)
    return np.where(kind < 0.6, resting, pool.in_speech(reels, rng) + speed * (steps - 32))


def _smooth(values: np.ndarray, count: int) -> np.ndarray:
    return np.convolve(values, np.full(count, 1 / count))[count // 2 :][: len(values)]

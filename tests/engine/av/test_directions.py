import numpy as np
import pytest

from avworkbench.engine.av.directions import from_one_place
from avworkbench.engine.vision.activity import Activity
from avworkbench.media.sound import read_sound
from avworkbench.resources import resource


@pytest.mark.parametrize(
    ("mixing", "expected"),
    [([[1, 1], [1, 1]], True), ([[1, 2], [1, 2]], True), ([[1, 2], [2, 1]], False)],
)
def test_even_a_talker_who_says_little_counts(mixing, expected):
    random = np.random.default_rng(0)
    is_first = np.arange(2001) < 1850
    turns = np.stack([is_first, ~is_first], axis=1)
    sources = random.normal(size=(160_000, 2)) * np.repeat(turns[:-1], 80, axis=0)
    mixture = sources @ mixing + random.normal(0, 0.03, sources.shape)
    activities = [Activity(own.astype(np.float32), own | True, 8, 0.5) for own in turns.T]
    assert from_one_place(mixture, 8000, activities) is expected


@pytest.mark.parametrize(
    ("mixing", "expected"), [([[1, 1], [1, 1]], True), ([[0.6, 1.3], [1.3, 0.6]], False)]
)
def test_a_stereo_bed_is_no_second_direction(mixing, expected):
    (first, rate), (second, _) = (
        read_sound(resource(f"demo/demo.speaker{n}.flac")) for n in (1, 2)
    )
    voices = np.hstack([first, second]) @ mixing
    bed = np.random.default_rng(0).normal(0, 0.5 * voices.std(), voices.shape)
    assert from_one_place(voices + bed, rate, []) is expected


@pytest.mark.parametrize("scene", ["room", "two-mics"])
def test_real_microphones_hear_two_directions(corpus, scene):
    assert not from_one_place(*read_sound(corpus / f"scenes/{scene}.mkv"), [])

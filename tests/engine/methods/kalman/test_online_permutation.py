import numpy as np
import pytest

from avworkbench.engine.methods.kalman.cues import lip_cues
from avworkbench.engine.methods.kalman.online_permutation import Pairing
from avworkbench.lab.grid import clips, join_utterances, read_utterances

RATE, HOP = 8000, 512


def first_talkers_voice(crossed):
    """At each hop, the voice that face 0 is given. Where `crossed`, it mouths voice 1."""
    rng = np.random.default_rng(0)
    pairing, order, given = Pairing(RATE, 2), np.arange(2), []
    for cross in crossed:
        level = rng.random(2)
        voices = rng.standard_normal((HOP, 2)) * level**2
        opening = np.tile(level[::-1] if cross else level, (HOP, 1))
        cues = lip_cues(np.ones((HOP, 2)), opening, True)
        order = order[pairing.order(cues, voices[:, order], slice(0, HOP), HOP * len(given))]
        given.append(order[0])
    return np.array(given)


@pytest.mark.parametrize("crossed", [0, 1])
def test_the_order_is_found_within_a_second(crossed):
    assert np.all(first_talkers_voice([crossed] * 100)[15:] == crossed)


def test_a_settled_order_outlasts_more_evidence_against_it_than_there_was_for_it():
    assert not first_talkers_voice([0] * 40 + [1] * 48)[15:].any()


def test_overwhelming_evidence_changes_the_order_once():
    given = first_talkers_voice([0] * 40 + [1] * 150)[15:]
    assert given[-1] == 1
    assert np.count_nonzero(np.diff(given)) == 1


@pytest.mark.parametrize("shuffle", [[0, 1], [1, 0]])
def test_real_lips_alone_pair_one_voice_twice(corpus, shuffle):
    utterances = read_utterances(clips(corpus / "grid" / "s1" / "train")[:4])
    pair = join_utterances(utterances[:2]), join_utterances(utterances[2:])
    length, hop = min(len(utterance.sound) for utterance in pair), 2800
    voices = np.stack([utterance.sound[:length] for utterance in pair], axis=1)
    pairing, order = (
        Pairing(pair[0].rate, 2, [utterance.lips for utterance in pair]),
        np.array(shuffle),
    )
    blank = lip_cues(np.zeros((hop, 2)), 0.0, True)
    for at in range(0, length - hop, hop):
        order = order[pairing.order(blank, voices[at : at + hop, order], slice(0, hop), at)]
    assert order.tolist() == [0, 1]

import pytest

from avworkbench.engine.av.active_speaker.finding import find_solo
from avworkbench.lab.grid import clips, read_utterances
from avworkbench.progress import SILENT
from resources.measure.solo_study import Conditions, assemble, read_scene, tally_s


def find(talk):
    return find_solo(talk.mixture, talk.rate, talk.lips, talk.activities, SILENT)


def test_real_talkers_with_restless_listeners(corpus):
    talkers = [
        read_utterances(clips(corpus / "grid" / name / "train")[:10]) for name in ("s1", "s4")
    ]
    talk = assemble(talkers, Conditions(duration_s=50), seed=0)
    true_s, found_s, right_s, _ = tally_s(talk, find(talk))
    assert right_s > 0.95 * found_s
    assert right_s > 0.7 * true_s


@pytest.mark.parametrize("name", ["duet", "twins"])
def test_next_to_nothing_is_found_where_both_always_talk(corpus, name):
    solo = find(read_scene(corpus, name))
    assert sum(each.duration_s for own in solo for each in own) < 1.5

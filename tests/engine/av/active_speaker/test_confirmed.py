import numpy as np
import pytest

from avworkbench.engine.av.active_speaker.gate import confirmed
from avworkbench.engine.av.active_speaker.segments import Segment


def test_a_segment_is_cut_to_its_speech_or_dropped_where_another_voice_is_heard():
    sources = np.zeros((10_000, 2), np.float32)
    sources[1000:2000, 0] = sources[5000:7000, 0] = 1
    sources[5000:7000, 1] = 0.1
    first, second = confirmed([[Segment(0.2, 3), Segment(4, 8)], [Segment(8, 12)]], sources, 1000)
    assert [(each.start_s, each.stop_s) for each in first] == [pytest.approx((1, 2))]
    assert second == []

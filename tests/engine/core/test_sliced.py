import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from avworkbench.engine.core.intervals import runs, tidy_runs
from avworkbench.engine.core.sliced import read_padded, read_windows

ROWS = np.arange(1, 20_001).reshape(-1, 2)
PADDED = np.pad(ROWS, ((1000, 1000), (0, 0)))
places = st.integers(-900, 10_900)


@given(places, st.integers(0, 100))
def test_reading_past_either_end_gives_zeros(start, length):
    np.testing.assert_array_equal(
        read_padded(ROWS, start, start + length), PADDED[1000 + start :][:length]
    )


@given(st.lists(places, min_size=1, max_size=20).map(sorted), st.integers(1, 50))
def test_windows_near_or_far_apart(starts, length):
    expected = [PADDED[1000 + start :][:length] for start in starts]
    np.testing.assert_array_equal(read_windows(ROWS, np.array(starts), length), expected)


def test_runs_and_their_tidying():
    flags = np.array([1, 1, 0, 1, 0, 0, 0, 1], bool)
    assert runs(flags).tolist() == [[0, 2], [3, 4], [7, 8]]
    assert tidy_runs(flags, shortest_gap=2, shortest_run=2).tolist() == [[0, 4]]
    assert tidy_runs(flags & False, 2, 2).shape == (0, 2)

import pytest

from avworkbench.workflow.stages.parallel import MOST_AT_ONCE, parallel_map


def test_results_come_in_order_and_never_far_ahead():
    started = []

    def square(number):
        started.append(number)
        return number * number

    for number, result in enumerate(parallel_map(square, range(50))):
        assert result == number * number and max(started) <= number + MOST_AT_ONCE
    assert len(started) == 50


def test_an_error_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda number: 1 / number, [2, 1, 0, 3]))

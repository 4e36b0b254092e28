import math
import statistics

import pytest

from gbscript.agents.statistics import estimate


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (3, 4.303), (10, 2.262), (31, 2.042), (1001, 1.962)])
def test_intervals_follow_the_table_of_students_t(count, t):
    values = [0.5 + index for index in range(count)]
    mean, low, high = estimate(values)
    assert (high - mean) / (statistics.stdev(values) / math.sqrt(count)) == pytest.approx(t, abs=1e-3)
    assert mean - low == pytest.approx(high - mean)


@pytest.mark.parametrize(
    ("wins", "count", "interval"), [(10, 10, (0.7225, 1)), (0, 50, (0, 0.0713)), (5, 10, (0.2366, 0.7634))]
)
def test_wins_get_wilsons_interval(wins, count, interval):
    assert estimate([1.0] * wins + [0.0] * (count - wins))[1:] == pytest.approx(interval, abs=1e-4)


def test_one_value_has_no_interval():
    assert estimate([0.3]) == (0.3, None, None)

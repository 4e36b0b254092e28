import math
import random
import statistics

import pytest

from gbscript.agents.statistics import estimate, paired_difference, score_estimate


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
    values = [1.0] * wins + [0.0] * (count - wins)
    assert score_estimate("win", values, yes_or_no=True)[1:] == pytest.approx(interval, abs=1e-4)


def test_one_value_has_no_interval():
    assert estimate([0.3]) == (0.3, None, None)


def test_a_number_that_happens_to_be_0_or_1_is_no_proportion():
    assert score_estimate("reward", [0.0] * 5, yes_or_no=False) == (0, 0, 0)
    assert score_estimate("turns", [1] * 5, yes_or_no=False) == (1, 1, 1)


def test_a_share_stays_within_0_and_1_and_a_reward_may_pass_1():
    assert score_estimate("format_reward", [1, 1, 0.2], yes_or_no=False)[1:] == (0, 1)
    assert score_estimate("reward", [1, 1, 0.2], yes_or_no=False).high > 1
    assert score_estimate("reward", [-1, 1, 0.2], yes_or_no=False).low < -1


@pytest.mark.parametrize("wins", range(1, 6))
def test_a_multiple_of_a_metric_gets_the_metrics_verdict(wins):
    first, second = [0.0] * 5, [1.0] * wins + [0.0] * (5 - wins)
    tenfold = paired_difference("reward", first, [10 * won for won in second], yes_or_no=False)
    assert tenfold == pytest.approx([10 * x for x in paired_difference("win", first, second, yes_or_no=True)])


@pytest.mark.parametrize(("count", "first", "second"), [(10, 0.1, 0.9), (20, 0.5, 0.5), (30, 0.95, 1.0)])
def test_the_interval_of_a_difference_in_wins_covers_the_true_difference(count, first, second):
    chooser, covered = random.Random(0), 0
    for _ in range(1000):
        wins = [[float(chooser.random() < rate) for _ in range(count)] for rate in (first, second)]
        _, low, high = paired_difference("win", *wins, yes_or_no=True)
        assert -1 <= low < high <= 1
        covered += low <= second - first <= high
    assert covered >= 930

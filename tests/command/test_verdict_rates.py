# SPDX-License-Identifier: MIT
"""How often a verdict is wrong, over 200 seeded comparisons of made-up runs."""

import pytest

from tests.vm.host import BUILD, call

pytestmark = pytest.mark.lengthy

PASS, REGRESSION = 0, 1
NOISES = ["normal", "heavy-tailed", "bimodal", "drifting"]


def statuses(noise, regions, rise, limit, runs):
    """How many had each status: from diff on ten runs a side, and from compare with its looks."""
    lines = call(BUILD / "tests/verdicts", noise, *map(str, (regions, rise, limit, runs)))
    counts = [list(map(int, line.split())) for line in lines.splitlines()]
    assert list(map(sum, counts)) == [200, 200]
    return counts


@pytest.mark.parametrize("regions, runs", [(1, 30), (10, 15), (50, 11)])
@pytest.mark.parametrize("noise", NOISES)
def test_at_most_5_percent_of_verdicts_are_wrong(noise, regions, runs):
    """Equal builds get a limit of 0, at which they fail more often than at any other."""
    assert max(counts[REGRESSION] for counts in statuses(noise, regions, 0, 0, runs)) <= 10
    assert max(counts[PASS] for counts in statuses(noise, regions, 10, 5, runs)) <= 10


def test_looking_nine_times_makes_no_more_false_alarms():
    _, by_compare = statuses("normal", 1, 0, 0, 120)
    assert by_compare[REGRESSION] <= 5 and by_compare[PASS] <= 5


@pytest.mark.parametrize("noise", NOISES)
def test_enough_runs_give_the_right_verdict_nine_times_in_ten(noise):
    assert statuses(noise, 1, 0, 5, 180)[1][PASS] >= 180
    assert statuses(noise, 1, 10, 5, 180)[1][REGRESSION] >= 180

# SPDX-License-Identifier: MIT
"""Without the module, which calls get a record though no sample has hit them."""

import random

from tests.vm.host import BUILD, call


def recorded(*rushes):
    text = "".join(" ".join(map(str, lengths)) + "\n" for lengths in rushes)
    lines = call(BUILD / "tests/notable", input=text).splitlines()
    return [sorted(map(int, line.split())) for line in lines]


def test_worst_five_get_records_with_any_that_tie_however_close_their_lengths():
    chance = random.Random(1)
    rushes = [[50_000 + chance.randrange(12) for _ in range(20)] for _ in range(500)]
    assert recorded(*rushes) == [
        sorted(length for length in lengths if length >= sorted(lengths)[-5]) for lengths in rushes]


def test_calls_that_a_coarse_clock_makes_equal_do_not_each_get_a_record():
    assert recorded([50_000] * 900) == [[50_000] * 25]

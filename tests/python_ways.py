# SPDX-License-Identifier: MIT
"""The calls and marks of each row, for each of the ways of programs/bridged/suspended.py."""

from tests.marks import calls_and_marks, rows_in

WAYS = {
    # First, since its first step begins before the event loop is hooked.
    "blocks": {"a": (2, 4), "a>shared": (2, 8), "b": (1, 10), "b>shared": (1, 20)},
    "coroutines": {"decorated": (2, 0), "decorated>block": (2, 6), "decorated>block>plain": (2, 2),
                   "decorated>deep": (2, 4)},
    "tasks": {"parent": (1, 14), "parent>child": (1, 8), "parent>job": (1, 16)},
    "eager": {"starter": (1, 5), "starter>eager": (1, 2)},
    "pools": {"submits": (1, 7), "unrelated": (1, 0)},
    "generators": {"bare": (1, 15), "bare>inner": (1, 2), "no yield": (1, 0), "echo": (1, 0),
                   "echo>waits": (1, 3)},
    "async_generators": {"consumer": (2, 80), "consumer>stream": (1, 14),
                         "consumer>bare stream": (1, 4), "left": (1, 12)},
    "managers": {"manager": (3, 14), "async manager": (2, 8), "wrapped": (2, 12),
                 "stacked": (2, 16)},
    "decorators": {"over coroutine": (1, 5), "over careless": (1, 4), "over stream": (1, 5),
                   "over async manager": (1, 4), "never started": (1, 1), "over generator": (1, 5),
                   "over manager": (1, 4), "over runner": (1, 4)},
    "failures": {"cancelled": (1, 1), "also cancelled": (1, 0), "also cancelled>block": (1, 1),
                 "raises": (1, 2)},
    "abandoned": {"abandoned": (4, 12), "dropped": (2, 0), "dropped>abandoned": (2, 2)},
    "elsewhere": {"handed over": (1, 2), "by hand": (1, 2)},
    "recursion": {"around recursion": (1, 3)},
    "fork": {"forks": (1, 0)},
}


def figures(found):
    return calls_and_marks(rows_in(found))


def rows_of_ways(ways):
    return {path: row for way in ways for path, row in WAYS[way].items()}

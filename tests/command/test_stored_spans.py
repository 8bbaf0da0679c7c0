# SPDX-License-Identifier: MIT
"""perfgate report on stored files with spans and wakers, one from each backend."""

import pytest

from tests.host_report import DATA, as_json, stored_warnings
from tests.marks import MARK, rows_in

# perfgate record --waits -c 1 -e MARK of programs/spans.c. They must always open.
LONGEST_AND_SUSPENDED = {"spans-1.data": (552_104_804, 302_291_128),
                         "spans-userspace-1.data": (525_404_883, 301_235_880)}

pytestmark = pytest.mark.parametrize("name", LONGEST_AND_SUSPENDED)


def test_rows_open_whole(name):
    found = as_json(DATA / name)
    rows = rows_in(found)
    assert stored_warnings(found) == []
    assert {path: (row["calls"], row["unfinished"], row["samples"][MARK]["self"])
            for path, row in rows.items()} == {
        "get": (10, 0, 20), "get>db": (1, 0, 30), "open": (1, 1, 0)}
    assert rows["get"]["time_ns"]["max"] == LONGEST_AND_SUSPENDED[name][0]


def test_slowest_call_has_its_times_note_and_wakers(name):
    call = as_json(DATA / name, "--region=get", "--call=1")
    assert (call["duration_ns"], call["suspended_ns"]) == LONGEST_AND_SUSPENDED[name]
    assert (call["note"], call["samples"]) == ("id=7", 32)
    assert [[waker["kind"] for waker in cause["wakers"]] for cause in call["causes"]
            if cause["kind"] == "blocked"] == [["thread", "timer"], ["timer"]]

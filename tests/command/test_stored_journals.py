# SPDX-License-Identifier: MIT
"""Profiles with a journal of format 1 must always give the same figures."""

import pytest

from tests.host_report import DATA, as_json, stored_warnings
from tests.marks import MARK, rows_in

# perfgate record --by-region -c 1 -e MARK, of steps with threads, forks, execs, calls and markers.
STORED = DATA / "journal-tasks-1.data"
UNNAMED = "(unnamed)"


@pytest.mark.parametrize("scope, start, expected", [
    (0, 0, {UNNAMED: 292, "a": 235, "c": 60}), (0, 1, {UNNAMED: 200, "a": 235, "c": 60}),
    (1, 0, {UNNAMED: 163, "a": 106}), (1, 1, {"a": 106}),
    (2, 0, {UNNAMED: 180, "a": 106, "c": 18}), (2, 1, {UNNAMED: 88, "a": 106, "c": 18}),
    (3, 0, {UNNAMED: 380, "a": 147, "c": 60}), (3, 1, {UNNAMED: 288, "a": 147, "c": 60})])
def test_journal_of_many_tasks_is_replayed_by_its_rules(tmp_path, scope, start, expected):
    rules = b'"scope":%d,"start":%d' % (scope, start)
    (tmp_path / "perf.data").write_bytes(STORED.read_bytes().replace(b'"scope":0,"start":1', rules))
    found = {path: row["samples"][MARK]["self"]
             for path, row in rows_in(as_json(tmp_path / "perf.data")).items()}
    assert found == {**expected, "a>b": 61, "a>c": 29}


def test_samples_after_markers_that_a_journal_lost_have_no_region(tmp_path):
    push, loss = b"\x08\0\0\5reply", b"\x0a\0\0\5reply"
    (tmp_path / "perf.data").write_bytes((DATA / "journal-1.data").read_bytes().replace(push, loss))
    found = as_json(tmp_path / "perf.data")
    assert stored_warnings(found) == ["lost-markers"]
    assert [rows_in(found)[path]["samples"][MARK]["self"]
            for path in ("request>parse", "reply")] == [300, 0]

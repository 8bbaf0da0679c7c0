# SPDX-License-Identifier: MIT
"""perfgate report on a stored file with durations, on the host, which has no module."""

import json

import pytest

from tests.host_report import DATA, perfgate, stored_warnings
from tests.marks import MARK, report, rows_in

# perfgate record --waits -c 1 -e MARK, with durations of format 1. It must always open.
STORED = DATA / "durations-1.data"


def on_host(*argv, file=STORED):
    return perfgate("report", "-i", file, *argv)


def test_threshold_just_below_the_longest_call_finds_it():
    longest = rows_in(json.loads(on_host("--format=json").stdout))["request"]["time_ns"]["max"]
    for more, status in [(0, 0), (1, 125)]:
        assert on_host("--region=request", f"--slower-than={longest + more}ns").returncode == status


def test_stored_file_opens_whole():
    found = json.loads(on_host("--format=json").stdout)
    assert stored_warnings(found) == []
    assert {path: (row["calls"], row["samples"][MARK]["self"], len(row["worst"]))
            for path, row in rows_in(found).items()} == {
        "request": (10, 20, 5), "request>parse": (1, 300, 1), "idle": (1, 0, 1)}
    assert [wait["count"] for wait in rows_in(found)["idle"]["waits"]
            if wait["kind"] == "blocked"] == [1]
    slow = json.loads(on_host("--format=json", "--region=request", "--slowest=10%").stdout)
    assert (slow["slow"], slow["typical"]["samples"]) == (
        {**slow["slow"], "calls": 1, "samples": 302}, 18)


@pytest.mark.parametrize("argv, words", [
    (["--slowest=1%"], "--region"), (["--region=request", "--slowest=1"], "--slowest=1%"),
    (["--region=request", "--slower-than=10"], "10ms"), (["--region=no", "--slowest=1%"], "idle"),
    (["--region=request", "--slower-than=99s"], "the longest took"),
    (["--region=request", "--slower-than=1ns"], "none to compare"),
    (["--region=request", "--slowest=1%", "--format=folded"], "text or json"),
    (["--region=request", "--slowest=1%", "-i", STORED.with_name("labels-1.data")], "--waits")])
def test_bad_questions_about_slow_calls_name_the_fix(argv, words):
    result = on_host(*argv)
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


@pytest.mark.parametrize("old, new, words", [
    (b'{"format":1', b'{"format":2', "Upgrade"), (b'"path":1,', b'"path":9,', "damaged"),
    (b'"rows":[', b'"rows":(', "damaged")], ids=["newer", "no such path", "not JSON"])
def test_durations_that_cannot_be_read_give_no_report(tmp_path, old, new, words):
    (tmp_path / "perf.data").write_bytes(STORED.read_bytes().replace(old, new))
    result = on_host(file=tmp_path / "perf.data")
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


def test_file_that_has_lost_its_durations_says_so_and_gives_its_samples(host):
    host.write("perf.data", STORED.read_bytes()[:-40])
    found = report(host)
    assert stored_warnings(found) == ["lost-durations"]
    assert found["events"][MARK]["samples"] == 320

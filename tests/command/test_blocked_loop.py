# SPDX-License-Identifier: MIT
"""A span whose thread was taken by another call. See programs/spans.c for its steps."""

import pytest

from tests.host_report import as_json, fetch, perfgate
from tests.marks import QUICK

HELD = ", while its thread was in other > log"


def awaiting(name, meanwhile):
    return f"b0:{name} e0 b1:db l0 {meanwhile} x1 x0"


LOGS = "b2:other e2 +log s100 - l2 x2"
CASES = {
    "held": LOGS,
    "by_span": "b2:other e2 s100 l2 x2",
    "busy": "*20( b2:other e2 s5 l2 x2 )",
    "early": f"{LOGS} s60",
    "elsewhere": f"p( {LOGS} )",
    "beside": "b2:other s100 x2",
}
STEPS = " ".join(["*30(", awaiting("held", ""), ")",
                  *(awaiting(name, steps) for name, steps in CASES.items()),
                  "+loop", awaiting("around", "s100"), "-"])


@pytest.fixture(scope="module")
def recordings():
    return []


@pytest.fixture
def source(recordings, host, tmp_path_factory):
    if not recordings:
        host.run("perfgate", "record", *QUICK, "spans", *STEPS.split())
        recordings.append(fetch(host, "perf.data", tmp_path_factory.mktemp("loop")))
    return recordings[0]


@pytest.mark.parametrize("region, holder", [
    ("held", ["other", "log"]), ("by_span", ["other"]),
    ("busy", None), ("early", None), ("elsewhere", None), ("beside", None), ("around", None)])
def test_call_is_named_only_if_it_held_the_thread_until_the_span_went_on(source, region, holder):
    cause = as_json(source, "--call=1", "--region", region)["cause"]
    assert (cause["kind"], cause["inside"]) == ("suspended", ["db"])
    assert cause.get("thread_in", {}).get("path") == holder


@pytest.mark.parametrize("argv, lines", [
    (["--call=1"], ["suspended in the region db"] * 2),
    (["--slower-than=50ms"], ["suspended in db", "suspended in the region db"]),
    ([], ["suspended in db"])])
def test_each_text_names_it_although_its_region_was_not_chosen(source, argv, lines):
    text = perfgate("report", source, "--region", "held", *argv).stdout
    found = [line.partition(HELD)[0] for line in text.splitlines() if HELD in line]
    assert [line[line.rindex("suspended"):] for line in found] == lines

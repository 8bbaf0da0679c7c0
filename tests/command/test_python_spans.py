# SPDX-License-Identifier: MIT
"""Python's regions across awaits, yields, pools and greenlets, and the middleware."""

import json
import sys

import pytest

from tests import bridged
from tests.conftest import on_this_machine
from tests.marks import MARK, QUICK, report, report_of, rows_in
from tests.python_ways import WAYS, figures, rows_of_ways
from tests.vm import watchpoint

pytestmark = pytest.mark.needs("python3-dev")

AIOHTTP = pytest.mark.needs("python3-aiohttp")
ENDPOINTS = {"login": "GET /login/{user}", "ping": "GET /ping"}


def python(program, *argv):
    return ["env", f"PYTHONPATH={bridged.python_path()}", "python3", bridged.SOURCES / program,
            *argv]


@pytest.fixture(scope="module")
def here(request):
    with on_this_machine(watchpoint.Watched, request) as machine:
        yield machine


def rows(machine, *argv):
    found = report_of(machine, "stat", "--by-region", "-e", MARK, *argv)
    assert found["warned"] == [] and "Warning" not in found["stderr"], found["stderr"]
    return figures(found)


@pytest.mark.both_backends
@pytest.mark.one_kernel
@pytest.mark.x86
def test_each_use_is_one_call_with_its_tasks_and_jobs(guest):
    ways = ["blocks", "tasks", "pools"]
    assert rows(guest, *python("suspended.py", *ways)) == rows_of_ways(ways)


@pytest.mark.needs("python3-uvloop")
def test_uvloop_has_the_same_rows(here):
    assert rows(here, *python("suspended.py", "uvloop", *WAYS)) == rows_of_ways(WAYS)


@pytest.mark.needs("python3-gevent")
def test_each_greenlet_has_its_own_regions(here):
    assert rows(here, *python("suspended.py", "greenlets")) == {
        "main": (1, 3), "g": (1, 2), "g>lines": (1, 1), "h": (1, 10), "h>lines": (1, 1),
        "killed": (1, 0), "query": (1, 7)}
    assert here.run(*python("suspended.py", "greenlets", "untouched")).stderr == ""


def test_process_pool_does_not_count_for_the_call_that_forked_it(here):
    assert rows(here, *python("suspended.py", "process_pool")) == {
        "forks the pool": (1, 0), "uses the pool": (1, 0)}


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="sys.monitoring has room for both")
def test_generator_that_cannot_be_followed_gets_a_warning_and_no_row(here):
    found = report_of(here, "stat", "--by-region", "-e", MARK,
                      *python("suspended.py", "other_profiler"))
    assert figures(found) == {"consumer": (1, 1)}
    assert "RegionWarning: the region 'left out' is left out" in found["stderr"]


@pytest.mark.lengthy
@pytest.mark.needs("python3-django", "python3-fastapi", "python3-flask")
def test_middleware_names_requests_by_their_routes(here):
    expected = {"GET (no route)": (4, 0), "OTHER (no route)": (4, 0)}
    for name, number in [("fastapi", "{number}"), ("flask", "<int:number>"),
                         ("django-wsgi", "<int:number>"), ("django-asgi", "<int:number>")]:
        expected |= {f"GET /{name}/users/{number}": (2, 2), f"GET /{name}/v2/feed": (1, 10)}
    assert rows(here, *python("frameworks.py")) == expected


@pytest.fixture(scope="module")
def service(here):
    """What the service has measured itself. The profile is in perf.data."""
    return json.loads(here.run("perfgate", "record", *QUICK, "--durations", "-e", "cpu-clock:u",
                               *python("service.py")).stdout)


@AIOHTTP
@pytest.mark.lengthy
@pytest.mark.xdist_group("aiohttp")
@pytest.mark.parametrize("endpoint", ENDPOINTS)
def test_aiohttp_endpoint_has_the_calls_and_times_that_it_measures_itself(here, service, endpoint):
    row, own = rows_in(report(here))[ENDPOINTS[endpoint]], service[endpoint]
    assert row["calls"] == own["calls"] == 200
    assert row["time_ns"]["p50"] == pytest.approx(own["p50_ns"], rel=0.05)
    assert row["time_ns"]["running"] == pytest.approx(own["cpu_ns"], rel=0.05)


@AIOHTTP
@pytest.mark.lengthy
@pytest.mark.xdist_group("aiohttp")
def test_slowest_requests_were_suspended_in_the_backend(here, service):
    slowest = report(here, "--slowest=1%", f"--region={ENDPOINTS['login']}")
    cause = slowest["causes"][0]
    assert (cause["kind"], cause["inside"], cause["certain"]) == ("suspended", ["backend"], True)
    assert slowest["slow"]["calls"] == 2
    assert {call["note"] for call in slowest["worst"]} == {"/login/7", "/login/107"}


def test_note_is_cut_between_characters_and_can_be_set_later(here):
    script = ("import perfgate, time\n"
              "with perfgate.region('a', note='ä' * 99): time.sleep(0.01)\n"
              "with perfgate.region('a', note=''), perfgate.region('b'):\n"
              "    perfgate.note('later'), time.sleep(0.01)\n"
              "for _ in range(20):\n"
              "    with perfgate.region('a'): pass")
    here.run("perfgate", "record", "--no-bpf-event", "-o", "notes.data", "-e", "cpu-clock:u",
             "python3", "-Sc", script, env={"PYTHONPATH": bridged.python_path()})
    worst = report(here, "-i", "notes.data", "--slower-than=9ms")["worst"]
    assert {"ä" * 63, "later"} <= {call.get("note") for call in worst}

# SPDX-License-Identifier: MIT
"""What is blocked and what is preempted, on both backends, and what --waits gives a user."""

import json

import pytest

from tests.marks import QUICK, report, report_of, rows_in


@pytest.mark.both_backends
@pytest.mark.one_kernel
def test_time_from_a_wakeup_to_the_cpu_is_preempted_as_the_scheduler_counts_it(guest):
    queued = int(guest.run("perfgate", "record", "--durations", *QUICK, "-e", "page-faults:u",
                           "rush", "woken").stdout)
    assert queued > 5_000_000
    preempted = rows_in(report(guest))["sleep"]["wait_ns"]["preempted"]
    assert preempted > queued / 2


def test_user_gets_each_wait_with_its_region_and_is_told_what_stacks_need(host):
    host.run("perfgate", "record", "--waits", "--gate-report=report", *QUICK, "-e", "page-faults:u",
             "latency", "waits")
    [warning] = json.loads(host.read("report"))["warnings"]
    assert warning["id"] == "no-wait-stacks" and "CAP_PERFMON" in warning["message"]
    row = rows_in(report(host))["waiting"]
    assert sum(wait["ns"] for wait in row["waits"]) == sum(row["wait_ns"].values()) > 0


@pytest.mark.userspace
@pytest.mark.in_guest
@pytest.mark.kernels("6.12")
def test_waits_have_stacks_without_the_module_for_a_user_who_may_sample_the_kernel(guest):
    found = report_of(guest, "record", "--waits", *QUICK, "-e", "cpu-clock", "-F", 20,
                      "latency", "waits")
    row = rows_in(report(guest))["waiting"]
    blocked = [wait["stack"] for wait in row["waits"] if wait["kind"] == "blocked"]
    assert found["warned"] == []
    for name in ("wait_for_lock", "wait_for_pipe", "sleep_often"):
        assert name in str(blocked)


@pytest.mark.one_kernel
def test_chosen_region_that_only_waits_is_not_said_never_to_have_run(guest):
    found = report_of(guest, "record", "--region=a", "--durations", *QUICK, "-c", 10**9,
                      "-e", "cpu-clock", "spans", "+a", "s5", "-")
    assert (found["warned"], rows_in(found)["a"]["calls"]) == ([], 1)

# SPDX-License-Identifier: MIT
"""Real runtimes and other people's profilers."""

import gzip
import json

import pytest

from tests.marks import MARK, QUICK, counted, counts, sampled, script, steps, with_module

REGION = steps("m500 on m1000 off m700")

pytestmark = [pytest.mark.both_backends, pytest.mark.x86, pytest.mark.one_kernel]
both_ways = pytest.mark.parametrize("measure", [counted, sampled])


def warnings(guest):
    return {warning["id"]: warning["message"]
            for warning in json.loads(guest.read("report"))["warnings"]}


@both_ways
@pytest.mark.parametrize("policy, leader", [("active", []), ("passive", []),
                                            with_module("passive", ["second"])])
@pytest.mark.cpus(2)
def test_openmp_team_made_before_the_first_call_is_counted_whole(guest, measure, policy, leader):
    env = {"OMP_WAIT_POLICY": policy, "GOMP_SPINCOUNT": "infinite" if policy == "active" else "0"}
    assert measure(guest, "openmp_team", *leader, env=env, gate=["--gate-report=report"]) == 1000
    assert warnings(guest) == {}


@pytest.mark.needs_module
@pytest.mark.cpus(2)
@pytest.mark.needs("mpich", "libmpich-dev")
def test_mpi_ranks_do_not_leak_into_each_other_and_mpirun_is_absent(guest):
    guest.run("perfgate", "record", "--gate-report=report", *QUICK,
              "-e", MARK, "-e", "cpu-clock/freq=200/",
              "mpirun.mpich", "-launcher", "fork", "-hosts", "localhost", "-n", "2", "mpi_ranks")
    lines = script(guest, "pid")
    pids = [line.split("/")[0] for line in lines if MARK in line]
    assert sorted(map(pids.count, set(pids))) == [100, 3000]
    assert {line.split("/")[0] for line in lines} == set(pids) and warnings(guest) == {}


@both_ways
@pytest.mark.cpus(2)
@pytest.mark.in_guest
@pytest.mark.needs("golang-go")
def test_goroutine_that_changes_thread_is_right_in_scope_process(guest, measure):
    assert measure(guest, "goroutine", gate=["--scope=process", "--gate-report=report"]) == 1000
    assert warnings(guest) == {}


@pytest.mark.needs_module
@pytest.mark.cpus(2)
@pytest.mark.needs("golang-go")
def test_goroutine_that_changes_thread_gets_a_warning_without_it(guest):
    counted(guest, "goroutine", gate=["--gate-report=report"])
    assert "--scope=process" in warnings(guest)["split-region"]


@pytest.mark.needs_module
def test_samply_keeps_the_region_only(guest, conda_tool):
    guest.sysctl("kernel.perf_event_paranoid", 1)
    guest.run("perfgate", "run", "--gate-report=report", "--", conda_tool("samply") / "bin/samply",
              "record", "--save-only", "-o", "profile.json.gz", "plugin_host", "1")
    profile = json.loads(gzip.decompress(guest.read_bytes("profile.json.gz")))
    (thread,) = (thread for thread in profile["threads"] if thread["name"] == "plugin_host")
    frames = [thread["stackTable"]["frame"][stack] for stack in thread["samples"]["stack"]
              if stack is not None]
    resources = {thread["funcTable"]["resource"][thread["frameTable"]["func"][frame]]
                 for frame in frames}
    leaves = {profile["libs"][thread["resourceTable"]["lib"][resource]]["name"]
              for resource in resources if resource >= 0}
    assert "libregion.so" in leaves and "plugin_host" not in leaves
    assert warnings(guest) == {}


@pytest.mark.needs_module
@pytest.mark.parametrize("flags, expected, warned", [(["--descendants"], 1000, []),
                                                     ([], 2200, ["no-events"])])
def test_wrapper_script_that_starts_perf_needs_descendants(guest, flags, expected, warned):
    guest.write("wrapper", '#!/bin/sh\nperf stat -x, "$@"\nexit\n', mode=0o755)
    result = guest.run("perfgate", "run", "--gate-report=report", *flags, "--", "./wrapper",
                       "-e", MARK, *REGION)
    assert counts(result.stderr) == {MARK: expected} and list(warnings(guest)) == warned


@pytest.mark.needs_module
def test_innermost_request_for_adoption_wins(guest):
    result = guest.run("perfgate", "run", "--descendants", "--gate-quiet", "--",
                       "perfgate", "stat", "--start=open", "-x,", "-e", MARK, *REGION)
    assert counts(result.stderr) == {MARK: 1500}


@pytest.mark.needs_module
@pytest.mark.needs("bpftrace")
def test_bpftrace_is_reported_as_not_gated(guest):
    guest.run("perfgate", "run", "--gate-report=report", "--", "bpftrace", "-e",
              "profile:hz:99 { exit(); }")
    assert "ungated-bpf" in warnings(guest)

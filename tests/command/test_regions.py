# SPDX-License-Identifier: MIT
"""A program's own calls, under stock perf."""

import json
import re

import pytest

from tests.marks import (MARK, QUICK, counted, counts, give_order, sampled, samples, script,
                         spawn_disabled, steps)

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

REGION = steps("off m500 on m1000 off m700")
RECORD = ("perfgate", "record", *QUICK)

both_ways = pytest.mark.parametrize("measure", [counted, sampled])


@pytest.mark.main_job
@both_ways
def test_only_the_region_is_measured_and_plain_perf_sees_everything(guest, measure):
    assert measure(guest, *REGION) == 1000
    assert measure(guest, *REGION, tool="perf") == 2200


@pytest.mark.main_job
@pytest.mark.parametrize("event", ["cpu-clock:u", "{cpu-clock,page-faults}:uS"])
def test_library_loaded_while_closed_resolves_and_the_outside_has_no_sample(guest, event):
    result = guest.run(*RECORD, "-e", event, "--no-inherit", "plugin_host", "1")
    assert "perfgate" not in result.stderr
    symbols = samples(guest, "sym")
    assert symbols.most_common(1)[0][0] == "library_work"
    assert (symbols["own_work"], symbols["[unknown]"]) == (0, 0)


@both_ways
def test_short_regions_by_raw_system_call_sum_exactly(guest, measure):
    assert measure(guest, *steps("loop:1000 rawon m2 rawoff m3 end")) == 2000


@pytest.mark.in_guest
def test_gate_that_never_opens_counts_nothing_even_during_exec(guest):
    result = guest.run("perfgate", "stat", "-x,", "-e", f"{MARK},page-faults", *steps("m9 exec m9"))
    assert counts(result.stderr) == {MARK: 0, "page-faults": 0}
    assert "--start=open" in result.stderr


@pytest.mark.needs_module
def test_open_start_without_a_call_gives_what_plain_perf_gives(guest):
    events = ("-x,", "-e", f"{MARK},raw_syscalls:sys_enter,raw_syscalls:sys_exit")
    plain = guest.run("perf", "stat", *events, *steps("m9 exec m90"))
    gated = guest.run("perfgate", "stat", "--start=open", *events, *steps("m9 exec m90"))
    assert counts(gated.stderr) == counts(plain.stderr) and counts(plain.stderr)[MARK] == 99
    assert len(gated.stderr.splitlines()) == 3
    assert sampled(guest, *steps("m9 exec m90"), gate=["--start=open"]) == 99


@pytest.mark.parametrize("command", [("stat",), ("record", "-o", "perf.data")])
def test_plain_run_with_default_events_has_no_warning(guest, command):
    assert "perfgate" not in guest.run("perfgate", *command, *REGION).stderr


@pytest.mark.needs_module
@both_ways
def test_open_and_closed_threads_yielding_on_one_cpu_are_exact(guest, measure):
    assert measure(guest, "yielders") == 1000


class Controlled:
    """A run that starts disabled (-D -1), and is enabled and disabled through --control."""

    def __init__(self, guest, *command):
        self.guest = guest
        self.run = spawn_disabled(guest, *command)

    def at_stop(self, order):
        self.run.readline()
        give_order(self.guest, order)
        self.run.write("\n")


@pytest.mark.needs_module
@pytest.mark.parametrize("command", [("stat", "-x,"), ("record", "-c", "1", *QUICK)])
def test_control_and_the_gate_measure_their_intersection(guest, command):
    perf = Controlled(guest, *command, "-e", MARK, *steps(
        "thread:1 @1 off @0 on m1 say wait m2 @1 m4 @0 off m8 say wait on m16 off say wait "
        "m32 on m64"))
    for order in ("enable", "disable", "enable"):
        perf.at_stop(order)
    result = perf.run.wait(check=True)
    assert (counts(result.stderr) if command[0] == "stat" else samples(guest))[MARK] == 2 + 64


@pytest.mark.needs_module
def test_delay_and_the_gate_count_their_intersection(guest):
    perf = guest.spawn("perfgate", "stat", "-x,", "-D", "200", "-e", MARK,
                       *steps("thread:1 @1 on @0 off wait m256 @1 m1000"))
    while "enabled" not in perf.readline(stderr=True):
        pass
    perf.write("\n")
    assert counts(perf.wait(check=True).stderr) == {MARK: 1000}


@pytest.mark.in_guest
def test_groups_and_repeats_count_the_region(guest):
    leave = "syscalls:sys_exit_getppid"
    result = guest.run("perfgate", "stat", "-x,", "-r", "3", "-e", f"{{{MARK},{leave}}}", *REGION)
    rows = [line.split(",") for line in result.stderr.splitlines()]
    assert [row[:4] for row in rows] == [["1000", "", MARK, "0.00%"], ["1000", "", leave, "0.00%"]]


def test_intervals_add_up_to_the_region(guest):
    program = steps("m5 on m400 burn:150 off m7 burn:150 on m600 burn:150")
    assert counted(guest, "-I", "50", *program) == 1000


def test_json_output_stays_parseable(guest):
    result = guest.run("perfgate", "stat", "-j", "-e", MARK, *REGION)
    assert float(json.loads(result.stderr)["counter-value"]) == 1000


@pytest.mark.parametrize("option", ["-g", "--call-graph=dwarf"])
@pytest.mark.in_guest
def test_call_chains_are_recorded_for_the_region(guest, option):
    guest.run(*RECORD, option, "-c", "1", "-e", MARK, "plugin_host", "5")
    chains = "\n".join(script(guest, "ip,sym", chains=True))
    assert len(re.findall(r" syscall$", chains, re.M)) == 5
    assert len(re.findall(r" main$", chains, re.M)) == 5 and "own_work" not in chains


def test_pipe_mode_carries_the_region(guest):
    result = guest.run("perfgate", "record", "-o", "-", "-c", "1", "-e", MARK, *REGION)
    guest.write("perf.data", result.stdout_bytes)
    assert result.stdout_bytes.startswith(b"PERFILE2\x10") and samples(guest) == {MARK: 1000}


def test_profiler_that_did_not_opt_in_sees_everything_beside_one_that_did(guest):
    result = guest.run("perfgate", "stat", "-x,", "-o", "gated", "-e", MARK,
                       "perf", "stat", "-x,", "-e", MARK, *REGION)
    assert (counts(guest.read("gated")), counts(result.stderr)) == ({MARK: 1000}, {MARK: 2200})

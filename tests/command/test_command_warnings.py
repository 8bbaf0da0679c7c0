# SPDX-License-Identifier: MIT
"""Each warning appears where a result would mislead, and the fix that it names removes it."""

import json

import pytest

from tests.marks import MARK, QUICK, steps
from tests.vm.host import BUILD

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

REGION = steps("on m10 off")
STAT = ("-x,", "-e", MARK)
KPROBES = "/sys/kernel/debug/kprobes/enabled"


class Warnings(dict):
    """Messages by id."""

    def only(self, name, fix):
        return list(self) == [name] and fix in self[name]


def read_warnings(text):
    return Warnings((item["id"], item["message"]) for item in json.loads(text)["warnings"])


def warnings(guest, tool, *argv, **options):
    return read_warnings(guest.run("perfgate", tool, "--gate-report=/dev/stdout", *argv,
                                   **options).stdout)


def faked(**fields):
    return {"LD_PRELOAD": BUILD / "tests/libfake_reply.so",
            **{f"FAKE_{name}": value for name, value in fields.items()}}


@pytest.mark.kernels("5.10", "6.12")
def test_program_that_is_killed_under_stat_is_reported(guest):
    def after(script):
        return warnings(guest, "stat", "--start=open", "--scope=all", *STAT, "sh", "-c", script,
                        check=False)

    assert after("kill -ABRT $$").only("killed", "run it again")
    # With no core dump and no other thread, Linux 5.10 keeps this one's number in another place.
    blocked = "env --block-signal=USR1 sh -c 'kill -USR1 $$; exec env --default-signal=USR1 true'"
    assert after(f"exec {blocked}").only("killed", "run it again")
    assert after("sh -c 'kill -ABRT $$'; kill -TERM $$") == {}


def test_a_gate_that_never_opens_is_reported_on_stderr_unless_quiet(guest):
    last = guest.run("perfgate", "stat", *STAT, "true").stderr.splitlines()[-1]
    assert last.startswith("perfgate: warning: the gate never opened")
    assert "watchdog" in last and "--start=open" in last
    assert "perfgate" not in guest.run("perfgate", "stat", "--gate-quiet", *STAT, "true").stderr
    assert warnings(guest, "stat", *STAT, "true").only("never-opened", "--start=open")
    assert warnings(guest, "stat", "--start=open", *STAT, "true") == {}


@pytest.mark.needs_module
def test_a_profiler_behind_a_wrapper_needs_descendants(guest):
    wrapper = ("sh", "-c", '"$@"; exit', "sh", "perf", "stat", *STAT, *REGION)
    assert warnings(guest, "run", *wrapper).only("no-events", "--descendants")
    assert warnings(guest, "run", "--descendants", *wrapper) == {}
    assert warnings(guest, "run", "false", check=False) == {}
    assert warnings(guest, "record", "--dry-run", "-o", "perf.data", "true") == {}


def test_much_work_before_a_first_call_that_changes_nothing_suggests_the_other_start(guest):
    def run(start, script):
        return warnings(guest, "stat", f"--start={start}", *STAT, *steps(script))

    assert run("closed", "burn:300 off on off").only("idle-first-call", "--start=open")
    assert run("open", "burn:300 on off").only("idle-first-call", "--start=closed")
    assert run("open", "burn:300 off on off") == {}
    assert run("closed", "off on off") == {}


@pytest.mark.needs_module
@pytest.mark.parametrize("name, script", [
    ("split-region", "thread:1 thread:2 @1 on @2 off @0"),
    ("unfollowed-threads", "thread:1 thread:2 @1 on @2 burn:200 @1 off @0"),
])
@pytest.mark.cpus(2)
def test_threads_that_the_team_misses_suggest_scope_process(guest, name, script):
    assert warnings(guest, "stat", *STAT, *steps(script)).only(name, "--scope=process")
    assert warnings(guest, "stat", "--scope=process", *STAT, *steps(script)) == {}


@pytest.mark.icount
def test_regions_too_short_for_a_clock_are_reported(guest):
    empty = steps("loop:1000 on off end")
    assert warnings(guest, "stat", *STAT, *empty) == {}
    assert warnings(guest, "stat", *empty).only("short-regions", "more work")
    assert warnings(guest, "stat", *steps("loop:100 on m300 off end")) == {}


@pytest.mark.needs_module
def test_samples_that_fault_inside_a_call_are_not_taken_for_missed_calls(guest):
    assert warnings(guest, "record", "--start=open", *QUICK, "-e", "cpu-clock", "-c", "500000",
                    "--call-graph", "dwarf,32768", *steps("loop:40000 off on end")) == {}


@pytest.mark.needs_module
def test_a_target_older_than_the_module_is_reported(guest):
    guest.unload()
    target = guest.spawn(*steps("say wait"))
    target.readline()
    guest.load()
    assert warnings(guest, "stat", "--start=open", *STAT, "-p", target.pid, "true").only(
        "old-tasks", "at boot")


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_a_cpu_wide_counter_of_another_profiler_needs_scope_all(guest):
    command = ("perf", "stat", "-a", *STAT, *REGION)
    assert warnings(guest, "run", *command).only("ungated-cpu-wide", "--scope=all")
    assert warnings(guest, "run", "--scope=all", *command) == {}


@pytest.mark.needs_module
def test_a_profiler_that_changes_user_is_told_to_put_sudo_first(guest):
    guest.write("sudo", guest.read_bytes("/usr/bin/setpriv"))
    guest.run("chmod", "4755", "sudo")
    assert warnings(guest, "run", "./sudo", "--reuid=0", "perf", "stat", *STAT, *REGION,
                    user=1000).only("ungated-foreign", "sudo perfgate")


@pytest.mark.needs_module
def test_events_past_the_limit_are_reported(guest):
    guest.load(max_events=1)
    assert warnings(guest, "stat", "-e", "cs,faults,migrations", *REGION, user=1000).only(
        "ungated-limit", "max_events")


@pytest.mark.needs_module
def test_a_switched_event_that_carries_side_band_records_needs_a_dummy(guest):
    options = ("--no-bpf-event", "-o", "perf.data", "-e", "{cpu-clock,faults}:S", *REGION)
    assert warnings(guest, "run", "perf", "record", *options).only("lost-sideband", "-e dummy")
    assert warnings(guest, "record", *options) == {}


@pytest.mark.needs_module
def test_off_cpu_time_is_reported_as_ungated(guest):
    # Debian 12's perf is built without --off-cpu.
    env = {"PERF": "true", **faked(filtered_events=1)}
    assert "whole run" in warnings(guest, "record", "--off-cpu", "true", env=env)["ungated-off-cpu"]


@pytest.mark.needs_module
def test_what_the_module_could_not_gate_or_see_is_reported(guest):
    found = warnings(guest, "run", "true", env=faked(ungated_bpf=1, ungated_group=2, missed=3))
    assert list(found) == ["ungated-bpf", "ungated-group", "missed"]
    assert found["ungated-bpf"].startswith("1 event ran outside the regions")
    assert found["ungated-group"].startswith("2 events ran outside the regions")
    assert "missed 3 changes" in found["missed"]


@pytest.mark.needs_module
def test_disarmed_probes_are_reported_after_a_run_and_refused_before_one(guest):
    process = guest.spawn("perfgate", "stat", "--gate-report=report", *STAT,
                          *steps("on say wait off"))
    process.readline()
    guest.write(KPROBES, "0")
    try:
        process.close_stdin()
        process.wait(check=True)
        refused = guest.run("perfgate", "run", "echo", "ran", check=False)
        status = guest.run("perfgate", "status")
    finally:
        guest.write(KPROBES, "1")
    assert read_warnings(guest.read("report")).only("disarmed", KPROBES)
    assert (refused.returncode, refused.stdout) == (125, "")
    assert KPROBES in refused.stderr and "kernel.ftrace_enabled" in refused.stderr
    assert "probes disarmed" in status.stdout

# SPDX-License-Identifier: MIT
"""The harness itself: every other test's verdict rests on it noticing harm."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import pytest

from tests.vm import checks, kernels, qemu
from tests.vm.channel import GuestLost
from tests.vm.guest import Guest
from tests.vm.host import SOURCE
from tests.vm.process import CommandFailed

# Setting this makes the kernel print a line at warning level.
NOISY_SYSCTL = ("kernel.perf_cpu_time_max_percent", 0)
WARNING = "Dynamic interrupt throttling disabled"

# None of these asserts anything about the harm that it does: the harness has to notice.
HARMFUL_TESTS = f"""
import contextlib
import pytest
from tests.vm import channel

pytestmark = pytest.mark.no_module

def test_warning(guest):
    guest.write("/run/stain", "")
    guest.sysctl(*{NOISY_SYSCTL})

def test_innocent(guest):
    guest.run("test", "!", "-e", "/run/stain")

def test_crash(guest):
    with contextlib.suppress(channel.GuestLost):
        guest.write("/proc/sysrq-trigger", "c")

def test_hang(guest, monkeypatch):
    guest.run("mkfifo", "fifo")
    monkeypatch.setattr(channel, "ANSWER_TIMEOUT", 1)
    guest.read("fifo")
"""

# Each bug of tests/modules/planted.c, and what the debug kernel says about it.
PLANTED = {
    "use_after_free": "KASAN: slab-use-after-free",
    "shift": "UBSAN: shift-out-of-bounds",
    "lock_order": "possible circular locking dependency",
    "raw_nesting": "Invalid wait context",
    "rcu": "suspicious RCU usage",
    "sleep": "sleeping function called from invalid context",
    "list": "list_add double add",
    "leak": "kmemleak found memory lost",
}

PLANTING_TESTS = """
import pytest

@pytest.mark.no_module
@pytest.mark.parametrize("bug", {})
def test_planted(guest, bug):
    guest.run("insmod", guest.test_module("planted"), "bug=" + bug)
"""

MARKED_TESTS = """
import pytest

def test_plain(guest): pass

@pytest.mark.main_job
def test_main(guest): pass

@pytest.mark.main_job
@pytest.mark.x86
def test_x86(guest): pass

@pytest.mark.kernels("arm64", "debug")
def test_named(guest): pass
"""

TEST_OF_BOTH = """
import pytest

@pytest.mark.one_kernel
@pytest.mark.both_backends
def test_both(guest): pass

@pytest.mark.one_kernel
@pytest.mark.both_backends
@pytest.mark.in_guest
def test_root(guest): pass
"""

pytestmark = [pytest.mark.x86, pytest.mark.needs("qemu-system-x86")]
no_module = pytest.mark.no_module


def inner_pytest(directory, tests, *args):
    (directory / "test_inner.py").write_text(tests)
    return subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.conftest", *args],
                          cwd=directory, env={**os.environ, "PYTHONPATH": str(SOURCE)},
                          stdout=subprocess.PIPE, text=True).stdout


def verdicts_of(directory, tests, kernel):
    """Runs tests in a pytest of their own. Maps each to its [(outcome, text)]."""
    print(inner_pytest(directory, tests, "--kernel", kernel, "--junitxml", "report.xml"))
    return {re.sub(rf"\[{re.escape(kernel)}|\]", "", case.get("name")):
            [(outcome.tag, outcome.text) for outcome in case]
            for case in ElementTree.parse(directory / "report.xml").iter("testcase")}


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory, pytestconfig):
    kernel = next(kernel for kernel in kernels.select(pytestconfig.getoption("kernel"))
                  if kernel.arch == "amd64")
    return verdicts_of(tmp_path_factory.mktemp("harmful"), HARMFUL_TESTS, kernel.name)


@pytest.fixture(scope="module")
def planted_verdicts(tmp_path_factory):
    return verdicts_of(tmp_path_factory.mktemp("planted"), PLANTING_TESTS.format(list(PLANTED)),
                       "debug")


@pytest.mark.xdist_group("harness")
class TestHarm:
    @pytest.mark.parametrize("name, cause, logged", [
        ("test_warning", "the kernel warned", WARNING),
        ("test_crash", "the guest crashed", "Kernel panic - not syncing: sysrq triggered crash"),
        ("test_hang", "the guest hung", "Call Trace:"),
    ], ids=["warning", "crash", "hang"])
    def test_fails_the_test_that_caused_it_and_shows_the_log(self, verdicts, name, cause, logged):
        [(outcome, text)] = verdicts[name]
        summary, log = text.split("--- log of Linux")
        assert outcome == "failure"
        assert cause in summary
        assert logged in log

    def test_does_not_reach_the_next_test(self, verdicts):
        assert verdicts["test_innocent"] == []


@pytest.mark.kernels("debug")
@pytest.mark.xdist_group("harness")
@pytest.mark.parametrize("bug", PLANTED)
def test_debug_kernel_fails_the_run_for_a_planted_bug(planted_verdicts, bug):
    [(outcome, text)] = planted_verdicts[f"test_planted-{bug}"]
    assert outcome == ("error" if bug == "leak" else "failure")
    assert PLANTED[bug] in text


@pytest.mark.kernels("kcsan")
def test_kcsan_kernel_fails_the_run_for_a_planted_race(tmp_path):
    verdicts = verdicts_of(tmp_path, PLANTING_TESTS.format(["race"]), "kcsan")
    [(outcome, text)] = verdicts["test_planted-race"]
    assert outcome == "failure" and "KCSAN: data-race in add_unguarded [planted]" in text


def test_only_races_of_the_module_count():
    def report(where):
        return ["=" * 66, f"BUG: KCSAN: data-race in {where}", "write to 0x1", "=" * 66]

    ours = report("pg_gate_move [perfgate] / schedule")
    log = ["before", *report("tick / schedule"), *ours, "after"]
    assert checks.without_foreign_races(log) == ["before", *ours, "after"]


@pytest.mark.parametrize("args, expected", [
    ([], "main[6.1] x86[6.1] named[arm64] plain[6.12] main[6.12] x86[6.12]"),
    (["--main-job=5.10"],
     "main[5.10] x86[5.10] main[6.1] x86[6.1] named[arm64] plain[6.12] main[6.12] x86[6.12]"),
    (["--kernel=arm64"], "plain[arm64] main[arm64] named[arm64]"),
    (["--kernel=6.1", "--main-job=5.10,arm64"],
     "main[5.10] x86[5.10] main[arm64] named[arm64] plain[6.1] main[6.1] x86[6.1]"),
], ids=["plain", "usual", "arm64", "main_job"])
def test_markers_choose_the_kernels_of_a_test(tmp_path, args, expected):
    listing = inner_pytest(tmp_path, MARKED_TESTS, "--collect-only", "--quiet", *args)
    assert re.findall(r"::test_(\S+)", listing) == expected.split()


@pytest.mark.parametrize("args, expected", [
    ([], "both[host] both[6.12] root[6.12] root[6.12-userspace]"),
    (["--main-job=5.10"], "both[host] both[6.12] root[6.12] root[6.12-userspace]"),
    (["--kernel=5.10"],
     "both[host] both[5.10] root[5.10] both[5.10-userspace] root[5.10-userspace]"),
], ids=["plain", "ci", "named"])
def test_a_test_for_both_backends_always_runs_under_both(tmp_path, args, expected):
    listing = inner_pytest(tmp_path, TEST_OF_BOTH, "--collect-only", "--quiet", *args)
    assert re.findall(r"::test_(\S+)", listing) == expected.split()


@pytest.mark.parametrize("endings, boots", [
    ([signal.SIGABRT, None], True), ([signal.SIGSTOP, signal.SIGABRT], False),
    ([signal.SIGTERM], False)])
def test_boot_is_tried_again_once_and_only_after_an_abort_or_a_hang(monkeypatch, endings, boots):
    left = list(endings)

    class Doomed(qemu.Machine):
        def __init__(self, config):
            super().__init__(config)
            if ending := left.pop(0):
                self._process.send_signal(ending)
            if ending == signal.SIGSTOP:
                monkeypatch.setattr("tests.vm.channel.FIRST_BOOT_TIMEOUT", 2)

    monkeypatch.setattr("tests.vm.guest.Machine", Doomed)
    with contextlib.nullcontext() if boots else pytest.raises(GuestLost, match="while booting"):
        Guest(qemu.Config(kernels.find("6.12"), cpus=1)).close()
    assert not left


@no_module
def test_guest_boots_the_kernel_and_cpus_asked_for(guest):
    assert guest.read("/proc/sys/kernel/osrelease") == guest.kernel.release + "\n"
    assert guest.kernel.release.startswith(f"{guest.kernel.version[0]}.")
    assert guest.read("/sys/devices/system/cpu/online") == "0-1\n"
    assert guest.run("ls", "/sys/class/net").stdout == "lo\n"


@no_module
@pytest.mark.one_kernel
@pytest.mark.kernels("6.12")
@pytest.mark.skipif(os.environ.get("KVM") == "1", reason="KVM cannot count instructions for time")
def test_pause_of_the_host_is_no_cpu_time_in_a_light_guest(guest):
    spinner = guest.spawn("python3", "-Sc", "import select, time\n"
                          "print(flush=True)\n"
                          "last, longest = time.process_time(), 0\n"
                          "while not select.select([0], [], [], 0)[0]:\n"
                          "    now = time.process_time()\n"
                          "    last, longest = now, max(longest, now - last)\n"
                          "print(longest)")
    spinner.readline()
    for order in (signal.SIGSTOP, signal.SIGCONT):
        time.sleep(0.3)
        guest._machine._process.send_signal(order)
    spinner.write("\n")
    assert float(spinner.wait(check=True).stdout) < 0.1


@no_module
@pytest.mark.kernels("7.x", "7.x-perf")
def test_perf_is_the_kernels_own_on_request(guest):
    version = guest.run("perf", "--version", user=1000).stdout
    if guest.kernel.own_perf:
        assert version.startswith(f"perf version {guest.kernel.release.split('.')[0]}.")
    else:
        assert version == subprocess.check_output(["/usr/bin/perf", "--version"], text=True)


@no_module
@pytest.mark.one_kernel
def test_expected_warning_is_excused_but_must_appear(guest):
    guest.expect_log(WARNING)
    assert "printed nothing like" in guest.check()
    guest.sysctl(*NOISY_SYSCTL)
    assert guest.check() is None


@no_module
@pytest.mark.one_kernel
def test_check_ends_processes_and_restores_sysctls(guest):
    sleeper = guest.spawn("sleep", "1000")
    guest.sysctl("kernel.perf_event_paranoid", -1)
    assert guest.check() is None
    assert sleeper.wait().returncode == -signal.SIGKILL
    assert guest.read("/proc/sys/kernel/perf_event_paranoid") == "2\n"


@pytest.mark.one_kernel
def test_shared_module_stays_unless_it_was_changed_or_leaks_are_sought(guest):
    def stays(**options):
        assert guest.check(**options) is None
        return "perfgate" in guest.read("/proc/modules")

    guest.shares_module = True
    assert stays() and not stays(leaks=True)
    guest.load(max_sessions=1)
    assert not stays()


def test_module_is_loaded_and_cannot_be_unloaded_while_in_use(guest, monkeypatch):
    holder = guest.spawn("sh", "-c", "exec 3</dev/perfgate; echo ready; exec cat")
    assert holder.readline() == "ready\n"
    with monkeypatch.context() as patch, pytest.raises(BlockingIOError):
        patch.setattr("tests.vm.guest.UNLOAD_PATIENCE", 0)
        guest.unload()


@no_module
@pytest.mark.one_kernel
def test_arguments_and_large_binary_streams_arrive_unchanged(guest):
    data = bytes(range(256)) * 4096
    assert guest.run("cat", input=data).stdout_bytes == data
    assert guest.run("printf", "<%s>", "", "$a 'b'", 3).stdout == "<><$a 'b'><3>"


@no_module
@pytest.mark.one_kernel
def test_unprivileged_user_reads_the_checkout_and_writes_only_in_the_guest(guest, tmp_path):
    guest.run("cp", SOURCE / "VERSION", ".", user=1000)
    assert guest.run("stat", "-c", "%u", "VERSION").stdout == "1000\n"
    guest.run("install", "-D", "VERSION", tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@no_module
@pytest.mark.one_kernel
def test_stderr_is_a_terminal_on_request(guest):
    script = "test -t 2 && echo terminal >&2 || echo pipe >&2"
    assert guest.run("sh", "-c", script, tty=True).stderr == "terminal\n"
    assert guest.run("sh", "-c", script).stderr == "pipe\n"


@no_module
@pytest.mark.one_kernel
def test_signal_to_a_group_reaches_children(guest):
    shell = guest.spawn("sh", "-c", "sleep 1000 & echo ready; wait")
    assert shell.readline() == "ready\n"
    shell.kill(signal.SIGTERM, group=True)
    assert shell.wait().returncode == -signal.SIGTERM


@no_module
@pytest.mark.one_kernel
def test_command_that_fails_or_overruns_raises(guest):
    with pytest.raises(CommandFailed, match="cannot run no-such-program"):
        guest.run("no-such-program")
    with pytest.raises(CommandFailed, match="did not finish"):
        guest.run("sleep", "1000", timeout=0.1)

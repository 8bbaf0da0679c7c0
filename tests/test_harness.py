# SPDX-License-Identifier: MIT
"""The harness itself: every other test's verdict rests on it noticing harm."""

import os
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.vm import kernels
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

no_module = pytest.mark.no_module


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory, pytestconfig):
    """Runs HARMFUL_TESTS in a pytest of their own. Maps each to its [(outcome, text)]."""
    directory = tmp_path_factory.mktemp("harmful")
    (directory / "test_harmful.py").write_text(HARMFUL_TESTS)
    kernel = kernels.select(pytestconfig.getoption("kernel"))[0]
    subprocess.run([sys.executable, "-m", "pytest", "-p", "tests.conftest", "--kernel", kernel.name,
                    "--junitxml", "report.xml"],
                   cwd=directory, env={**os.environ, "PYTHONPATH": str(SOURCE)})
    return {case.get("name").split("[")[0]: [(outcome.tag, outcome.text) for outcome in case]
            for case in ElementTree.parse(directory / "report.xml").iter("testcase")}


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


@no_module
def test_guest_boots_the_kernel_and_cpus_asked_for(guest):
    assert guest.read("/proc/sys/kernel/osrelease").startswith(guest.kernel.name + ".")
    assert guest.read("/sys/devices/system/cpu/online") == "0-1\n"
    assert guest.run("ls", "/sys/class/net").stdout == "lo\n"


@no_module
def test_expected_warning_is_excused_but_must_appear(guest):
    guest.expect_log(WARNING)
    assert "printed nothing like" in guest.check()
    guest.sysctl(*NOISY_SYSCTL)
    assert guest.check() is None


@no_module
def test_check_ends_processes_and_restores_sysctls(guest):
    sleeper = guest.spawn("sleep", "1000")
    guest.sysctl("kernel.perf_event_paranoid", -1)
    assert guest.check() is None
    assert sleeper.wait().returncode == -signal.SIGKILL
    assert guest.read("/proc/sys/kernel/perf_event_paranoid") == "2\n"


def test_module_is_loaded_and_cannot_be_unloaded_while_in_use(guest, monkeypatch):
    holder = guest.spawn("sh", "-c", "exec 3</dev/perfgate; echo ready; exec cat")
    assert holder.readline() == "ready\n"
    with monkeypatch.context() as patch, pytest.raises(BlockingIOError):
        patch.setattr("tests.vm.guest.UNLOAD_PATIENCE", 0)
        guest.unload()


@no_module
def test_arguments_and_large_binary_streams_arrive_unchanged(guest):
    data = bytes(range(256)) * 4096
    assert guest.run("cat", input=data).stdout_bytes == data
    assert guest.run("printf", "<%s>", "", "$a 'b'", 3).stdout == "<><$a 'b'><3>"


@no_module
def test_unprivileged_user_reads_the_checkout_and_writes_only_in_the_guest(guest, tmp_path):
    guest.run("cp", SOURCE / "VERSION", ".", user=1000)
    assert guest.run("stat", "-c", "%u", "VERSION").stdout == "1000\n"
    guest.run("install", "-D", "VERSION", tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


@no_module
def test_stderr_is_a_terminal_on_request(guest):
    script = "test -t 2 && echo terminal >&2 || echo pipe >&2"
    assert guest.run("sh", "-c", script, tty=True).stderr == "terminal\n"
    assert guest.run("sh", "-c", script).stderr == "pipe\n"


@no_module
def test_signal_to_a_group_reaches_children(guest):
    shell = guest.spawn("sh", "-c", "sleep 1000 & echo ready; wait")
    assert shell.readline() == "ready\n"
    shell.kill(signal.SIGTERM, group=True)
    assert shell.wait().returncode == -signal.SIGTERM


@no_module
def test_command_that_fails_or_overruns_raises(guest):
    with pytest.raises(CommandFailed, match="cannot run no-such-program"):
        guest.run("no-such-program")
    with pytest.raises(CommandFailed, match="did not finish"):
        guest.run("sleep", "1000", timeout=0.1)

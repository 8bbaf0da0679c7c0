# SPDX-License-Identifier: MIT
"""perfgate ends as its profiler does, and however the two end, the module can be unloaded."""

from signal import SIGCONT, SIGINT, SIGKILL, SIGSEGV, SIGSTOP, SIGTERM, SIGUSR2

import pytest

from tests.marks import MARK, counts, samples, steps

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

STAT = ("stat", "-x,", "-e", MARK)
RECORD = ("record", "--no-bpf-event", "-o", "perf.data", "-c", "1", "-e", MARK)
PAUSED_IN_REGION = steps("m500 on m1000 say wait m10 off")
CTRL_C = "\x03"


def kill(guest, pid, sig):
    guest.run("sh", "-c", 'kill -"$0" "$1"', int(sig), pid)


@pytest.mark.needs_module
def test_the_exit_status_and_fatal_signal_are_the_profilers(guest):
    def status(*argv):
        return guest.run(*argv, check=False).returncode

    assert status("perfgate", *STAT, "sh", "-c", "exit 42") == 42
    assert status("env", "--ignore-signal=CHLD", "perfgate", "run", "sh", "-c", "exit 42") == 42
    for sig in (SIGTERM, SIGKILL):
        assert status("perfgate", "run", "sh", "-c", f"kill -{sig:d} $$") == -sig
    crash = ("sh", "-c", "kill -SEGV $$")
    assert status("perfgate", *RECORD, *crash) == status("perf", *RECORD, *crash) == -SIGSEGV


@pytest.mark.needs_module
def test_the_profiler_inherits_streams_and_signal_settings_and_no_descriptor(guest):
    assert guest.run("perfgate", "run", "cat", input=b"a\0\xff").stdout_bytes == b"a\0\xff"
    settings = ("env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1")
    for probe in (("grep", "^Sig[BI]", "/proc/self/status"), ("ls", "/proc/self/fd")):
        gated = guest.run(*settings, "perfgate", "run", "--gate-report=report", *probe)
        assert gated.stdout == guest.run(*settings, *probe).stdout


@pytest.mark.needs_module
def test_signals_sent_to_perfgate_alone_reach_the_profiler(guest):
    process = guest.spawn("perfgate", "run", "print_signals")
    process.readline()
    for sig in (SIGINT, SIGUSR2, SIGTERM):
        process.kill(sig)
        assert f"SIG{process.readline()}" == f"{sig.name}\n"
    assert process.wait().returncode == 0


@pytest.mark.needs_module
def test_ctrl_c_reaches_the_profiler_once_and_a_hang_up_reaches_it_too(guest):
    terminal = guest.spawn("on_terminal", "perfgate", "run", "print_signals")
    perfgate = int(terminal.readline())
    terminal.readline()
    # While perfgate is stopped, a second SIGINT cannot merge with the terminal's.
    kill(guest, perfgate, SIGSTOP)
    terminal.write(CTRL_C)
    assert terminal.readline() == "INT\n"
    kill(guest, perfgate, SIGCONT)
    kill(guest, perfgate, SIGUSR2)
    assert terminal.readline() == "USR2\n"
    terminal.close_stdin()
    assert terminal.wait().stdout == "HUP\n"


@pytest.mark.in_guest
def test_ctrl_c_keeps_the_region_so_far(guest):
    process = guest.spawn("perfgate", *RECORD, *PAUSED_IN_REGION, tty=True)
    process.readline()
    process.kill(SIGINT, group=True)
    result = process.wait()
    assert result.returncode == -SIGINT
    assert result.stderr.splitlines()[-1].startswith(
        "perfgate: 1 region; 1000 samples kept, 500 dropped")
    assert samples(guest)[MARK] == 1000
    guest.unload()


def test_after_kill_9_of_perf_the_program_runs_on_and_the_module_unloads(guest):
    process = guest.spawn("perfgate", *STAT, *PAUSED_IN_REGION, "say")
    program = process.readline()
    kill(guest, int(guest.read(f"/proc/{process.pid}/task/{process.pid}/children")), SIGKILL)
    assert process.wait_exit() == -SIGKILL
    guest.unload()
    process.close_stdin()
    assert process.wait().stdout == program


@pytest.mark.needs_module
def test_after_kill_9_of_perfgate_perf_is_interrupted_and_its_result_is_still_gated(guest):
    process = guest.spawn("perfgate", *RECORD, *PAUSED_IN_REGION)
    process.readline()
    process.kill(SIGKILL)
    assert process.wait().returncode == -SIGKILL
    assert samples(guest)[MARK] == 1000

    process = guest.spawn("perfgate", *STAT, *PAUSED_IN_REGION, "m700")
    process.readline()
    process.kill(SIGKILL)
    process.wait_exit()
    process.close_stdin()
    assert counts(process.wait().stderr)[MARK] == 1010
    guest.unload()


@pytest.mark.needs_module
def test_a_profiler_in_a_background_job_also_ends_with_perfgate(guest):
    process = guest.spawn("env", "--ignore-signal=INT", "--block-signal=INT", "perfgate", "run",
                          *steps("say wait say"))
    process.readline()
    process.kill(SIGKILL)
    assert process.wait().stdout == ""

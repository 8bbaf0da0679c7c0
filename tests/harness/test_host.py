# SPDX-License-Identifier: MIT
"""The fixture `host` does what `guest` does, on this machine."""

import signal
from pathlib import Path

import pytest

from tests.vm.local import Local
from tests.vm.process import CommandFailed


def test_commands_run_without_privilege_in_an_empty_directory(host):
    assert host.run("id", "-u").stdout != "0\n"
    assert "CapEff:\t0000000000000000" in host.run("cat", "/proc/self/status").stdout
    assert host.run("sh", "-c", "pwd; ls -A").stdout == f"{host.cwd}\n"


def test_commands_can_change_the_tests_files_and_read_its_temporary_ones(host, tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "more").write_text("two")
    host.write("file", "one ")
    host.run("sh", "-c", 'cat "$0" >>file', tmp_path / "more")
    assert host.read("file") == "one two"


def test_input_and_output_of_any_size_pass_whole(host):
    data = bytes(range(256)) * 4096
    assert host.run("cat", input=data).stdout_bytes == data
    assert host.run("sh", "-c", "test -t 2 && echo yes >/dev/stderr", tty=True).stderr == "yes\n"


def test_a_spawned_command_answers_line_by_line_until_it_is_killed(host):
    cat = host.spawn("cat")
    cat.write("one\n")
    assert cat.readline() == "one\n"
    cat.kill(signal.SIGINT)
    assert cat.wait().returncode == -signal.SIGINT


def test_a_command_that_fails_or_hangs_fails_the_test(host):
    with pytest.raises(CommandFailed, match="status 1"):
        host.run("false")
    with pytest.raises(CommandFailed, match="did not finish"):
        host.run("sleep", "1000", timeout=0.05)


def test_a_daemon_does_not_outlive_its_test():
    with Local() as here:
        pid = int(here.spawn("setsid", "-f", "sh", "-c", "echo $$; read x").readline())
    try:
        assert ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        pass
    assert not here.cwd.exists()

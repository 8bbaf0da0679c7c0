# SPDX-License-Identifier: MIT
"""What perfgate record does with no flag."""

import re
import subprocess

import pytest

from tests import bridged
from tests.marks import MARK, QUICK, by_path, report, report_of, rows_in, steps
from tests.vm.host import BUILD, SOURCE

pytestmark = pytest.mark.one_kernel

AUTO = {"PERFGATE_BACKEND": None}
MARKS = (*QUICK, "-c", 1, "-e", MARK)
NAMED = steps("m5 push:a m20 pop push:a m1 pop")
CLOCK = (*QUICK, "-e", "cpu-clock:u")


def kept(guest, *argv, **options):
    """The backend of a run, and whether it labelled its samples and timed its calls."""
    found = report_of(guest, "record", *argv, **options)
    return found["backend"], found["labelled"], "by_region" in found


@pytest.mark.both_backends
@pytest.mark.lengthy
def test_two_commands_give_the_tree_percentiles_and_top_functions_and_nothing_else(guest):
    recorded = guest.run("perfgate", "record", "server", env=AUTO)
    shown = guest.run("perfgate", "report")
    assert recorded.stdout == "answered 500 requests\n"
    assert "perfgate:" not in recorded.stderr and shown.stderr == ""
    assert "p99" in shown.stdout and "count_matches" in shown.stdout
    assert re.search(r"request +500 .*\n(.*\n)* +rank +500 ", shown.stdout)
    assert {path: row["calls"] for path, row in rows_in(report(guest)).items()} == dict.fromkeys(
        ["request", "request>parse", "request>search", "request>search>rank", "request>render"],
        500)


def test_with_the_module_loaded_it_is_used_unless_only_names_are_timed(guest):
    def choice(*argv):
        return kept(guest, *argv, env=AUTO)

    assert choice(*MARKS, *NAMED) == ("userspace", True, True)
    assert by_path(guest) == {"a": 21}
    assert choice("--backend=module", *MARKS, *NAMED) == ("module", True, False)
    assert by_path(guest) == {"a": 21}
    assert choice("--durations", *MARKS, *NAMED) == ("userspace", True, True)
    assert choice("--waits", *MARKS, *NAMED) == ("module", True, True)
    assert choice("--overwrite", *MARKS, *NAMED) == ("module", True, False)
    guest.write("text", "a line\n")
    assert choice(*CLOCK, "phases", "text") == ("module", False, False)
    guest.run("install", "-m", "4755", BUILD / "tests/steps", "setuid")
    guest.run("chmod", "777", ".")
    guest.run("rm", "report", "perf.data", "perf.data.old")
    # The kernel takes the events off such a program, and perf may then end it.
    assert kept(guest, *CLOCK, "./setuid", "m1", env=AUTO, user=1000, check=False) == (
        "module", True, False)


@pytest.mark.userspace
@pytest.mark.parametrize("argv, labels, durations", [
    (["taskset", "-c", "0", "env", "A=b", "steps", "m1"], True, True),
    (["./script"], True, True),
    (["--by-region", "steps", "m1"], True, False),
    (["--no-inherit", "steps", "m1"], True, False),
    (["--switch-output", "steps", "m1"], True, False),
    (["--no-labels", "steps", "m1"], False, False),
    (["phases", "script"], False, False),
    (["ls", BUILD / "tests/steps"], False, False),
], ids=["wrapped", "python", "by-region", "no-inherit", "scattered", "no-labels", "prctls", "ls"])
def test_labels_and_durations_come_with_names_where_they_can(guest, argv, labels, durations):
    guest.write("script", "#!/usr/bin/env python3\n", mode=0o755)
    assert kept(guest, *CLOCK, *argv) == ("userspace", labels, durations)


@pytest.mark.parametrize("option", ["--overwrite", "--no-timestamp"])
def test_a_refusal_names_the_users_option_and_not_a_default(host, option):
    result = host.run("perfgate", "record", option, *CLOCK, *NAMED, check=False)
    assert result.returncode == 125 and f"{option} needs the module" in result.stderr


@pytest.mark.needs(*bridged.RUST)
def test_rust_program_is_seen_to_have_names(host):
    assert kept(host, *CLOCK, bridged.rust_program(), "overlap")[1:] == (True, True)


@pytest.mark.parametrize("example, has_names", [("server", True), ("event_loop", True),
                                                ("phases", False)])
def test_example_builds_with_plain_gcc_and_runs(tmp_path, example, has_names):
    def run(*argv):
        return subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=True)

    source = SOURCE / f"examples/{example}.c"
    assert run("gcc", "-Wall", "-I", BUILD / "include", source).stderr == ""
    run("./a.out", *([] if has_names else [SOURCE / "VERSION"]))
    listed = run(BUILD / "bin/perfgate", "list", "./a.out").stdout
    assert ("perfgate's markers" in listed) == has_names


@pytest.mark.userspace
def test_ordinary_user_gets_stacks_with_g_alone(guest):
    guest.run("perfgate", "record", "-g", *MARKS, *NAMED)
    assert by_path(guest) == {"a": 21}
    assert ";main;" in guest.run("perfgate", "report", "--format=folded").stdout

# SPDX-License-Identifier: MIT
"""--usdt makes regions of pairs of USDT probes, and perfgate list shows what a program has."""

import json
import shlex
import signal

import pytest

from tests import bridged, postgres
from tests.command.test_triggers import probes, refusal
from tests.marks import (MARK, QUICK, calls_and_marks, counted, labelled, report, report_of,
                         rows_in, tallied)
from tests.vm.host import BUILD, SetupError, call

pytestmark = [pytest.mark.one_kernel, pytest.mark.x86, pytest.mark.needs("systemtap-sdt-dev")]

NESTED = "m99 job( m1 task( m2 own( m4 job( m8 ) ) ) job( m16 ) child( m32 ) ) m99 task( m64 )"
NESTED_ROWS = {"job": (1, 49), "job>task": (1, 2), "job>task>own": (1, 4),
               "job>task>own>job": (1, 8), "task": (1, 64)}


def shop(steps=""):
    return [bridged.program("probes"), *steps.split()]


def rows(guest, steps, *gate, **options):
    return calls_and_marks(tallied(guest, *gate or ["--usdt=shop"], "-e", MARK, *shop(steps),
                                   **options))


@pytest.mark.kernels("usual", "5.10", "7.x-perf")
def test_pairs_nest_with_our_own_regions_and_recursion_folds(guest):
    assert rows(guest, NESTED) == NESTED_ROWS
    assert probes(guest) == []


def test_pairs_label_samples_and_gate_plain_runs(guest):
    assert labelled(guest, *shop(NESTED), gate=["--usdt=shop"]) == {
        path: marks for path, (_, marks) in NESTED_ROWS.items()}
    assert labelled(guest, *shop(NESTED), gate=["--usdt=shop", "--region=task"]) == {
        path: marks for path, (_, marks) in NESTED_ROWS.items() if "task" in path}
    assert counted(guest, "env", *shop(NESTED), gate=["--usdt", f"{shop()[0]}:shop:job"]) == 63


def test_pair_and_function_hold_the_gate_together_in_every_scope(guest):
    steps = "m99 job( call( m1 ) m2 ) m99 call( job( m4 ) m8 ) m99 job( child( m16 ) m32 ) m99"
    for scope in ("thread", "process", "all"):
        gate = [f"--scope={scope}", "--usdt=shop", "--function=called"]
        assert counted(guest, *shop(steps), gate=gate) == 63


@pytest.mark.kernels("usual", "5.10", "7.x-perf")
def test_any_two_probes_pair_and_one_can_end_a_region_and_begin_the_next(guest):
    assert rows(guest, "m99 phases( m1 ) m99 phases( m2 )", "--usdt=first=one,two",
                "--usdt=shop:second=two,three") == {"first": (2, 3), "second": (2, 10)}


def test_pairs_and_functions_share_a_path(guest):
    assert rows(guest, "m99 job( m1 call( m2 task( m4 ) ) m8 ) m99 call( job( m16 ) m32 ) m99",
                "--usdt=shop", "--function=called") == {
        "job": (1, 9), "job>called": (1, 2), "job>called>task": (1, 4), "called": (1, 32),
        "called>job": (1, 16)}


def test_skipped_end_puts_nothing_later_under_its_region(guest):
    steps = ("catch( job( task( m1 jump ) ) ) m99 job( catch( task( m2 jump ) ) m4 ) m99 "
             "task( lost( m8 ) ) m99 lost( m16 ) job( m32 ) m99")
    found = tallied(guest, "--usdt=shop", "-e", MARK, *shop(steps), warned=["unended-pair"])
    assert calls_and_marks(found) == {"job": (4, 52), "job>task": (2, 3), "task": (1, 0),
                                      "task>job": (1, 8)}
    assert {path: row.get("unfinished", 0) for path, row in found.items()} == {
        "job": 2, "job>task": 2, "task": 0, "task>job": 1}


def test_longjmp_ends_the_pairs_of_a_32_bit_program(guest):
    found = tallied(guest, "--usdt=shop", "-e", "task-clock", bridged.program("probes32"),
                    warned=["unended-pair"])
    assert (found["job"]["calls"], found["job"]["unfinished"]) == (1, 1)


def test_function_that_returns_leaves_the_pairs_inside_it_unfinished(guest):
    steps = "call( lost( m1 ) m2 ) m99 call( job( m4 ) ) m99"
    found = tallied(guest, "--usdt=shop", "--function=called", "-e", MARK, *shop(steps),
                    warned=["unended-pair"])
    assert calls_and_marks(found) == {"called": (2, 0), "called>job": (2, 7)}
    assert {path: row.get("unfinished", 0) for path, row in found.items()} == {
        "called": 0, "called>job": 1}


def test_child_on_another_stack_is_not_held_open_by_its_parents_pair(guest):
    steps = "job( m1 clone( m99 task( m2 ) m99 ) m4 ) m99"
    assert counted(guest, *shop(steps), gate=["--scope=thread", "--usdt=shop"]) == 7


def test_pairs_deeper_than_a_path_count_for_its_last_level(guest):
    found = rows(guest, "job( task( " * 20 + "m1 " + ") " * 39 + "m2 ) m99", warned=["deep-path"])
    assert {path: marks for path, (_, marks) in found.items() if marks} == {
        ">".join(["job>task"] * 16): 1, "job": 2}


def test_attaching_raises_the_semaphores_and_leaving_lowers_them(guest):
    target = guest.spawn(*shop("job( wait m99 ) job( m1 task( m2 ) ) m99 wait wait"))
    assert target.readline().strip() == "0"
    counter = guest.spawn("perfgate", "stat", "--by-region", "--usdt=shop", "--gate-report=report",
                          "-e", MARK, "-p", target.pid, "sh", "-c", "echo; cat")
    counter.readline()
    target.write("\n")
    assert target.readline().strip() == "1"
    counter.close_stdin()
    counter.wait(check=True)
    target.write("\n")
    assert target.readline().strip() == "0"
    assert calls_and_marks(rows_in(json.loads(guest.read("report")))) == {
        "job": (1, 1), "job>task": (1, 2)}


def test_bad_usdt_names_its_cause(guest):
    for spec, cause in [("", "needs a value"), ("shop:", "cannot be 'shop:'"),
                        ("mall", "no USDT provider 'mall'"), ("mall:job", "provider 'mall'"),
                        ("shop:jab", "names no pair"), ("x=one", "needs two probes"),
                        ("x=one,four", "no USDT probe 'four'"), ("x=one,one", "both begin and end"),
                        ("/bin/true:shop", "perfgate list /bin/true")]:
        assert cause in refusal(guest, f"--usdt={spec}", *shop())
    assert "--by-region" in refusal(guest, "--usdt=shop", "--region=job", *shop())
    assert "sudo" in refusal(guest, "--usdt=shop", *shop(), user=1000)


def notes(guest, region, calls):
    return sorted(report(guest, f"--call={rank + 1}", f"--region={region}")["note"]
                  for rank in range(calls))


@pytest.mark.kernels("6.12", "5.10")
def test_argument_is_the_note_as_it_was_when_the_call_began(guest):
    guest.run("perfgate", "record", "--usdt=desk", "--usdt=desk:ask@arg0",
              "--usdt=look=look__start,look__done@arg0", *QUICK, "-e", "cpu-clock:u",
              bridged.program("noted"), "one", "<b>\x1b[2J", "x" * 5000)
    assert notes(guest, "ask", 3) == ["<b>\x1b[2J", "one", "x" * 127]
    assert notes(guest, "look", 1) == ["far"]


def test_argument_that_cannot_be_a_note_is_refused(guest):
    for spec, cause in [("desk:ask@arg3", "it has 3 arguments"), ("desk:ask@arg1", "no string"),
                        ("desk:ask@arg2", "neither in a register"), ("desk:ask@0", "NAME@arg0"),
                        ("desk@arg0", "for one pair")]:
        assert cause in refusal(guest, f"--usdt={spec}", bridged.program("noted"), tool="record")
    assert "leave out @arg" in refusal(guest, "--usdt=desk:ask@arg0", "true")


def test_postgresql_has_its_phases_inside_each_query_and_survives_those_that_fail(guest):
    server, client = postgres.start(guest)
    guest.write("script", "select 1;\nselect 2;\n")
    guest.write("clients", f"""
        {client("pgbench")} --no-vacuum --file=script --client=2 --transactions=5 --connect &&
        {client("psql")} -c 'select 1/(random() * 0)' -c 'selec' -c 'select 3'""")
    found = report_of(guest, "stat", "--by-region", "--usdt", "postgresql", "-e", "task-clock",
                      "-p", server.pid, "sh", "clients")
    assert found["warned"] == ["unended-pair"]
    assert {path: (row["calls"], row.get("unfinished", 0)) for path, row in rows_in(found).items()
            if row["path"][-1].startswith("query")} == {
        "query": (23, 2), "query>query__parse": (23, 1), "query>query__rewrite": (22, 0),
        "query>query__plan": (22, 0), "query>query__execute": (22, 1)}
    guest.run("perfgate", "record", "--usdt", "postgresql:query@arg0", *QUICK,
              "-e", "cpu-clock:u", "-p", server.pid, "sh", "-c",
              f"{client('psql')} -c '' -c 'select pg_sleep(1)'")
    assert report(guest, "--slowest")["worst"][0]["note"] == "select pg_sleep(1)"
    server.kill(signal.SIGQUIT)
    server.wait()


def listed(*argv):
    return call(BUILD / "bin/perfgate", "list", *argv)


@pytest.mark.parametrize("name, expected", [
    ("nvtx", "--markers=nvtx "), ("itt", "--markers=itt "), ("dnnl", "--markers=itt "),
    ("kokkos", "--markers=kokkos "), ("likwid", "--markers=likwid "),
    ("benchmarks-1.7", "--per-call --markers=benchmark ")])
def test_list_names_the_family_of_each_program(conda_tool, name, expected):
    text = listed(bridged.program(name, conda_tool))
    assert expected in text and text.count("--by-region --") == 1


def test_list_says_what_to_do_about_a_library_that_is_linked_in(tmp_path):
    call("g++", "-xc++", "-o", tmp_path / "program", "-", input="""
        namespace benchmark { struct State { void StartKeepRunning(); }; }
        void benchmark::State::StartKeepRunning() {}
        int main() {}""")
    assert "<perfgate/iterations.h>" in listed(tmp_path / "program")


def test_list_says_when_there_is_nothing_and_what_it_needs():
    assert "No markers or USDT pairs" in listed("true")
    for argv, cause in [((), "Usage"), (("-p",), "Usage"), (("/absent",), "/absent")]:
        with pytest.raises(SetupError, match=f"(?s)status 125.*{cause}"):
            listed(*argv)


def test_commands_that_list_prints_work_as_they_stand(guest):
    guest.run("cp", shop()[0], "the shop's")
    text = guest.run("perfgate", "list", "./the shop's").stdout
    commands = {line.split()[0]: line.partition("sudo ")[2] for line in text.splitlines()
                if "sudo " in line}
    assert list(commands) == ["shop:job", "shop:task", "all"]
    assert sorted(text.partition("OPEN,CLOSE:\n")[2].split()[:3]) == ["one", "three", "two"]
    result = guest.run("bash", "-c", f"{commands['shop:task']} {shlex.join(shop('task( )')[1:])}")
    assert " task " in result.stderr
    target = guest.spawn(*shop("wait"), user=1000)
    target.readline()
    assert f"--usdt shop:job -p {target.pid}\n" in guest.run("perfgate", "list", "-p", target.pid,
                                                             user=1000).stdout

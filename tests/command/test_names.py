# SPDX-License-Identifier: MIT
"""Named regions under record, stat and run, with each of the options that they combine with."""

import collections
import signal

import pytest

from tests.marks import (MARK, QUICK, by_path, counted, labelled, report, report_of, sampled,
                         samples, script, steps, with_module)
from tests.standin import NMI_MARKS

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

# Kernels differ in how they write raw data.
on_every_kernel = pytest.mark.kernels("matrix", "debug")

SCRIPT = ("m1 push:request m20 push:parse m300 pop "
          "push:reply thread:1 @1 m40 @0 pop pop m5")
JOB = steps(SCRIPT)
PATHS = {"request": 20, "request>parse": 300, "request>reply": 40}


@on_every_kernel
@pytest.mark.cpus(2)
def test_each_sample_has_its_path_in_a_file_that_perf_opens(guest):
    assert labelled(guest, *JOB) == PATHS
    [recorded] = samples(guest).values()
    # The launcher's own getppid is a mark to the tracepoint alone.
    assert recorded == 360
    assert f"Samples: {recorded}" in guest.run("perf", "report", "-f", "-i", "perf.data",
                                               "--stdio").stdout


@pytest.mark.main_job
def test_user_sees_each_function_of_the_example_in_its_own_region(guest):
    guest.run("perfgate", "record", "--by-region", *QUICK, "-e", "cpu-clock:u", "server",
              user=1000)
    places = collections.defaultdict(set)
    for row in report(guest, "--top=100", user=1000)["by_region"]:
        for function in row["functions"]["cpu-clock:u"]:
            places[function["name"].split(".")[0]].add(">".join(row["path"]))
    assert places["count_matches"] == {"request>search"}
    assert places["escape_html"] == {"request>render"}
    assert not places["load_documents"] | places["be_client"]


@pytest.mark.parametrize("options", [
    ["-g"], ["--call-graph=dwarf,512"], with_module(["-a"]), ["-z"],
    with_module(["--overwrite"]), ["--raw-samples"], ["-e", "page-faults,cpu-clock"]], ids=" ".join)
def test_labels_combine_with_perfs_options(guest, options):
    if options == ["-z"] and "zstd: [ on" not in guest.run("perf", "version",
                                                           "--build-options").stdout:
        pytest.skip("this perf cannot compress")
    assert labelled(guest, "-m", 256, *options, *JOB) == PATHS


@on_every_kernel
@pytest.mark.needs_module
def test_label_fits_a_sample_that_another_profiler_has_filled_with_stack(guest):
    """The kernel prepares one sample for all who share a software event."""
    options = ["-m", 4096, "-e", "page-faults:u", "-c", 1, "-R", "--call-graph=dwarf,65528"]
    other = ["perf", "record", "-o", "other.data", *options, *steps("push:forking fork:1 pop")]
    kept = report_of(guest, "record", "--by-region", *QUICK, *options, *other)["samples_kept"]
    assert kept and by_path(guest, event="page-faults:u") == {"forking": kept}


@pytest.mark.x86
@pytest.mark.in_guest
@pytest.mark.needs("gcc-i686-linux-gnu", "libc6-dev-i386-cross")
def test_static_32_bit_program_has_names(guest):
    event, job = ["raw_syscalls:sys_enter", "--filter", "id == 64"], ["steps32", *SCRIPT.split()]
    guest.run("perfgate", "record", "--by-region", *QUICK, "-e", *event, *job)
    assert by_path(guest, event=event[0]) == PATHS
    assert counted(guest, *job, gate=["--region=reply"], event=event) == 40


@pytest.mark.in_guest
def test_tracepoint_keeps_its_own_fields(guest):
    guest.run("perfgate", "record", "--by-region", *QUICK, "-e", "syscalls:sys_enter_read",
              *steps("push:waiting wait pop"))
    assert [line.split(", ")[::2] for line in script(guest, "trace")][-1][1] == "count: 0x00000001"
    assert by_path(guest, event="syscalls:sys_enter_read") == {"waiting": 1}


@pytest.mark.needs_module
def test_each_file_of_switch_output_has_its_labels(guest):
    perf = guest.spawn("perfgate", "record", "--by-region", *QUICK, "--switch-output", "-c", 1,
                       "-e", MARK, *steps("push:a m1 push:b m20 say wait m300 pop pop"))
    perf.readline()
    perf.kill(signal.SIGUSR2)
    guest.run("sh", "-c", "until ls perf.data.*; do sleep 0.1; done")
    perf.close_stdin()
    perf.wait(check=True)
    files = guest.run("sh", "-c", "ls perf.data.*").stdout.split()
    assert [by_path(guest, "-i", file) for file in files] == [{"a": 1, "a>b": 20}, {"a>b": 300}]


@pytest.mark.needs_module
def test_labels_survive_a_pipe(guest):
    guest.run("sh", "-c", 'perfgate record --by-region --no-bpf-event -o - "$@" >perf.data', "sh",
              "-c", 1, "-e", MARK, *JOB)
    assert by_path(guest) == PATHS


@pytest.mark.needs_module
@pytest.mark.parametrize("gate, event, paths", [
    ("--context=process", MARK, PATHS), ("--context=hardirq", MARK, {}),
    ("--split-contexts", f"{MARK.split(':')[1]}.process", PATHS), ("--extrapolate", MARK, PATHS)])
def test_labels_combine_with_the_options_for_samples(guest, gate, event, paths):
    guest.run("perfgate", "record", "--by-region", gate, *QUICK, "-c", 1, "-e", MARK, *JOB)
    events = report(guest)["events"]
    assert [by_path(guest, event=name) for name in events] == [paths] * bool(paths)
    assert all(name.endswith(event) for name in events)


@pytest.mark.needs_module
@pytest.mark.x86
@pytest.mark.parametrize("ibs", [0, 1], ids=["intel", "amd"])
@pytest.mark.cpus(2)
def test_precise_samples_are_labelled_one_by_one(guest, standin, ibs):
    standin.core(ibs=ibs)
    guest.run("perfgate", "record", "--by-region", *QUICK, "-e", NMI_MARKS + "pp", *JOB)
    assert by_path(guest, event="nmi_marks") == PATHS and standin.bypassed() == 0


@pytest.mark.needs_module
@pytest.mark.parametrize("command, words", [
    ("record --by-region --timings -a true", "--region NAME"),
    ("record --by-region -e {cpu-clock,faults}:S true", "--region NAME"),
    ("stat " + "--region=a " * 33 + "true", "more than 32"),
], ids=["timings", "group reads", "too many"])
def test_what_cannot_be_labelled_is_refused_with_the_reason(guest, command, words):
    result = guest.run("perfgate", *command.split(), check=False)
    assert result.returncode == 125 and words in result.stderr


@pytest.mark.needs_module
def test_each_function_is_a_region_among_the_names(guest):
    gate = ["--function=outer_function", "--function=inner_function"]
    assert labelled(guest, "names", "functions", gate=gate) == {
        "outer_function": 300, "around": 500,
        **{f"{path}>inner_function{rest}": count
           for path in ("outer_function", "outer_function>between", "around")
           for rest, count in [("", 1), (">in function", 20)]}}


@pytest.mark.needs_module
@pytest.mark.parametrize("scope", ["team", "all"])
def test_function_can_be_the_selected_region(guest, scope):
    gate = [f"--scope={scope}", "--function=inner_function", "--region=inner_function"]
    assert sum(labelled(guest, "names", "functions", gate=gate).values()) == 63


def test_what_calls_open_outside_any_name_is_one_row(guest):
    assert labelled(guest, *steps("m1 on m20 push:a m300 pop off push:a m4 pop")) == {
        "(unnamed)": 20, "a": 300}


@on_every_kernel
@pytest.mark.parametrize("measure", [counted, sampled])
def test_region_measures_only_while_a_name_is_in_the_path(guest, measure):
    assert measure(guest, *JOB, gate=["--region=parse", "--region", "reply"]) == 340


@pytest.mark.parametrize("measure", [counted, sampled])
@pytest.mark.parametrize("gate, where, total", [
    ([], [], 360), with_module(["--region=parse"], ["-a"], 300), (["--gate-by=calls"], [], 0),
    with_module(["--scope=thread"], [], 320)], ids=["names", "system", "calls alone", "thread"])
def test_names_open_the_gate(guest, measure, gate, where, total):
    assert measure(guest, *where, *JOB, gate=gate) == total


@pytest.mark.needs_module
def test_region_works_for_another_profiler(guest):
    guest.run("perfgate", "run", "--region=parse", "perf", "record", *QUICK, "-c", 1, "-e", MARK,
              *JOB)
    assert samples(guest) == {MARK: 300}


@pytest.mark.needs_module
@pytest.mark.parametrize("tool, gate", [("record", "--by-region"), ("stat", "--region=serving")])
def test_server_that_is_in_a_region_already_is_measured_there(guest, tool, gate):
    server = guest.spawn(*steps("push:serving thread:1 say wait m1 @1 m20 @0 pop m300"))
    server.readline()
    release = ("sh", "-c", 'echo >"$1"; while [ -e "$1" ]; do sleep 0.1; done', "sh",
               f"/proc/{server.pid}/fd/0")
    # perf record ends the command when the server exits, and then dies of the same signal.
    if tool == "record":
        assert labelled(guest, "-p", server.pid, *release, check=False) == {"serving": 21}
    else:
        assert counted(guest, "-p", server.pid, *release, gate=[gate]) == 21


def test_closing_line_tells_a_run_that_met_names_of_the_flag(guest):
    def line(*argv):
        return guest.run("perfgate", "record", *argv, tty=True).stderr.splitlines()[-1]

    options = (*QUICK, "-c", 1, "-e", MARK)
    assert "record --by-region" in line(*options, "sh", "-c", " ".join(JOB))
    assert "perfgate report" in line(*options, *JOB)
    assert "--by-region" not in line(*options, "sh", "-c", "steps on m1 off")


@pytest.mark.parametrize("command, warning, paths", [
    (steps("pop push:a m5 pop"), "stray-pop", {"a": 5}),
    (steps(f"push:{'x' * 128} m5 pop push:{'y' * 127} m6 pop"), "long-name",
     {"x" * 127: 5, "y" * 127: 6}),
    (["names", "deep"], "deep-path", {
        "after": 2, **{">".join((["odd", "even"] * 16)[:depth]): 1 if depth < 32 else 169
                       for depth in range(1, 33)}}),
    with_module(["names", "unreadable"], "unreadable-name",
                {"outer>(unreadable)": 1, "outer>(unreadable)>inner": 20, "outer": 300}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_each_limit_gets_its_warning_and_disturbs_no_other_row(guest, command, warning, paths):
    assert labelled(guest, *command, warned=[warning]) == paths
    assert [item["id"] for item in report(guest)["warnings"]] == [warning]


def test_misspelt_region_is_named(guest):
    found = report_of(guest, "stat", "--region=parse", "--region=prase\x1b[2J", "-e", MARK, *JOB)
    assert found["warned"] == ["unknown-region"]
    assert "'prase\\x1b[2J'" in found["warnings"][0]["message"]


def test_names_before_a_programs_first_call_are_reported(guest):
    job = ("-e", MARK, *steps("push:library m1 pop on m20 off"))
    assert report_of(guest, "stat", *job)["warned"] == ["names-and-calls"]
    assert report_of(guest, "stat", "--region=library", *job)["warned"] == ["names-and-calls"]
    assert report_of(guest, "stat", "--gate-by=calls", *job)["warned"] == []


def test_region_that_calls_keep_closed_is_reported(guest):
    job = ("-e", MARK, *steps("on m1 off push:late m20 pop"))
    found = report_of(guest, "stat", "--region=late", *job)
    assert found["warned"] == ["never-opened"] and "--gate-by=names" in str(found["warnings"])
    assert counted(guest, *job[2:], gate=["--region=late", "--gate-by=names"]) == 20


@pytest.mark.needs_module
def test_profiler_that_asks_for_no_raw_data_is_told(guest):
    found = report_of(guest, "run", "--by-region", "perf", "record", *QUICK, "-e", "cpu-clock",
                      *JOB)
    assert found["warned"] == ["unlabelled"]

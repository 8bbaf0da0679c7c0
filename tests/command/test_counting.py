# SPDX-License-Identifier: MIT
"""perfgate stat --by-region: calls, durations and counters for each path, in each of its forms."""

import json
import os
import re
import signal

import pytest

from tests import raw
from tests.marks import MARK, calls_and_marks, counts, report_of, rows_in, steps, tallied
from tests.strict_model import OTHERS

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

JOB = steps("m1 loop:2 push:request m10 push:parse m150 pop pop end "
            "push:request push:reply thread:1 @1 m40 @0 pop pop m5")
ROWS = {"request": (3, 20), "request>parse": (2, 300), "request>reply": (1, 40)}
MANY_CALLS = int(os.environ.get("MANY_CALLS", "100000"))


def stat(guest, *argv, **options):
    return guest.run("perfgate", "stat", "--by-region", *argv, **options).stderr


def fields(text, name=MARK):
    """The fields of the lines of -x that have that figure."""
    return [line.split(",") for line in text.splitlines() if "region:" in line
            and name in line.split(",")]


def table(text):
    """Each line of the table, as its name and then its cells."""
    lines = text.partition("By region")[2].strip("\n").splitlines()[2:]
    return [re.findall(r"^ ( *\S+)", line) + re.split(r"  +|(?<=[!*]) ", line.strip())[1:]
            for line in lines if line[1] not in "!*("]


@pytest.mark.needs_module
@pytest.mark.main_job
def test_user_gets_a_table_of_the_example_whose_selves_add_up_to_perfs_total(guest):
    found = report_of(guest, "stat", "--by-region", "-x,", "-e", "task-clock,faults", "server",
                      user=1000)
    rows = rows_in(found)
    assert found["warned"] == []
    assert {row["calls"] for row in rows.values()} == {rows["request"]["calls"]} != {0}
    assert rows["request"]["time_ns"]["total"] == sum(row["time_ns"]["self"]
                                                      for row in rows.values())
    assert set(rows["request"]["counters"]) == set(counts(found["stderr"]))
    [(name, total)] = [item for item in counts(found["stderr"]).items() if "faults" in item[0]]
    assert sum(row["counters"][name]["self"] for row in rows.values()) == total


def test_table_follows_perfs_own_output_and_is_indented(guest):
    text = stat(guest, "-e", MARK, *JOB)
    heading, *rows = table(text)
    assert text.index("Performance counter stats") < text.index("By region")
    assert heading == ["region", "calls", "total", "self", "p50", "p99", "max", MARK]
    assert sorted((row[0], row[1], row[-1]) for row in rows) == [
        ("  parse", "2", "300"), ("  reply", "1", "40"), ("request", "3", "360")]


def test_per_call_divides_by_the_calls(guest):
    assert {line[0]: line[3:5] for line in fields(stat(guest, "--per-call", "-x,", "-e", MARK,
                                                       *JOB))} == {
        "region:request": ["120", "6.6667"], "region:request>parse": ["150", "150"],
        "region:request>reply": ["40", "40"]}


def test_json_lines_go_to_perfs_file_after_its_own(guest):
    assert stat(guest, "-j", "-o", "out", "-e", MARK, *JOB) == ""
    first, *rows = [line for line in guest.read("out").splitlines() if line.startswith("{")]
    assert "counter-value" in first
    assert calls_and_marks(rows_in({"by_region": map(json.loads, rows)})) == ROWS


def test_names_stay_text_in_the_table_and_in_fields(guest):
    job = ("-e", MARK, "steps", "push:a,b>c\n\x1b", "m1", "pop")
    assert table(stat(guest, *job))[1][0] == r"a,b>c\x0a\x1b"
    assert fields(stat(guest, "-x,", *job))[0][0] == r"region:a\x2cb\x3ec\x0a\x1b"


def test_repeats_give_the_mean_and_its_spread(guest):
    guest.write("job", 'echo >>runs; steps push:a "m$(($(wc -l <runs) * 100))" pop')
    found = report_of(guest, "stat", "--by-region", "-r", 3, "--post", "echo >>posts", "-e", MARK,
                      "sh", "job")
    [row] = found["by_region"]
    assert (found["runs"], row["calls"], row["counters"][MARK]["total"]) == (3, 1, 200)
    assert row["counters"][MARK]["spread_percent"] == pytest.approx(100 * 100 / 3 ** 0.5 / 200)
    assert table(found["stderr"])[1][-1] == "200 +-28.87%" and guest.read("posts") == "\n" * 3


def test_spread_per_call_is_not_that_of_the_calls(guest):
    guest.write("job", 'echo >>runs; steps "loop:$(wc -l <runs)" push:a m10 pop end')
    text = stat(guest, "--per-call", "-r", 3, "-x,", "-e", MARK, "sh", "job")
    assert [(line[3], line[6]) for name in (MARK, "calls") for line in fields(text, name)] == [
        ("10", "0"), ("2", "28.8675")]


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_each_thread_has_its_rows_and_a_follower_has_no_calls(guest):
    found = report_of(guest, "stat", "--by-region", "--per-thread", "-e", MARK, *JOB)
    threads = sorted({row["tid"] for row in found["by_region"]})
    assert [calls_and_marks(rows_in({"by_region": [row for row in found["by_region"]
                                                   if row["tid"] == tid]})) for tid in threads] == [
        {**ROWS, "request>reply": (1, 0)}, {"request": (0, 0), "request>reply": (0, 40)}]


@pytest.mark.needs_module
@pytest.mark.parametrize("output", [[], ["-o", "/dev/stderr"]], ids=["stderr", "file"])
def test_intervals_on_a_running_server_add_up_to_the_whole(guest, output):
    server = guest.spawn(*steps("say wait loop:4 push:a m10 burn:120 pop end say wait"))
    server.readline()
    guest.write("drive", 'echo >"/proc/$1/fd/0"; until [ -e done ]; do sleep 0.1; done')
    perf = guest.spawn("perfgate", "stat", "--by-region", "--gate-report=report", "-x,", "-I", 100,
                       *output, "-e", MARK, "-p", server.pid, "sh", "drive", server.pid)
    server.readline()
    guest.write("done", "")
    text = perf.wait(check=True).stderr
    intervals = fields(text)
    assert sum(int(line[4]) for line in intervals) == 40 and len(intervals) > 1
    assert sum(int(line[4]) for line in fields(text, "calls")) == 4
    perfs_own = re.findall(r"^ *([\d.]+),(?!region:)", text, re.M)
    assert {line[0] for line in intervals} <= set(perfs_own)
    assert calls_and_marks(rows_in(json.loads(guest.read("report")))) == {"a": (4, 40)}


@pytest.mark.icount
def test_percentiles_of_known_lengths_are_within_two_percent(guest, backend):
    events = {"module": ["-e", "cs"], "userspace": ["--null"]}[backend]
    row = tallied(guest, *events, "latency", "lengths", 200)["call"]
    assert (row["calls"], row["high_overhead"]) == (100, False)
    for name, length in {"min": 1, "p50": 50, "p90": 90, "p99": 99, "max": 100,
                         "total": 5050}.items():
        assert row["time_ns"][name] == pytest.approx(length * 200_000, rel=0.02), name
    assert sum(count for _, _, count in row["histogram"]) == 100


@pytest.mark.icount
def test_percentiles_of_calls_that_are_alike_are_in_order(guest):
    job = " ".join(f"loop:20 push:r{marks} m{marks} pop end" for marks in range(100, 110))
    rows = tallied(guest, "-e", MARK, *steps(job)).values()
    times = [[row["time_ns"][name] for name in ("min", "p50", "p90", "p99", "max")] for row in rows]
    assert len(times) == 10 and times == list(map(sorted, times))


def test_summary_is_no_interval(guest):
    text = stat(guest, "-I", 60_000, "--summary", "-e", MARK, *JOB)
    [ours] = re.findall(r"in the interval to ([\d.]+)", text)
    assert re.search(rf"^ *{ours} .*{MARK}", text, re.M)


def test_calls_that_change_threads_are_reported(guest):
    def run(job, warned):
        tallied(guest, "--scope=process", "-e", MARK, *steps(f"thread:1 {job}"), warned=warned)

    run("on @1 off @0", ["handed-regions"])
    run("on @1 off on @0 off", ["handed-regions"])
    assert "handed-regions" not in report_of(
        guest, "stat", "--by-region", "--scope=process", "-e", MARK,
        *steps("thread:1 on off @1 on off @0 on"))["warned"]


@pytest.mark.icount
def test_overhead_is_measured_and_marked_and_not_subtracted(guest, backend):
    event = "raw_syscalls:sys_enter"
    found = report_of(guest, "stat", "--by-region", "-e", event, "latency", "empty", 1000)
    [row] = found["by_region"]
    assert row["high_overhead"]
    # Without the module, a marker that comes after a preemption checks its descriptor.
    exact = pytest.approx(1000, abs={"module": 0, "userspace": 5}[backend])
    assert row["counters"][event] == {"total": exact, "self": exact, "overhead": exact}
    assert row["time_ns"]["overhead"] == pytest.approx(1000 * row["time_ns"]["p50"], rel=0.1)
    assert table(found["stderr"])[1][-1] == f"{row['counters'][event]['self']:,}!"
    assert "not subtracted" in found["stderr"]


@pytest.mark.needs_module
def test_many_calls_need_no_more_kernel_memory_than_few(guest):
    few, many = (report_of(guest, "stat", "--by-region", "--start=open", "-e", "cs", "latency",
                           "empty", calls, timeout=1200) for calls in (10_000, MANY_CALLS))
    assert rows_in(many)["empty"]["calls"] == MANY_CALLS
    assert 0 < many["tally_bytes"] == few["tally_bytes"]


@pytest.mark.needs_module
@pytest.mark.cpus(2)
def test_threads_that_come_and_go_hand_their_rows_on(guest):
    found = report_of(guest, "stat", "--by-region", "-e", MARK,
                      *steps("loop:300 thread:1 @1 push:a m1 pop exit @0 end"))
    assert calls_and_marks(rows_in(found)) == {"a": (300, 300)}
    # Each thread's own would take over 7 kB. Those of a few dozen wait for the kernel to free them.
    assert found["tally_bytes"] < 200 * 7000


def test_killed_program_keeps_its_rows_and_its_open_call_is_marked(guest):
    perf = guest.spawn("perfgate", "stat", "--by-region", "-e", MARK,
                       *steps("push:a m1 pop push:a m20 say wait"))
    guest.run("sh", "-c", f"kill -KILL {perf.readline().split()[0]}")
    text, _, warning = perf.wait().stderr.partition("perfgate: warning: ")
    assert [(row[1], row[-1]) for row in table(text)[1:]] == [("2*", "21")]
    assert "unfinished" in text and "a signal killed the program" in warning


@pytest.mark.needs_module
@pytest.mark.kernels("6.12")
def test_last_reading_that_is_missed_is_reported(guest):
    guest.run("insmod", guest.test_module("deafen"), "function=perf_event_exit_task")
    try:
        tallied(guest, "-e", MARK, *steps("push:a m1"), warned=["unpopped-region", "missed"])
    finally:
        guest.run("rmmod", "deafen")


def test_two_calls_make_a_call_of_the_unnamed_row(guest):
    rows = tallied(guest, "-e", MARK, *steps("m1 loop:3 on m10 push:a m100 pop off m1 end"))
    assert calls_and_marks(rows) == {"(unnamed)": (3, 30), "a": (3, 300)}
    time = rows["(unnamed)"]["time_ns"]
    assert time["total"] == time["self"] + rows["a"]["time_ns"]["total"]


@pytest.mark.needs_module
@pytest.mark.kernels("matrix", "debug")
@pytest.mark.parametrize("start", ["closed", "open"])
def test_each_function_is_a_row_among_the_names(guest, start):
    rows = calls_and_marks(tallied(guest, f"--start={start}", "--function=outer_function",
                                   "--function=inner_function", "-e", MARK, "names", "functions"))
    assert (rows.pop("(unnamed)", None) is None) == (start == "closed")
    assert rows == {
        "outer_function": (1, 300), "outer_function>between": (1, 0), "around": (1, 500),
        **{f"{path}>inner_function{rest}": (1, count)
           for path in ("outer_function", "outer_function>between", "around")
           for rest, count in [("", 1), (">in function", 20)]}}


@pytest.mark.needs_module
@pytest.mark.x86
@pytest.mark.needs("redis-tools")
def test_calls_of_redis_match_its_own_statistics(guest):
    """Debian's redis-server is a link to this program."""
    guest.run("ln", "-s", "/usr/bin/redis-check-rdb", "redis-server")
    server = guest.spawn("./redis-server", "--port", 0, "--unixsocket", "socket", "--save", "")
    client = ("redis-cli", "-s", "socket")
    assert raw.eventually(lambda: guest.run(*client, "ping", check=False).stdout == "PONG\n")
    rows = tallied(guest, "--function=getCommand", "--function=setCommand", "-e", "task-clock",
                   "-p", server.pid, "sh", "-c", "redis-benchmark -s socket -t get -n 1500 -c 4; "
                   "redis-benchmark -s socket -t set -n 700 -P 7")
    own = re.findall(r"cmdstat_([gs]et):calls=(\d+)",
                     guest.run(*client, "info", "commandstats").stdout)
    rows.pop(*OTHERS, None)  # Its allocator has a thread that wakes now and then.
    assert {path: row["calls"] for path, row in rows.items()} == {
        f"{name}Command": int(calls) for name, calls in own}
    assert len(own) == 2
    server.kill(signal.SIGKILL)


@pytest.mark.in_guest
def test_columns_have_perfs_names_even_for_events_that_are_alike(guest):
    event = "raw_syscalls:sys_enter"
    number = {"amd64": 110, "arm64": 173}[guest.kernel.arch]
    rows = tallied(guest, "-e", "duration_time,cycles,software/config=2,name=mine/",
                   "-e", event, "--filter", "id == 999", "-e", event, "--filter", f"id == {number}",
                   *steps("push:a m7 pop"), warned=["ungated-time"])
    totals = {name: figure["total"] for name, figure in rows["a"]["counters"].items()}
    assert [name for name in totals if name != "cycles"] == ["mine", event, f"{event}#2"]
    assert (totals[event], totals[f"{event}#2"]) == (0, 7)


@pytest.mark.needs_module
@pytest.mark.x86
@pytest.mark.kernels("6.12", "7.x-perf")
@pytest.mark.parametrize("hybrid", [0, 1], ids=["plain", "hybrid"])
def test_ratios_are_shown_where_their_events_are_present(guest, standin, hybrid):
    standin.core(cycles_per_mark=3, hybrid=hybrid)
    row = tallied(guest, "-e", "cycles,instructions", "taskset", 1, *JOB)["request"]
    assert row["counters"]["cycles"]["total"] == 3 * 360
    assert row["ratios"] == {"insn-per-cycle": 1}


@pytest.mark.needs_module
@pytest.mark.x86
@pytest.mark.kernels("usual", "5.10", "7.x-perf")
def test_multiplexed_counters_are_scaled_for_each_row_and_marked(guest, standin):
    """The stand-in's cycles are nanoseconds, and it has four counters."""
    standin.core()
    found = report_of(guest, "stat", "--by-region", "-e", "task-clock" + ",cycles" * 6,
                      *steps("push:a burn:200 push:b burn:400 pop pop"))
    for row in found["by_region"]:
        clock, *cycles = row["counters"].values()
        assert len(cycles) == 6 and "running_percent" not in clock
        for figure in cycles:
            assert figure["running_percent"] < 100
            assert figure["self"] == pytest.approx(clock["self"], rel=0.1)
    assert re.fullmatch(r"[\d,]+ \(\d+\.\d\d%\)", table(found["stderr"])[1][-1])


@pytest.mark.lengthy
def test_paths_past_the_limit_share_a_row_and_leave_the_outer_total_whole(guest):
    rows = tallied(guest, "-o", "/dev/null", "-e", MARK, "latency", "paths", 8200,
                   warned=["many-paths"])
    assert calls_and_marks(rows).pop("(other)") == (9, 9) and len(rows) == 8193
    assert rows["outer"]["counters"][MARK]["total"] == 8200


@pytest.mark.needs_module
def test_tallies_that_find_no_memory_are_reported_and_lose_no_count(guest):
    guest.load(max_tally_bytes=200_000)
    rows = tallied(guest, "-e", MARK, "latency", "paths", 100, warned=["untallied"])
    assert rows["outer"]["counters"][MARK]["total"] == 100 > len(rows)


@pytest.mark.needs_module
def test_counters_past_the_limit_are_reported(guest):
    rows = tallied(guest, "-e", ",".join(["faults"] * 65), *steps("push:a pop"),
                   warned=["untallied-events"])
    assert len(rows["a"]["counters"]) == 64


@pytest.mark.needs_module
def test_run_whose_trial_fails_says_what_is_unknown(guest):
    guest.write("perf", '#!/bin/sh\n[ "$2" != -vv ] && exec /usr/bin/perf "$@"\n', mode=0o755)
    rows = tallied(guest, "-e", "faults", *steps("push:a pop"), env={"PERF": "./perf"},
                   warned=["unnamed-counter", "overhead-unknown"])
    assert list(rows["a"]["counters"]) == ["1:0x2"]


@pytest.mark.needs_module
def test_what_cannot_be_counted_by_region_is_refused_with_the_fix(guest):
    for command, words in [
            ("stat --by-region -a true", "--region NAME"), ("stat --per-call true", "--by-region"),
            ("stat --by-region record true", "--gate-report"), ("stat --waits true", "record"),
            ("stat --by-region -n true", "-e task-clock"),
            ("stat --by-region -r 2 -I 100 true", "Leave out"),
            ("stat --by-region --function=main --region=main true", "its own row"),
            ("stat --by-region --function=main --gate-by=names true", "Add triggers"),
            ("record --per-call true", "perfgate stat"), ("run --durations true", "record"),
            ("record --durations -a true", "-p PID"), ("record --waits -o - true", "a file"),
            ("record --durations --overwrite true", "--overwrite")]:
        result = guest.run("perfgate", *command.split(), check=False)
        assert result.returncode == 125 and words in result.stderr, command

# SPDX-License-Identifier: MIT
"""What perfgate report says unasked, and its forms for threads, slow calls and terminals."""

import json
import re

import pytest

from tests.command.test_function_names import FAULTS, build, record, run
from tests.marks import labelled, steps
from tests.vm.host import BUILD

FAILS = 'int main(void) { PERFGATE_REGION("request"); TOUCH(100); return 3; }'
# One call in a hundred also runs rehash(), for 20 ms of CPU time.
TAIL = """
#include <time.h>
void rehash(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        for (volatile int i = 0; i < 100000; i++);
}
void lookup(void) { for (volatile int i = 0; i < 5000; i++); }
int main(void) {
    for (int i = 0; i < 500; i++) {
        PERFGATE_REGION("request");
        lookup();
        if (i % 100 == 50) { PERFGATE_REGION("grow"); rehash(); }
    }
}
"""
TEAM = """
#include <pthread.h>
#include <sys/prctl.h>
void *help(void *unused) { prctl(PR_SET_NAME, "helper"); TOUCH(300); return unused; }
int main(void) {
    PERFGATE_REGION("solve");
    pthread_t thread;
    pthread_create(&thread, 0, help, 0);
    TOUCH(100);
    pthread_join(thread, 0);
}
"""
DEEP = """
__attribute__((noinline)) int work(int depth) {
    volatile char frame[200];
    frame[0] = 1;
    if (depth) return work(depth - 1) + frame[0];
    TOUCH(40);
    return 0;
}
int main(void) { PERFGATE_REGION("request"); return work(3) - 3; }
"""


def report(host, *argv):
    return run(host, "perfgate", "report", *argv).stdout


@pytest.mark.both_backends
def test_report_begins_with_the_run_and_its_share_outside_regions(guest):
    labelled(guest, *steps("m900"), "push:two words", "m100", "pop")
    found = json.loads(guest.run("perfgate", "report", "--format=json").stdout)
    assert found["outside_share"] == 0.9
    lines = guest.run("perfgate", "report", "perf.data").stdout.splitlines()
    assert lines[0].startswith("perfgate record ") and "'push:two words' m100" in lines[0]
    assert lines[2].startswith("90.0% of the samples were outside regions (900 of 1000).")


def test_report_says_how_a_run_went_wrong(host):
    build(host, "app", FAILS)
    record(host, "./app", check=False)
    assert report(host).splitlines()[1].endswith(" It exited with status 3.")


def test_long_tail_gets_its_first_cause_unasked_and_slowest_needs_no_region(host):
    build(host, "app", TAIL)
    run(host, "perfgate", "record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "a.data", "./app")
    [(line, hint)] = re.findall(r"(.*long tail.*)\n.*: (.*)", report(host, "a.data"))
    assert hint == "perfgate report --slowest --region request -i a.data"
    # On a busy machine, those calls wait for a CPU for longer than they run.
    assert re.match(r"request has a long tail: \d calls took .* First cause: \+\S+ ms "
                    r"(in rehash \(app\)|preempted)", line)
    assert "long tail" not in report(host, "a.data", "--region=grow")
    named = report(host, "--slowest", "1%", "--region=request", "-i", "a.data")
    assert report(host, "--slowest", "a.data") == named and "rehash" in named


def test_per_thread_has_the_threads_that_follow_too(host):
    build(host, "app", TEAM, "-pthread")
    record(host, "--scope=team", "./app")
    threads = json.loads(report(host, "--per-thread", "--format=json"))["by_thread"]
    assert [(thread["comm"], row["path"], row["functions"][FAULTS][0]["name"],
             round(row["functions"][FAULTS][0]["samples"], -1))
            for thread in threads for row in thread["by_region"]] == [
        ("helper", ["solve"], "help", 300), ("app", ["solve"], "main", 100)]
    assert re.search(rf"Thread {threads[0]['tid']} \(helper\).* 30\d  help \(app\).*Thread",
                     report(host, "--per-thread"), re.S)


@pytest.mark.parametrize("flag, graph, fix", [
    ("-fomit-frame-pointer", "fp", "-fno-omit-frame-pointer"),
    ("-fno-omit-frame-pointer", "fp", None),
    ("-fomit-frame-pointer", "dwarf,512", "dwarf,65528"),
    ("-fomit-frame-pointer", "dwarf,2048", None)])
def test_broken_stacks_get_one_line_with_the_fix(host, flag, graph, fix):
    build(host, "app", DEEP, "-O1", flag)
    record(host, "--user-callchains", f"--call-graph={graph}", "./app")
    said = run(host, "perfgate", "report", "--format=folded", "--no-inline").stderr.splitlines()
    assert [fix in line for line in said] == [True] if fix else said == []


def on_terminal(host, prefix):
    return host.run("script", "-qec", f"TERM=xterm {prefix} {BUILD}/bin/perfgate report",
                    "/dev/null").stdout


@pytest.mark.lengthy
def test_terminal_gets_colour_and_after_a_second_progress(host):
    build(host, "app", FAILS)
    record(host, "./app", check=False)
    host.write("slow", '#!/bin/sh\nsleep 1.1\nexec perf "$@"\n', mode=0o755)
    assert "\033[36mrequest\033[0m" in on_terminal(host, "NO_COLOR=")
    text = on_terminal(host, "NO_COLOR=1 PERF=./slow")
    assert "reading samples: 1%" in text and not re.search(r"\033\[\d+m", text)
    piped = host.run("perfgate", "report", env={"PERF": "./slow"})
    assert "\033" not in piped.stdout + piped.stderr

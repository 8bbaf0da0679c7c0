# SPDX-License-Identifier: MIT
"""perfgate report --slowest names no wrong cause, and --region chooses a whole path."""

import pytest

from tests.marks import QUICK, report
from tests.vm.host import BUILD

FAULTS = "page-faults:u"


def record(machine, event, period, *command):
    machine.run("perfgate", "record", "--durations", *QUICK, "-e", event, "-c", period, *command)


def slow_calls(machine, choice="--slowest=1%", region="request"):
    """Every answer must keep each cause within its call."""
    found = report(machine, f"--region={region}", choice, "--top=1000")
    for pace in ("slow", "typical"):
        times = [cause[f"{pace}_ns"] for cause in found["causes"]]
        assert max(times, default=0) <= found[pace]["mean_ns"]
        assert sum(times) <= found[pace]["mean_ns"] + len(times)
    return found


def certain(found):
    return [cause.get("name", cause["kind"]) for cause in found["causes"]
            if cause["certain"] and cause["difference_ns"] > found["slow"]["mean_ns"] / 20]


@pytest.mark.icount
@pytest.mark.one_kernel
@pytest.mark.parametrize("scene, event", [("short", "cpu-clock"), ("mixed", "cpu-clock:u"),
                                          ("short", "cycles")])
def test_call_that_its_sample_made_slow_is_no_slow_call(guest, standin, scene, event):
    if event == "cycles" and guest.kernel.arch == "amd64":
        standin.core()
    record(guest, event, 250_000, "slow_calls", scene)
    median = report(guest)["by_region"][0]["time_ns"]["p50"]
    for choice in ("--slowest=40%", f"--slower-than={median * 1.03}ns"):
        assert certain(slow_calls(guest, choice)) == ["rehash"]
    assert "\nThe threshold was raised from " in guest.run(
        "perfgate", "report", "--region=request", choice).stdout
    found = slow_calls(guest)
    assert (found["slow"]["calls"], found["threshold_ns"]) == (40, found["asked_threshold_ns"])


@pytest.mark.icount
@pytest.mark.one_kernel
@pytest.mark.parametrize("scene, kind", [("lock", "blocked"), ("neighbour", "preempted")])
def test_kind_of_wait_is_named_although_no_wait_was_recorded(guest, scene, kind):
    record(guest, "cpu-clock", 100_000, "latency", scene, 300)
    found = slow_calls(guest)
    assert certain(found) == [kind]
    assert found["causes"][0]["slow_ns"] == pytest.approx(5e6, rel=0.05)


@pytest.mark.icount
@pytest.mark.one_kernel
def test_waits_that_the_sums_cannot_tell_apart_are_not_guessed(guest):
    record(guest, "cpu-clock", 100_000, "slow_calls", "both-waits")
    [cause, *_] = slow_calls(guest)["causes"]
    assert (cause["kind"], cause["may_be"]) == ("unexplained", ["blocked", "preempted"])


def napping(host, slow_part, *options):
    """Each of 200 requests sleeps for a millisecond, and two do more."""
    host.write("a.c", f"""#include <fcntl.h>\n#include <unistd.h>\n#include <perfgate/region.h>
        static char page[1 << 20];
        int main(void) {{
            int zeros = open("/dev/zero", O_RDONLY);
            for (int i = 0; i < 200; i++) {{
                PERFGATE_REGION("request");
                usleep(1000);
                if (i % 100 == 50) {slow_part};
            }}
        }}""")
    host.run("cc", "-I", BUILD / "include", "a.c")
    record(host, "cpu-clock:u", 100_000, *options, "./a.out")
    return slow_calls(host)


def test_wait_that_may_be_in_the_slow_calls_too_is_not_shown_as_absent_there(host):
    found = napping(host, "for (int j = 0; j < 500; j++) read(zeros, page, sizeof(page))")
    assert [cause for cause in found["causes"]
            if cause["kind"] == "blocked" and cause["difference_ns"] < 0] == []


def test_longer_block_may_be_a_late_wakeup_without_the_module(host):
    [cause, *_] = napping(host, "usleep(300000)", "--waits")["causes"]
    assert (cause["kind"], cause["may_be"]) == ("blocked", ["blocked", "preempted"])
    assert ", or woken and waiting for a CPU" in host.run("perfgate", "report", "--slowest").stdout


def test_call_that_has_all_the_page_faults_is_not_given_the_time_of_the_others(host):
    record(host, FAULTS, 1, "slow_calls", "faults")
    found = slow_calls(host, "--slowest=10%")
    assert "table_scan" in [cause.get("name") for cause in found["causes"]]


@pytest.mark.parametrize("choice, calls, faults, function", [
    ("get > db", 100, 100, "cache_miss"), ("export>db", 20, 19 * 300, "table_scan"),
    ("> db", 10, 7, "vacuum")])
def test_whole_path_has_only_its_own_calls_and_samples(host, choice, calls, faults, function):
    record(host, FAULTS, 1, "slow_calls", "paths")
    path = choice.replace(" ", "").lstrip(">")
    [row] = [row for row in report(host, f"--region={choice}")["by_region"]
             if row["path"][-1] == "db"]
    top = row["functions"][FAULTS][0]
    assert (">".join(row["path"]), top["name"], top["samples"]) == (path, function, faults)
    found = slow_calls(host, region=choice)
    assert found["slow"]["calls"] + found["typical"]["calls"] == calls
    assert {"cache_miss", "table_scan", "vacuum"} & {
        cause.get("name") for cause in found["causes"]} == {function}


def test_name_in_several_paths_lists_them_and_a_wrong_path_is_refused(host):
    record(host, FAULTS, 1, "slow_calls", "paths")
    assert sorted(slow_calls(host, region="db")["paths"]) == ["> db", "export > db", "get > db"]
    assert "'get > db'" in host.run("perfgate", "report", "--region=db", "--slowest=1%").stdout
    for wrong in ("db > get", "get >", "get > d", ">"):
        for more in ([], ["--slowest=1%"]):
            result = host.run("perfgate", "report", f"--region={wrong}", *more, check=False)
            assert result.returncode == 125 and "its outermost region" in result.stderr


def test_path_can_have_names_with_its_own_separator_and_needs_no_durations(host):
    host.write("a.c", """
        #include <perfgate/region.h>
        static char pages[4][1 << 16] __attribute__((aligned(1 << 16)));
        static void in(const char *outer, volatile char *page)
        {
            perfgate_region_push(outer);
            perfgate_region_push("a > b");
            *page = 1;
            perfgate_region_pop();
            perfgate_region_pop();
        }
        int main(void) { in("map<set<int> >", pages[1]); in("list", pages[2]); }""")
    host.run("cc", "-I", BUILD / "include", "a.c")
    host.run("perfgate", "record", "--by-region", *QUICK, "-e", FAULTS, "-c", 1, "./a.out")
    for choice, outers in [("a > b", {"list", "map<set<int> >"}),
                           ("map<set<int> > > a > b", {"map<set<int> >"})]:
        rows = report(host, f"--region={choice}")["by_region"]
        assert {row["path"][0] for row in rows} == outers


def test_causes_have_the_names_that_the_report_gives_to_functions(host):
    host.write("a.cc", """
        #include <perfgate/region.h>
        static volatile char pages[8][1 << 16];
        void encode(int) { pages[1][0] = 1; }
        void encode(double) { pages[2][0] = 1; }
        void flush(long) { pages[3][0] = 1; }
        int main()
        {
            for (int i = 0; i < 9; i++) {
                PERFGATE_REGION("request");
                if (i == 5)
                    encode(1), encode(1.0), flush(1);
            }
        }""")
    host.run("c++", "-I", BUILD / "include", "a.cc")
    record(host, FAULTS, 1, "./a.out")
    assert {cause.get("name") for cause in slow_calls(host)["causes"]} >= {
        "encode(int)", "encode(double)", "flush"}

# SPDX-License-Identifier: MIT
"""An event that perf opens for each kind of core is one event in a report, unless one is chosen."""

import json

import pytest

from tests.marks import QUICK, by_path, report
from tests.standin import WEIGHT

pytestmark = [pytest.mark.kernels("6.1", "6.12", "7.x-perf"), pytest.mark.cpus(2)]


def record(guest, *argv, core=30, event="cycles"):
    """The E-core has the first samples, and the P-core the slow call."""
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", WEIGHT, "-e", event, *argv,
              "sh", "-c", "taskset 2 steps loop:5 push:a m1 pop end;"
              f"taskset 1 steps loop:4 push:a m1 pop end push:a burn:300 m{core} pop")


def output(guest, *argv):
    return guest.run("perfgate", *argv).stdout


def test_every_format_has_the_samples_of_both_kinds_of_core(guest, standin):
    standin.core(hybrid=1, cycles_per_mark=WEIGHT)
    record(guest)
    assert list(report(guest)["events"]) == ["cycles"]
    assert by_path(guest, event="cycles") == {"a": 39}
    folded = output(guest, "report", "--format=folded").splitlines()
    assert sum(int(line.split()[-1]) for line in folded) == 39
    firefox = json.loads(output(guest, "report", "--format=firefox"))
    assert sorted(thread["samples"]["length"] for thread in firefox["threads"]) == [5, 34]
    for form in "html", "pprof":
        text = guest.run("sh", "-c", f"perfgate report --format={form} | gzip -cdf |"
                         "tr -cd '[:print:]'").stdout
        assert '"cpu_atom' not in text and "cycles/-samples" not in text, form
    slow = report(guest, "--region=a", "--slowest=10%")
    assert (slow["event"], slow["slow"]["samples"]) == ("cycles", 30)

    assert by_path(guest, "-e", "cpu_atom/cycles/", event="cpu_atom/cycles/") == {"a": 5}
    assert by_path(guest, "-e", "cpu_core/cycles/", event="cpu_core/cycles/") == {"a": 34}
    slow = report(guest, "--region=a", "--slowest=10%", "-e", "cpu_core/cycles/")
    assert (slow["event"], slow["slow"]["samples"]) == ("cpu_core/cycles/", 30)


def test_modifiers_stay_and_an_event_of_one_kind_of_core_keeps_its_name(guest, standin):
    standin.core(hybrid=1, cycles_per_mark=WEIGHT)
    record(guest, event="cycles:u,cpu_core/instructions/")
    assert {name: event["samples"] for name, event in report(guest)["events"].items()} == {
        "cycles:u": 39, "cpu_core/instructions/": 34}


def test_diff_finds_a_cause_on_either_kind_of_core(guest, standin):
    def compare(old, metric):
        [region] = json.loads(output(guest, "diff", "--format=json", "--metric", metric, old,
                                     "perf.data"))["regions"]
        return [round(10 * figures[age] / WEIGHT)
                for figures in (region["metrics"][metric], *region["causes"])
                for age in ("old", "new")]

    standin.core(hybrid=1, cycles_per_mark=WEIGHT)
    record(guest, "-o", "old.data")
    record(guest, core=90)
    assert compare("old.data", "cycles") == [39, 99, 39, 99]
    assert compare("old.data", "cpu_core/cycles/") == [34, 94, 34, 94]

    # As a release saved it that kept the two apart.
    saved, atom = (report(guest, "-i", "old.data", "--top=99", "-e", f"cpu_{kind}/cycles/")
                   for kind in ("core", "atom"))
    saved["events"] |= atom["events"]
    for key in "samples", "period", "functions":
        saved["by_region"][0][key] |= atom["by_region"][0][key]
    guest.write("old.json", json.dumps(saved))
    assert compare("old.json", "cycles") == [39, 99, 39, 99]

# SPDX-License-Identifier: MIT
"""perfgate diff. Most tests write their own runs, and compare them on the host."""

import itertools
import json
import random

import pytest

from tests.host_report import perfgate
from tests.marks import QUICK

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

GUARD = "--fail-above=5%"


def run(times, calls=10, counters=None, **more):
    """times has the nanoseconds of a call for each path, spelt a>b."""
    return {"format": 1, "version": "0.1.0", "command": ["perf"], "warnings": [],
            "machine": {"cpu": "one"}, **more, "by_region": [
                {"path": path.split(">"), "calls": calls,
                 "time_ns": {"total": round(time * calls), "self": 0},
                 "counters": {name: {"total": count * calls, "self": 0}
                              for name, count in (counters or {}).items()}}
                for path, time in times.items()]}


@pytest.fixture
def diff(tmp_path):
    """Compares two runs, or two lists of them."""
    def compare(old, new, *argv):
        for name, runs in [("old", old), ("new", new)]:
            (tmp_path / name).mkdir(exist_ok=True)
            for number, report in enumerate(runs if isinstance(runs, list) else [runs]):
                (tmp_path / name / str(number)).write_text(json.dumps(report))
        return perfgate("diff", "old", "new", *argv, cwd=tmp_path)

    return compare


def outcome(result):
    """The status, the regions that regressed, and the obstacles."""
    found = json.loads(result.stdout)
    return (result.returncode,
            [">".join(region["path"]) for region in found["regions"] if region["regressed"]],
            [item["id"] for item in found["obstacles"]])


@pytest.fixture
def guard(diff):
    return lambda old, new, *argv: outcome(diff(old, new, GUARD, "--format=json", *argv))


@pytest.mark.icount
def test_build_that_is_8_percent_slower_in_one_region_fails_there_and_names_the_function(guest):
    for name in ("pipeline", "pipeline_slower"):
        guest.run("perfgate", "record", "--durations", *QUICK, "-o", name, "-e", "cpu-clock",
                  "-c", 100_000, name)
    command = ("perfgate", "diff", GUARD, "--format=json")
    result = guest.run(*command, "pipeline", "pipeline_slower", check=False)
    assert outcome(result) == (1, ["request>parse"], [])
    [parse] = [region for region in json.loads(result.stdout)["regions"] if region["regressed"]]
    assert round(parse["metrics"]["time"]["change_percent"]) == 8
    assert [cause["name"] for cause in parse["causes"]] == ["decode_fields"]
    assert outcome(guest.run(*command, "pipeline_slower", "pipeline")) == (0, [], [])


def noisy(generator, slower=None):
    """A run has a pace of its own, each region has noise on top, and a few have an outlier."""
    def one():
        pace = generator.lognormvariate(0, 0.04)
        return run({f"r{number}": 1e6 * pace * generator.lognormvariate(0, 0.08)
                    * (2 if generator.random() < 0.01 else 1) * (1.5 if number == slower else 1)
                    for number in range(50)})

    return [one() for _ in range(10)]


@pytest.mark.lengthy
def test_at_most_5_percent_of_comparisons_of_equal_builds_fail(diff):
    statuses = [diff(noisy(generator), noisy(generator), GUARD).returncode
                for generator in map(random.Random, range(200))]
    assert set(statuses) <= {0, 1} and sum(statuses) <= 10


def test_regression_is_found_through_the_same_noise(guard):
    generator = random.Random(1)
    assert guard(noisy(generator), noisy(generator, slower=7)) == (1, ["r7"], [])


@pytest.mark.parametrize("old, new", [
    ([1, 2, 3, 5], [4, 6, 7, 8, 9]), ([1, 2, 2, 3], [2, 3, 3, 4])], ids=["distinct", "ties"])
def test_chance_is_that_of_mann_and_whitney(diff, old, new):
    def distance(part):
        rest = [value for i, value in enumerate(old + new) if i not in part]
        wins = sum(((old + new)[i] > other) - ((old + new)[i] < other)
                   for i in part for other in rest)
        return abs(wins)

    splits = [distance(part) for part in itertools.combinations(range(len(old + new)), len(old))]
    result = diff(*([run({"a": time}) for time in side] for side in (old, new)), "--format=json")
    assert json.loads(result.stdout)["regions"][0]["metrics"]["time"]["p"] == pytest.approx(
        sum(split >= splits[0] for split in splits) / len(splits))


def test_text_has_each_change_per_call_and_what_came_and_went(diff):
    result = diff(run({"a": 1000, "a>b": 500, "gone": 10}, 10, {"faults": 4}),
                  run({"a": 1100, "a>b": 600, "came": 10}, 20, {"faults": 2}))
    assert result.returncode == 0
    lines = [line.split() for line in result.stdout.splitlines()]
    for line in ["a 1.00 us 1.10 us +10.0% from a region inside", "b 500 ns 600 ns +20.0% higher",
                 "gone 10 ns - gone", "came - 10 ns new", "b 4 2 -50.0% lower",
                 "a 10 20 +100.0% higher"]:
        assert line.split() in lines
    assert "the noise is unknown" in result.stdout


@pytest.mark.parametrize("time, status", [(900, 0), (1050, 0), (1051, 1)])
def test_one_run_a_side_is_compared_by_value(diff, time, status):
    assert diff(run({"a": 1000}), run({"a": time}), GUARD).returncode == status


def test_outer_region_is_blamed_only_for_its_own_part(guard):
    old = run({"a": 1000, "a>b": 500})
    assert guard(old, run({"a": 1100, "a>b": 600})) == (1, ["a>b"], [])
    assert guard(old, run({"a": 1200, "a>b": 600})) == (1, ["a", "a>b"], [])
    assert guard(old, run({"a": 1100, "a>b": 600}), "--region=a") == (1, ["a"], [])


def test_metric_and_region_choose_what_is_judged(guard):
    old = run({"a": 1000, "b": 1000}, counters={"faults": 100})
    new = run({"a": 1000, "b": 2000}, counters={"faults": 110})
    assert guard(old, new, "--region=a") == (0, [], [])
    assert guard(old, new, "--region=a", "--metric=faults") == (1, ["a"], [])


def warned(name):
    return {"warnings": [{"id": name, "message": "text"}]}


@pytest.mark.parametrize("new, obstacle", [
    (run({"a": 100}, counters={"faults": 1}), "vanished"),
    (run({"a": 100, "b": 100}, counters={"faults": 1}, **warned("missed")), "missed"),
    (run({"a": 100, "b": 100}, counters={"faults": 1}, **warned("of-a-later-release")),
     "of-a-later-release"),
    (run({"a": 100, "b": 100}, counters={"faults": 1}, exit_status=1), "failed-run"),
    (run({"a": 100, "b": 100}, counters={"faults": 1}, selected=["b"]), "selection"),
    (run({"a": 100, "b": 100}), "unmeasured")])
def test_obstacle_gives_no_verdict_unless_it_is_allowed(guard, new, obstacle):
    old = run({"a": 100, "b": 100}, counters={"faults": 1})
    metrics = ("--metric=time", "--metric=faults")
    assert guard(old, new, *metrics) == (2, [], [obstacle])
    assert guard(old, new, *metrics, f"--allow={obstacle}") == (0, [], [])


def test_repeated_run_without_rows_counts_with_its_mean(diff):
    def gate(*command, open_ns):
        return {"version": "0.1.0", "command": ["perf", "stat", *command], "warnings": [],
                "open_ns": open_ns}

    found = json.loads(diff(gate("app", "-r", "2", open_ns=100), gate("-r3", "app", open_ns=300),
                            "--format=json").stdout)
    assert found["regions"][0]["metrics"]["time"]["change_percent"] == 0
    assert "repeats" in [note["id"] for note in found["notes"]]


def profile(samples, **more):
    return {"format": 1, "version": "0.1.0", "warnings": [], **more,
            "events": {"cycles": {"samples": 1, "period": 1, "functions": []}},
            "by_region": [{"path": [name], **{key: {"cycles": {"total": count, "self": count}}
                                              for key in ("samples", "period")}}
                          for name, count in samples.items()]}


def test_few_samples_make_no_regression_and_no_vanished_region(guard):
    assert guard(profile({"a": 30, "b": 2}), profile({"a": 40})) == (0, [], [])
    assert guard(profile({"a": 3000, "b": 200}), profile({"a": 4000})) == (1, ["a"], ["vanished"])


def test_profile_that_was_saved_with_region_is_not_compared_with_a_whole_one(guard):
    assert guard(profile({"a": 900}, selected=["b"]), profile({"a": 2000}))[::2] == (
        2, ["selection"])


def test_different_machines_and_events_are_noted(diff):
    result = diff(run({"a": 1}, counters={"faults": 1}), run({"a": 1}, machine={"cpu": "two"}),
                  GUARD, "--format=json")
    notes = {note["id"]: note["message"] for note in json.loads(result.stdout)["notes"]}
    assert result.returncode == 0
    assert "one, and two" in notes["machine"] and "old side has faults" in notes["events"]


def test_names_stay_text_in_markdown_and_in_a_terminal(diff):
    name = "@all |`<b\n\x1b[2J"
    sides = run({name: 100}), run({name: 200})
    result = diff(*sides, GUARD, "--format=markdown")
    assert result.returncode == 1 and result.stdout.startswith("### Regression")
    assert (r"| `@all \x7c\x60<b\x0a\x1b[2J` | 100 ns | 200 ns | +100.0% | **REGRESSION** |"
            in result.stdout.splitlines())
    assert r"@all |`<b\x0a\x1b[2J " in diff(*sides).stdout


def test_markdown_of_many_regions_fits_a_comment_and_has_the_regression(diff):
    times = {f"{number:0120}": 100 for number in range(2000)}
    text = diff(run({**times, "last": 1}), run({**times, "last": 2}), GUARD,
                "--format=markdown").stdout
    assert len(text) < 65_536 and "| `last` | 1 ns | 2 ns |" in text


@pytest.mark.parametrize("argv, words", [
    (["--fail-above=5"], "=5%"), (["--fail-above=-1%"], "=5%"), (["--metric=cycles"], '"time"'),
    (["--region=b"], "without its path"), (["--format=html"], "markdown"),
    (["third"], "two folders"), (["-o", "absent/file"], "absent")])
def test_bad_arguments_name_the_fix(diff, argv, words):
    result = diff(run({"a": 1}), run({"a": 1}), *argv)
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


def test_empty_folder_is_refused(diff):
    result = diff([], run({"a": 1}), GUARD)
    assert result.returncode == 125 and "'old' has 0 files" in result.stderr

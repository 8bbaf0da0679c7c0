# SPDX-License-Identifier: MIT
"""perfgate diff. Most tests write their own runs, and compare them on the host."""

import itertools
import json
import random
import shutil

import pytest

from tests.host_report import perfgate
from tests.marks import QUICK

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

GUARD = "--fail-above=5%"


def run(times, calls=10, counters=None, waits=None, fastest=None, overhead=0, **more):
    """times has the nanoseconds of a call for each path, as a>b. waits is (blocked, preempted)."""
    def row(path, time):
        made = {"path": path.split(">"), "calls": calls,
                "time_ns": {"total": round(time * calls), "self": 0, "overhead": overhead * calls},
                "counters": {name: {"total": count * calls, "self": 0}
                             for name, count in (counters or {}).items()}}
        if waits:
            made["wait_ns"] = {"blocked": waits[0] * calls, "preempted": waits[1] * calls}
        if fastest:
            made["time_ns"]["min"] = fastest
        return made

    return {"format": 1, "version": "0.1.0", "command": ["perf"], "warnings": [],
            "machine": {"cpu": "one"}, **more, "by_region": [row(*item) for item in times.items()]}


@pytest.fixture
def diff(tmp_path):
    """Compares two runs, or two lists of them."""
    def compare(old, new, *argv):
        for name, runs in [("old", old), ("new", new)]:
            shutil.rmtree(tmp_path / name, ignore_errors=True)
            (tmp_path / name).mkdir()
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
    """A single run stands for ten that are alike."""
    return lambda *argv: outcome(diff(
        *(side if isinstance(side, list) else [side] * 10 for side in argv[:2]), GUARD,
        "--format=json", *argv[2:]))


def first_region(result):
    return json.loads(result.stdout)["regions"][0]


@pytest.mark.icount
def test_build_that_is_8_percent_slower_in_one_region_fails_there_and_names_the_function(guest):
    for name in ("pipeline", "pipeline_slower"):
        guest.run("perfgate", "record", "--durations", *QUICK, "-o", name, "-e", "cpu-clock",
                  "-c", 100_000, name)
    # On one CPU the profiler preempts the program, which the default's look at `time` can see.
    command = ("perfgate", "diff", GUARD, "--allow=noise", "--metric=net", "--format=json")
    result = guest.run(*command, "pipeline", "pipeline_slower", check=False)
    assert outcome(result) == (1, ["request>parse"], [])
    [parse] = [region for region in json.loads(result.stdout)["regions"] if region["regressed"]]
    assert round(parse["metrics"]["net"]["change_percent"]) == 8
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


def test_regression_is_found_through_the_same_noise(guard):
    generator = random.Random(1)
    assert guard(noisy(generator), noisy(generator, slower=7)) == (1, ["r7"], [])


@pytest.mark.parametrize("count", [4, 7])
def test_interval_is_that_of_hodges_and_lehmann(diff, count):
    """Each end leaves out as many of the ratios as chance would reach one time in forty."""
    generator = random.Random(count)
    old, new = ([generator.randrange(1000, 2000) for _ in range(runs)] for runs in (count, 6))
    wins = sorted(sum(part) - 15 for part in itertools.combinations(range(count + 6), 6))
    left_out = wins[len(wins) // 40] - 1
    ratios = sorted(100 * (after / before - 1) for before in old for after in new)
    change = first_region(diff(*([run({"a": time}) for time in side] for side in (old, new)),
                               "--format=json"))["metrics"]["time"]
    assert [change[f"{key}_percent"] for key in ("low", "change", "high")] == pytest.approx(
        [ratios[left_out], (ratios[3 * count - 1] + ratios[3 * count]) / 2, ratios[-1 - left_out]])


def test_runs_that_cannot_tell_say_what_they_could_show_and_how_many_more_would(diff):
    def sides(count):
        return [[run({"a": time + 200 * (number * step % 1)}) for number in range(count)]
                for time, step in [(1000, 0.618), (1100, 0.414)]]

    result = diff(*sides(5), GUARD, "--format=json")
    found, change = json.loads(result.stdout), first_region(result)["metrics"]["time"]
    assert outcome(result) == (2, [], ["noise"])
    assert found["detectable_percent"] == pytest.approx(
        105 * (100 + change["change_percent"]) / (100 + change["low_percent"]) - 100)
    text = diff(*sides(5), GUARD).stdout
    assert f"{change['low_percent']:+.1f}% to {change['high_percent']:+.1f}%  cannot tell" in text
    assert (f"shown is {found['detectable_percent']:.1f}%. It takes about {found['more_runs']} "
            "more runs a side") in text
    assert [diff(*sides(5 + int(factor * found["more_runs"])), GUARD).returncode
            for factor in (0.25, 2)] == [2, 1]


@pytest.mark.parametrize("runs, regions, status", [(5, 1, 2), (10, 34, 2), (20, 34, 1)])
def test_one_disturbed_old_run_lets_no_doubling_pass(guard, runs, regions, status):
    def side(times):
        return [run({f"r{region}": 1000 if region else time for region in range(regions)})
                for time in times]

    assert guard(side(2500 if number == 3 else 1000 + 2 * number for number in range(runs)),
                 side(2000 + 4 * number for number in range(runs)))[0] == status


def test_drift_that_both_builds_share_does_not_hide_a_change(guard):
    old, same, slower = ([run({"a": time * 1.03 ** number}) for number in range(12)]
                         for time in (1000, 1010, 1080))
    assert (guard(old, same)[0], guard(old, slower)[0]) == (0, 1)


def test_markers_own_cost_does_not_dilute_a_rise_into_a_pass(guard):
    old, new = (run({"a": time}, overhead=800) for time in (1000, 1030))
    assert (guard(old, new), guard(old, old)) == ((2, [], ["noise"]), (0, [], []))


def disturbed(work, blocked=0, fastest=900, seed=0):
    """Neighbours take the CPU for up to three times as long as the call needs."""
    taken = random.Random(seed).sample(range(3000), 10)
    return [run({"a": work + blocked + lost}, waits=(blocked, lost), fastest=fastest)
            for lost in taken]


@pytest.mark.parametrize("new, status, causes", [
    ({"work": 1000}, 0, None), ({"work": 1100, "fastest": 1000}, 1, []), ({"work": 1100}, 1, []),
    ({"work": 1000, "blocked": 100}, 1, ["blocked"]), ({"work": 1000, "fastest": 990}, 0, None),
], ids=["equal", "every call", "the tail", "a wait", "the fastest call alone"])
def test_default_measure_sees_through_preemption(diff, new, status, causes):
    result = diff(disturbed(1000), disturbed(**new, seed=1), GUARD, "--format=json")
    found = first_region(result).get("causes")
    assert (result.returncode, found and [cause["kind"] for cause in found]) == (status, causes)


def test_fastest_call_decides_where_the_average_cannot(guard):
    old, new = ([run({"a": time + 100 * (number * step % 10)}, waits=(0, 0), fastest=time)
                 for number in range(10)] for time, step in [(1000, 1), (1200, 3)])
    assert [guard(old, new, *argv)[0] for argv in [[], ["--metric=net"], ["--metric=min"]]] == [
        1, 2, 1]


def test_build_whose_threads_preempt_each_other_fails_on_its_whole_time(diff):
    sides = [run({"a": 1000}, waits=(0, 0))] * 10, [run({"a": 2000}, waits=(0, 1000))] * 10
    result = diff(*sides, GUARD)
    assert result.returncode == 1 and "+1.00 us  preempted\n" in result.stdout
    assert diff(*sides, GUARD, "--metric=running").returncode == 0


def sampled(time, waits=(0, 0), **functions):
    """A profile of ten calls, with the nanoseconds of each function in a call."""
    made = run({"a": time}, waits=waits, events={})
    total = 10 * sum(functions.values())
    made["by_region"][0] |= {
        "period": {"cpu-clock": {"total": total, "self": total}},
        "functions": {"cpu-clock": [{"name": name, "file": "app", "samples": 10 * ns,
                                     "period": 10 * ns} for name, ns in functions.items()]}}
    return made


def test_cause_fits_the_change_in_size_and_is_beyond_the_noise(diff):
    """moved takes over ten times the change from gone, and restless differs from run to run."""
    old = [sampled(5000, work=1000, gone=1000, restless=500 + 200 * n) for n in range(10)]
    new = [sampled(5100, work=1100, moved=1000, restless=600 + 200 * n) for n in range(10)]
    causes = first_region(diff(old, new, "--fail-above=1%", "--format=json"))["causes"]
    assert [(cause["name"], cause["old"], cause["new"]) for cause in causes] == [
        ("work", pytest.approx(1000), pytest.approx(1100))]


def listed(result):
    return [line.split(maxsplit=2)[::2] for line in
            result.stdout.split("What changed in a:\n")[1].split("\n\n")[0].splitlines()]


def test_causes_that_exceed_the_change_come_with_what_fell(diff):
    small = {f"small{number}": 10 for number in range(5)}
    old, new = sampled(500, replaced=150, **small), sampled(800, one=400, two=100)
    assert listed(diff([old] * 10, [new] * 10, GUARD)) == [
        ["+400", "cpu-clock in one (app)"], ["+100", "cpu-clock in two (app)"],
        ["-150", "cpu-clock in replaced (app)"], ["-50", "other functions"]]


@pytest.mark.parametrize("gain", [30, 900], ids=["starved workers", "many workers"])
def test_wait_for_workers_comes_with_their_function(diff, gain):
    old, new = sampled(500, (490, 0), work=100), sampled(820, (810, 0), work=100 + gain)
    assert listed(diff([old] * 10, [new] * 10, GUARD)) == [
        ["+320", "blocked"], [f"+{gain}", "cpu-clock in work (app), during the wait"]]


def test_columns_have_the_ratio_that_is_the_change(diff):
    """The medians of these runs are 60 and 110, which is less than the interval allows."""
    old = [40, 41, 42, 43, 44, 60, 61, 62, 63, 64, 65]
    new = [100, 102, 104, 106, 108, 110, 152, 155, 157, 160, 162]
    text = diff(*([run({"a": time}) for time in side] for side in (old, new)), GUARD).stdout
    [row] = [line.split() for line in text.splitlines() if "REGRESSION" in line]
    before, after, change, low, high = (float(row[at].rstrip("%")) for at in (1, 3, 5, 6, 8))
    assert before == 60 and low <= change <= high
    assert after == pytest.approx(before * (1 + change / 100), abs=0.6)


def test_doubt_names_its_widest_region_and_asks_for_no_more_runs_than_are_taken(diff):
    old, new = ([run({"a": 1000 + 20 * (number * step % 10),
                      "@b`": rise * (1000 + 300 * (number * step % 10))}) for number in range(10)]
                for step, rise in [(1, 1), (3, 1.05)])
    text = diff(old, new, GUARD).stdout
    assert "whether 2 regions rose" in text and "In '@b`', the smallest" in text
    assert all(word in text for word in ("at most 1000", "--region", "--allow=noise"))
    assert r"In `@b\x60`, the smallest" in diff(old, new, GUARD, "--format=markdown").stdout


@pytest.mark.parametrize("given, renamed", [
    ("task-clock", "task-clock:u"), ("cycles:p", "cycles:pu"), ("cpu/r1/", "cpu/r1/u"),
    ("cpu-clock", "cpu-clock:uhppp")])
def test_metric_keeps_its_name_when_perf_confines_it_to_user_mode(guard, given, renamed):
    old, new = (run({"a": 1}, counters={renamed: count, f"{given}-us": 1}) for count in (100, 200))
    assert guard(old, new, f"--metric={given}") == (1, ["a"], [])


def test_preemption_in_one_run_is_no_cause(diff):
    result = diff(sampled(1000, work=1000), sampled(1200, (0, 100), work=1100), "--metric=time",
                  "--format=json")
    assert [cause["kind"] for cause in first_region(result)["causes"]] == ["function"]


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
def test_one_run_a_side_gives_a_verdict_only_if_the_noise_is_accepted(diff, time, status):
    sides = run({"a": 1000}), run({"a": time})
    assert outcome(diff(*sides, GUARD, "--format=json")) == (2, [], ["noise"])
    assert diff(*sides, GUARD, "--allow=noise").returncode == status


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
    assert guard([profile({"a": 30, "b": 2})], [profile({"a": 40})], "--allow=noise") == (0, [], [])
    assert guard([profile({"a": 3000, "b": 200})], [profile({"a": 4000})], "--allow=noise") == (
        1, ["a"], ["vanished"])


def test_profile_that_was_saved_with_region_is_not_compared_with_a_whole_one(guard):
    assert guard(profile({"a": 900}, selected=["b"]), profile({"a": 2000}))[::2] == (
        2, ["selection"])


def test_different_machines_and_events_are_noted(diff):
    result = diff(run({"a": 1}, counters={"faults": 1}), run({"a": 1}, machine={"cpu": "two"}),
                  "--format=json")
    notes = {note["id"]: note["message"] for note in json.loads(result.stdout)["notes"]}
    assert result.returncode == 0
    assert "one, and two" in notes["machine"] and "old side has faults" in notes["events"]


def test_names_stay_text_in_markdown_and_in_a_terminal(diff):
    name = "@all |`<b\n\x1b[2J"
    sides = run({name: 100}), run({name: 200})
    result = diff(*sides, GUARD, "--allow=noise", "--format=markdown")
    assert result.returncode == 1 and result.stdout.startswith("### Regression")
    assert (r"| `@all \x7c\x60<b\x0a\x1b[2J` | 100 ns | 200 ns | +100.0% | **REGRESSION** |"
            in result.stdout.splitlines())
    assert r"@all |`<b\x0a\x1b[2J " in diff(*sides).stdout


def test_markdown_of_many_regions_fits_a_comment_and_has_the_regression(diff):
    times = {f"{number:0120}": 100 for number in range(2000)}
    text = diff(run({**times, "last": 1}), run({**times, "last": 2}), GUARD, "--allow=noise",
                "--format=markdown").stdout
    assert len(text) < 65_536 and "| `last` | 1 ns | 2 ns |" in text


@pytest.mark.parametrize("argv, words", [
    (["--fail-above=5"], "=5%"), (["--fail-above=-1%"], "=5%"),
    (["--metric=cycles"], "They have: time, calls\n"),
    (["--region=b"], "without its path"), (["--format=pdf"], "markdown"),
    (["third"], "two folders"), (["-o", "absent/file"], "absent")])
def test_bad_arguments_name_the_fix(diff, argv, words):
    result = diff(run({"a": 1}), run({"a": 1}), *argv)
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


def test_empty_folder_is_refused(diff):
    result = diff([], run({"a": 1}), GUARD)
    assert result.returncode == 125 and "'old' has 0 files" in result.stderr

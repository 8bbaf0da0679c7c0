# SPDX-License-Identifier: MIT
"""perfgate report --call. See programs/rare_calls.c, and programs/spans.c for its steps."""

import json
import os
import re
import signal

import pytest

from tests.host_report import DATA, as_json, export, fetch, perfgate
from tests.marks import MARK, QUICK, report
from tests.vm.watchpoint import WATCHPOINT

NOTE = "</script><b>\x1b[2J\x07"
# A request awaits a query, then sleeps in a region, and then awaits again.
AWAITS = ("*20( b0:get e0 m1 l0 x0 ) "
          f"b0:get n0:{NOTE} e0 b1:db n1:SELECT l0 s300 x1 e0 +log s5 - l0 s100 x0")


@pytest.fixture(scope="module")
def recordings():
    return {}


@pytest.fixture
def recorded(recordings, host, tmp_path_factory):
    """Returns the file of a command line, which is recorded once."""
    def record(words):
        if words not in recordings:
            host.run("perfgate", "record", *QUICK, *words.split(" "))
            recordings[words] = fetch(host, "perf.data", tmp_path_factory.mktemp("call"))
        return recordings[words]

    return record


def text_of(source, *argv):
    result = perfgate("report", source, *argv)
    assert result.returncode == 0, result.stderr
    return result.stdout


def steps_of(call, *kinds):
    return [(step["kind"], *step["inside"]) for step in call["steps"]
            if step["kind"] in kinds and not step.get("of_waker")]


def call_with(source, region):
    """On a busy machine, a call that was only preempted can be slower still."""
    return next(call for call in (as_json(source, f"--call={rank}") for rank in range(1, 6))
                if ("region", region) in steps_of(call, "region"))


def test_plain_record_is_enough_to_name_a_calls_function_and_inner_regions(recorded):
    call = call_with(recorded("rare_calls"), "grow")
    assert (call["path"], call["calls"], call["last_rank"]) == (["request"], 2000, call["rank"])
    assert steps_of(call, "region") == [("region", name) for name in ("parse", "grow", "reply")]
    work = next(cause for cause in call["causes"] if cause["kind"] == "function")
    assert (work["name"], work["inside"], work["typical_ns"]) == ("rehash", ["grow"], 0)
    assert work["ns"] == pytest.approx(60e6, rel=0.25)
    assert sum(cause["ns"] for cause in call["causes"]) <= call["duration_ns"] + 10
    assert call["cause"]["kind"] in ("function", "preempted")
    assert call["typical"]["mean_ns"] < call["duration_ns"] / 100


def test_block_is_named_and_placed_although_no_wait_was_recorded(recorded):
    call = call_with(recorded("rare_calls"), "store")
    assert (call["cause"]["kind"], call["cause"]["inside"]) == ("blocked", ["store"])
    lines = text_of(recorded("rare_calls"), f"--call={call['rank']}").splitlines()
    assert re.fullmatch(r"request took \d+ ms: \d+ ms blocked in the region store", lines[0])
    assert lines[-1] == "To see each wait and who ended it, record with --waits."


def test_each_worst_call_has_the_cause_that_opening_it_gives(recorded):
    source = recorded("rare_calls")
    worst = as_json(source, "--slowest")["worst"]
    lines = text_of(source, "--slowest").partition("worst calls")[2].splitlines()[1:]
    assert len(worst) == len(lines) == 5
    for rank in (1, 2, 5):
        call = as_json(source, f"--call={rank}")
        assert worst[rank - 1] == {key: call[key] for key in worst[rank - 1]}
        assert worst[rank - 1]["cause"] == call["cause"]
    assert lines[0].endswith(text_of(source, "--call=1").splitlines()[0].partition(": ")[2])


def test_rank_counts_the_calls_that_have_no_record(recorded):
    source = recorded("rare_calls")
    histogram = as_json(source)["by_region"][0]["histogram"]
    buckets = [bucket for bucket in reversed(histogram) for _ in range(bucket[2])]
    for rank in (6, 7, 15, 40, 300, 1000, 2000):
        call = as_json(source, f"--call={rank}")
        least, below, calls = buckets[rank - 1]
        slower = buckets.index(buckets[rank - 1])
        assert slower < call["rank"] <= rank <= call["last_rank"] <= slower + calls
        if call["recorded"]:
            assert least <= call["duration_ns"] < below
        else:
            assert (call["bucket_ns"], call["cause"], call["steps"]) == ([least, below], None, [])


def test_call_with_no_record_says_so_and_names_the_nearest_that_has_one(recorded):
    """No page fault lies in the 20 quick calls."""
    source = recorded("-e page-faults:u -c 1000 spans *20( +get - ) +get s5 -")
    text = text_of(source, "--call=21")
    assert re.match(r"get took \d+ ns( to \d+ ns)?: it has no record\nRank 21 of 21 calls", text)
    nearest = re.search(r"The nearest: (--call=\d+)\n", text)[1]
    assert as_json(source, nearest)["recorded"]


@pytest.mark.both_backends
@pytest.mark.one_kernel
def test_ranks_are_exact_when_all_calls_have_a_record(guest):
    guest.run("perfgate", "record", *QUICK, "--durations", "-c", 1, "-e", MARK,
              "spans", "*12(", "+get", "m2", "s2", "+db", "m1", "-", "-", ")")
    calls = [report(guest, f"--call={rank}") for rank in (5, 6, 12)]
    assert [(call["rank"], call["last_rank"], call["samples"]) for call in calls] == [
        (rank, rank, 3) for rank in (5, 6, 12)]
    durations = [call["duration_ns"] for call in calls]
    assert durations == sorted(durations, reverse=True)
    assert durations[-1] == report(guest)["by_region"][0]["time_ns"]["min"]
    assert len({call["start_ns"] for call in calls}) == 3
    assert all(steps_of(call, "region") == [("region", "db")] for call in calls)


def test_span_shows_when_it_was_suspended_and_in_which_inner_span(recorded):
    call = as_json(recorded(f"--waits spans {AWAITS}"), "--call=1")
    assert (call["cause"]["kind"], call["cause"]["inside"]) == ("suspended", ["db"])
    assert steps_of(call, "suspended", "blocked") == [
        ("suspended", "db"), ("blocked", "log"), ("suspended",)]
    first, last = [step for step in call["steps"] if step["kind"] == "suspended"]
    assert first["duration_ns"] >= 299e6 and last["duration_ns"] >= 99e6
    assert last["at_ns"] + last["duration_ns"] == pytest.approx(call["duration_ns"], abs=2)
    assert first["duration_ns"] + last["duration_ns"] == pytest.approx(
        call["suspended_ns"], rel=0.05)


@pytest.mark.one_kernel
def test_module_gives_a_span_its_note_and_its_inner_spans(guest):
    guest.run("perfgate", "record", *QUICK, "--waits", "spans", *AWAITS.split(" "))
    call = report(guest, "--call=1")
    assert (call["note"], call["cause"]["kind"], call["cause"]["inside"]) == (
        NOTE, "suspended", ["db"])
    assert steps_of(call, "region") == [("region", "db"), ("region", "log")]


def test_text_and_json_list_the_same_largest_causes(recorded):
    source = recorded(f"--waits spans {AWAITS}")
    every = [cause["ns"] for cause in as_json(source, "--call=1", "--top=99")["causes"]]
    listed = as_json(source, "--call=1", "--top=2")["causes"]
    assert [cause["ns"] for cause in listed] == sorted(every, reverse=True)[:2]
    lines = text_of(source, "--call=1", "--top=2").partition("or wait\n")[2].splitlines()
    assert [line.split("  ")[-1].strip() for line in lines[:3]] == [
        "suspended in the region db", "suspended",
        f"and {len(every) - 2} smaller; --top lists more"]
    assert "'get' has only 21 finished calls" in perfgate("report", source, "--call=22").stderr


def test_notes_stay_text(recorded):
    source = recorded(f"--waits spans {AWAITS}")
    call = as_json(source, "--call=1")
    assert (call["note"], [step["note"] for step in call["steps"] if "note" in step]) == (
        NOTE, ["SELECT"])
    assert as_json(source, "--slowest")["worst"][0]["note"] == NOTE
    for choice in ("--call=1", "--slowest"):
        text = text_of(source, choice)
        assert r"ote: </script><b>\x1b[2J\x07" in text
        assert text.replace("\n", "").isprintable()


def test_work_of_a_pool_is_in_the_call_on_its_own_thread(recorded):
    call = as_json(recorded(f"-c 1 -e {WATCHPOINT} spans "
                            "b0:get e0 c1 l0 p( e1 +hash m7 - l1 ) s2 x0"), "--call=1")
    [helper] = [thread["tid"] for thread in call["threads"] if thread["role"] == "helper"]
    assert helper != call["tid"]
    work = [step for step in call["steps"] if step["kind"] == "function"]
    assert {(step["tid"], *step["inside"]) for step in work} == {(helper, "hash")}
    assert sum(step["samples"] for step in work) == 7


def test_long_lists_keep_the_longest_steps_and_count_the_rest(recorded):
    source = recorded("spans +get *50( +row m50 - ) +slow s300 - *50( +row m50 - ) -")
    assert len(steps_of(as_json(source, "--call=1"), "region")) == 101
    lines = text_of(source, "--call=1", "--top=1").partition("in order\n")[2].splitlines()
    assert sorted(line.split()[-1] for line in lines[:3]) == ["row", "row", "slow"]
    assert lines[3] == "and 98 shorter; --top lists more"


@pytest.mark.lengthy
@pytest.mark.parametrize("steps, kind, inside", [("b1:db l0", "suspended", ["db"]),
                                                 ("", "blocked", [])])
def test_span_that_hangs_is_the_slowest_call_of_its_file(host, steps, kind, inside):
    host.run("perfgate", "record", *QUICK, "--save-slower-than=200ms", "spans",
             *f"+other - *20( b0:get x0 ) b0:get e0 {steps} s600".split())
    [file] = host.run("ls").stdout.split()
    call = report(host, "--call=1", file)
    assert (call["path"], call["open"], call["calls"]) == (["get"], True, 21)
    assert (call["cause"]["kind"], call["cause"]["inside"]) == (kind, inside)
    assert not report(host, "--call=2", file)["open"]


def test_saved_file_advises_only_the_options_that_it_lacks(host):
    host.run("perfgate", "record", *QUICK, "--save-slower-than=200ms", "spans",
             *"+get *200( s1 ) - +get".split())
    file = host.run("ls").stdout.split()[-1]
    text = host.run("perfgate", "report", "--call=1", file).stdout
    assert "--save-slower-than" not in text
    assert text.endswith("To see where short blocks were too, record with --waits.\n") == (
        text.splitlines()[0].endswith((" blocked", " blocked, or woken and waiting for a CPU")))


def test_saved_file_has_no_advice_for_unfinished_calls_and_no_row_of_stray_waits(host, tmp_path):
    """The rows are changed to those that a trigger can leave."""
    host.run("perfgate", "record", *QUICK, "--save-slower-than=20ms", "spans", "+get", "s30", "-")
    source = fetch(host, host.run("ls").stdout.split()[-1], tmp_path)
    data = source.read_bytes()
    mark = re.search(rb"\nperfgate durations (\d{12})", data)
    start = data.rindex(b'{"format"', 0, mark.start())
    stored = json.loads(data[start:mark.start()])
    [row] = [row for row in stored["rows"] if row["path"]]
    row["sums"][:2] = [2, 1]
    stored["rows"] = [row, {"path": 0, "sums": [0] * 6 + [146000], "worst": [], "histogram": []}]
    rows = json.dumps(stored).encode()
    size = int(mark[1]) + len(rows) - (mark.start() - start)
    source.write_bytes(data[:start] + rows + b"\nperfgate durations %012d" % size
                       + data[mark.end():])
    assert "1 unfinished call has no rank.\n" in text_of(source, "--call=1")
    assert "(unnamed)" not in text_of(source)


def test_block_is_not_divided_by_an_estimate(host):
    """With a rival on its CPU the thread queues after each wakeup."""
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)))
    rival = host.spawn(*pinned, "timeout", "20", "sh", "-c", "while :; do :; done")
    host.run("perfgate", "record", *QUICK, "--waits", *pinned, "chrt", "--batch", 0,
             "spans", *"+get *20( s1 ) s100 -".split())
    rival.kill(signal.SIGTERM)
    rival.wait()
    blocks = [step["duration_ns"] for step in report(host, "--call=1")["steps"]
              if step["kind"] == "blocked"]
    assert len(blocks) == 21 and blocks[-1] >= 99.5e6 and min(blocks) >= 0.9e6


@pytest.mark.one_kernel
@pytest.mark.icount
def test_waker_has_a_lane_with_its_own_regions_and_waits(guest):
    guest.run("perfgate", "record", *QUICK, "--waits", "-e", "cpu-clock", "held_up", "lock")
    call = report(guest, "--call=1", "--region=lock")
    assert (call["cause"]["kind"], call["cause"]["wakers"][0]["region"]) == ("blocked", "flush")
    [_, waker] = call["threads"]
    assert waker["role"] == "waker"
    its = {step["kind"]: step for step in call["steps"] if step["tid"] == waker["tid"]}
    [wait] = [step for step in call["steps"]
              if (step["kind"], step["tid"]) == ("blocked", call["tid"])]
    assert its["region"]["inside"] == its["blocked"]["inside"] == ["flush"]
    assert wait["at_ns"] < its["blocked"]["at_ns"] + its["blocked"]["duration_ns"] <= (
        its["wakeup"]["at_ns"]) <= call["duration_ns"]
    first = guest.run("perfgate", "report", "--call=1", "--region=lock").stdout.splitlines()[0]
    assert re.match(r"lock took .* blocked.*, woken by flusher \(\d+\) in flush", first)


def test_stored_profile_opens_its_worst_call():
    source = DATA / "run-1.data"
    row = next(row for row in as_json(source)["by_region"] if row["path"] == ["request"])
    call = as_json(source, "--call=1", "--region=request")
    assert {key: call[key] for key in row["worst"][0]} == row["worst"][0]
    assert call["samples"] == 2


@pytest.mark.parametrize("argv, message", [
    ("--call=0", "--call cannot be '0'"),
    ("--call=-1", "--call cannot be '-1'"),
    ("--call=1x", "--call cannot be '1x'"),
    ("--call=1", "Name one with --region:\n"),
    ("--call=11 --region=request", "'request' has only 10 finished calls"),
    ("--call=99999999999999999999999 --region=request", "has only 10 finished calls"),
    ("--call=1 --region=request --region=reply", "Give --region once"),
    ("--call=1 --region=request -e none", "no sample of the event 'none'"),
    ("--call=1 --slowest", "--call opens one call"),
    ("--call=1 --format=html", "--call has no html form"),
])
def test_bad_request_names_its_cause(argv, message):
    result = perfgate("report", DATA / "run-1.data", *argv.split())
    assert (result.returncode, result.stdout) == (125, "")
    assert message in result.stderr


def test_json_of_a_report_is_refused(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(as_json(DATA / "run-1.data")))
    assert "is JSON, which has no samples" in perfgate(
        "report", tmp_path / "a.json", "--call=1").stderr


@pytest.mark.lengthy
def test_calls_of_a_page_are_bounded_in_size(recorded, tmp_path):
    regions = " ".join(f"*6( +r{i} *160( +{'x' * 120} m1 - ) - )" for i in range(12))
    source = recorded(f"-c 1 -e {WATCHPOINT} spans {regions}")
    page = export(source, tmp_path / "report.html").read_text()
    studies = json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])["slow"]
    calls = [call for study in studies for call in study["calls"]]
    sizes = [len(json.dumps(call, separators=",:")) for call in calls]
    assert sum(sizes) - max(sizes) <= 1 << 20 <= sum(sizes)
    assert max(len(steps_of(call, "region")) for call in calls) == 150
    assert max(call["steps_left_out"] for call in calls) == 10

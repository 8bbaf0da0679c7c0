# SPDX-License-Identifier: MIT
"""Tables, --slowest, the exports and diff take a span as one call. See programs/spans.c."""

import json
import re

import pytest

from tests.command.test_diff import GUARD, diff, first_region, run  # noqa: F401 (a fixture)
from tests.host_report import DATA, as_json, export, perfgate
from tests.marks import MARK, QUICK, by_path, report, rows_in, tallied

MS = 1_000_000
FAULTS = "page-faults:u"
PARTS = ("running", "blocked", "preempted", "suspended")
NOTE = "</script><b>\x1b[2J\a\"&"


def on_both_backends(test):
    return pytest.mark.both_backends(pytest.mark.one_kernel(test))


def spans(words):
    return ["spans", *words.split()]


def row(self_ns=0, calls=0, total=0, blocked=0, preempted=0, suspended=None, ages=()):
    """In milliseconds. With suspended, the calls were spans. ages are those of the open ones."""
    made = {"sums": [calls, 0, total * MS, self_ns * MS, 0, blocked * MS, preempted * MS],
            "worst": [], "histogram": []}
    if suspended is not None:
        made["spans"] = [calls, total * MS, suspended * MS, len(ages), sum(ages) * MS, 0]
    return made


def with_rows(file, rows):
    """Writes a stored profile with these rows in place of its own."""
    data = (DATA / "durations-1.data").read_bytes()
    line = re.search(rb"\nperfgate durations (\d{12})\n", data)
    ids = {path: number for number, path in enumerate(["", *rows])}
    text = json.dumps({
        "format": 1, "rows": [{"path": ids[path], **made} for path, made in rows.items()],
        "paths": [{"parent": ids[path.rpartition(">")[0]], "flags": 0,
                   "name": path.rpartition(">")[2].encode().hex()} for path in ids]}).encode()
    file.write_bytes(data[:line.start() - int(line[1])] + text
                     + b"\nperfgate durations %012d\n" % len(text) + data[line.end():])
    return file


def table(text):
    """Each row's cells by their headings, without the spaces in them."""
    lines = re.search(r"^ region .*?\n(?! \S|   +\S)", text + "\n", re.M | re.S)[0].splitlines()
    cells = [re.sub(r"(\d) ([mun]?s\b)", r"\1\2", line).split() for line in lines]
    return {line[0]: dict(zip(cells[0], line)) for line in cells[1:]}


@pytest.mark.parametrize("rows, expected", [
    pytest.param({"get": row(20, 2, 100, 5, 1, suspended=70), "get>parse": row(10, 2, 10, 2)},
                 {"get": "22.0ms 7.00ms 1.00ms 70.0ms", "parse": "8.00ms 2.00ms 0ns -"},
                 id="one thread at a time"),
    pytest.param({"get": row(40, 1, 50, 30, suspended=10), "get>part": row(90, 3, 90, 60)},
                 {"get": "40.0ms 90.0ms 0ns 10.0ms"}, id="threads side by side"),
    pytest.param({"get": row(2, 1, 50, suspended=46), "get>db": row(2, 3, 400, 1, suspended=398)},
                 {"get": "3.00ms 1.00ms 0ns 46.0ms", "db": "1.00ms 1.00ms 0ns 398ms"},
                 id="inner spans side by side, or outliving"),
    pytest.param({"loop": row(30, 1, 100, 20), "get": row(70, 9, 500, 40, suspended=430)},
                 {"loop": "10.0ms 20.0ms 0ns -"}, id="a loop that enters spans of another path"),
    pytest.param({"get": row(15, 1, 50, suspended=40, ages=[100, 200])},
                 {"get": "15.0ms 0ns 0ns 335ms"}, id="open spans")])
def test_time_divides_into_running_waits_and_suspended(tmp_path, rows, expected):
    found = table(perfgate("report", "-i", with_rows(tmp_path / "a.data", rows)).stdout)
    assert {name: " ".join(found[name][part] for part in PARTS) for name in expected} == expected


def test_only_spans_have_suspended_time(tmp_path):
    assert "suspended" not in perfgate("report", "-i", DATA / "durations-1.data").stdout
    found = rows_in(as_json(with_rows(tmp_path / "a.data", {
        "get": row(20, 2, 100, suspended=70, ages=[5]), "get>parse": row(10, 2, 10)})))
    assert [found["get"]["calls"], found["get"]["unfinished"], found["get"]["time_ns"]["total"],
            found["get"]["time_ns"]["running"], found["get"]["wait_ns"]["suspended"]] == [
        3, 1, 105 * MS, 30 * MS, 75 * MS]
    assert "suspended" not in found["get>parse"]["wait_ns"]


def test_span_that_was_suspended_for_longer_than_it_took_is_damage(tmp_path):
    result = perfgate("report", "-i", with_rows(tmp_path / "a.data", {
        "get": row(1, 1, 5, suspended=6)}))
    assert (result.returncode, result.stdout) == (125, "") and "damaged" in result.stderr


# Of three spans, the pool ends two, and one stays open.
HANDED_ON = "b0:get b1:get b2:get e0 s10 l0 s30 p( x0 x1 ) s30"


def test_open_spans_stay_with_the_thread_that_began_them(host):
    host.run("perfgate", "stat", "--by-region", "--per-thread", "--gate-report=report",
             "-e", FAULTS, *spans(HANDED_ON))
    first, pool = [row for row in json.loads(host.read("report"))["by_region"] if row["calls"]]
    assert [(row["calls"], row["unfinished"]) for row in (first, pool)] == [(1, 1), (2, 0)]
    assert first["wait_ns"]["suspended"] == pytest.approx(first["time_ns"]["total"], abs=1e5)
    assert pool["time_ns"]["total"] - pool["wait_ns"]["suspended"] == pytest.approx(
        first["time_ns"]["self"], abs=1e5)


def test_intervals_and_repeats_count_each_span_once(host):
    lines = host.run("perfgate", "stat", "--by-region", "-x,", "-I", 20, "--summary", "-e", FAULTS,
                     *spans(HANDED_ON)).stderr
    for name, least in [("calls", 3), ("suspended", 130 * MS)]:
        *parts, whole = map(int, re.findall(rf"region:get,,{name},(\d+)", lines))
        assert len(parts) > 1 and sum(parts) == pytest.approx(whole, rel=0.01) and whole >= least
    found = tallied(host, "-r", 2, "-e", FAULTS, *spans(HANDED_ON))["get"]
    assert (found["calls"], found["unfinished"]) == (3, 1)


def slow_calls(machine, *argv):
    return report(machine, "--region=get", *argv or ["--slowest"])


def suspensions(found):
    """The causes that are suspension, and at least a fiftieth of a slow call."""
    return {">".join(cause["inside"]): cause["slow_ns"] for cause in found["causes"]
            if cause["kind"] == "suspended" and cause["slow_ns"] > found["slow"]["mean_ns"] / 50}


def request(backend=""):
    return f"b0:get e0 b1:cache b2:db e2 b3:query l2 l0 x1 {backend} x3 x2 e0 +reply - l0 x0 "


@on_both_backends
def test_slow_backend_is_named_with_no_flags(guest, backend):
    """Only a run that is told to use the module has to ask for durations."""
    guest.run("perfgate", "record", *["--durations"] * (backend == "module"),
              *spans(f"*2( *99( {request()}) {request('s300')})"))
    found = slow_calls(guest, "--slower-than=290ms")
    assert (found["slow"]["calls"], found["typical"]["calls"]) == (2, 198)
    assert {key: found["causes"][0][key] for key in ("kind", "inside", "certain")} == {
        "kind": "suspended", "inside": ["db", "query"], "certain": True}
    assert 290 * MS < found["causes"][0]["slow_ns"] <= found["slow"]["mean_ns"]
    assert found["inner_regions"][0]["name"] == "db"
    assert " suspended in db > query\n" in guest.run("perfgate", "report", "--slowest").stdout
    assert re.search(r"get has a long tail: .* First cause: \+\d+ ms suspended in db > query\n",
                     guest.run("perfgate", "report").stdout)


QUICK_CALLS = "*20( b0:get e0 m1 l0 x0 ) "


@pytest.mark.parametrize("slow_call, expected", [
    pytest.param("s100", [""], id="in a queue"),
    pytest.param("e0 b1:a b2:b l0 s50 x1 s50 x2", ["b"], id="side by side"),
    pytest.param("e0 b1:a l0 s50 x1 e0 b2:b l0 s50 x2", ["a", "b"], id="in turn"),
    pytest.param("e0 b1:a l0 x1 e0 b2:b l0 s100 x2 e0 b1:a l0 x1", ["b"], id="between short ones"),
    pytest.param("e0 +send b1:a - l0 s100 x1", ["send>a"], id="begun in a region"),
    pytest.param("e0 b1:outlives l0 s100", [""], id="not awaited")])
def test_suspension_goes_once_to_the_inner_span_that_was_awaited(host, slow_call, expected):
    host.run("perfgate", "record", "--durations", *QUICK, "-e", FAULTS,
             *spans(f"{QUICK_CALLS} b0:get {slow_call} x0 s5 b9:other x9"
                    + " x1" * ("outlives" in slow_call)))
    found = slow_calls(host)
    assert sorted(name for name, time in suspensions(found).items() if time > 40 * MS) == expected
    assert 99 * MS < sum(suspensions(found).values()) <= found["slow"]["mean_ns"] + 2


def test_calls_that_got_no_record_have_the_cause_of_those_that_did(host):
    host.run("perfgate", "record", "--durations", *QUICK, "-e", FAULTS, *spans(
        "*400( b0:get e0 l0 x0 b0:get e0 b1:db l0 s1 x1 x0 )"))
    found = slow_calls(host, "--slower-than=900us")
    assert suspensions(found)["db"] * found["slow"]["calls"] == pytest.approx(
        rows_in(report(host))["get>db"]["wait_ns"]["suspended"], rel=0.03)


def test_wait_of_one_thread_leaves_room_for_the_work_of_another(host):
    host.run("perfgate", "record", "--waits", *QUICK, "-e", "cpu-clock:u", "-c", MS // 4,
             *spans(f"{QUICK_CALLS} b0:get e0 p( e0 m300000 l0 ) l0 x0"))
    found = slow_calls(host, "--slowest", "--top=1000")
    assert found["slow"]["samples"] and sum(
        cause["slow_ns"] for cause in found["causes"] if cause["kind"] == "function"
    ) > 0.8 * found["slow"]["samples"] * MS / 4


# The slow call has 1 mark of its own, 2 on the pool, 4 in a job, 8 in an inner span, and 16 in a
# span that a region began. The 32 of another call come between, and 64 after its end.
INTERLEAVED = (QUICK_CALLS + f"b0:get n0:{NOTE} e0 m1 c3 b1:db +send b2:net - l0 p( e0 m2 l0 ) "
               "p( e3 m4 l3 ) e1 m8 l1 b5:get e5 m32 l5 x5 s200 p( e2 m16 l2 x2 ) x0 e1 m64 l1 x1")


@on_both_backends
def test_exports_follow_a_span_across_threads(guest, tmp_path):
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", MARK, *spans(INTERLEAVED))
    found = slow_calls(guest)
    assert (found["slow"]["samples"], found["typical"]["samples"]) == (31, 52)
    guest.run("perfgate", "report", "--slowest", "-o", "slow.data")
    assert by_path(guest, "slow.data") == {"get": 7, "get>db": 8, "get>send>net": 16}
    # perf's header has it too, in the command line.
    assert [guest.read_bytes(name).count(NOTE.encode()) for name in ("perf.data", "slow.data")
            ] == [2, 1]

    (tmp_path / "a.data").write_bytes(guest.read_bytes("perf.data"))
    file = export(tmp_path / "a.data", tmp_path / "a", "--format=firefox")
    profile = json.loads(file.read_text())
    [(data, length)] = [(data, end - start) for thread in profile["threads"] for data, start, end
                        in zip(*map(thread["markers"].get, ("data", "startTime", "endTime")))
                        if "note" in data]
    assert data["note"] == NOTE and 200 <= data["suspended"] <= length
    assert length * MS == pytest.approx(found["slow"]["mean_ns"], abs=1)
    assert {field["key"]: field["format"] for field in profile["meta"]["markerSchema"][0]["fields"]
            } == {"note": "string", "suspended": "duration"}
    for argv in [(), ("--slowest",), ("--format=folded",)]:
        assert not re.search("[\x1b\a]", guest.run("perfgate", "report", *argv).stdout)


@on_both_backends
def test_job_and_span_lie_in_the_plain_call_that_began_them(guest):
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", MARK, *spans(
        "*20( +get c0 p( e0 m1 l0 ) - ) "
        "+get c0 b1:db p( e0 m2 l0 e1 m4 l1 x1 ) s200 - p( e0 m8 l0 )"))
    found = slow_calls(guest)
    assert (found["slow"]["samples"], found["typical"]["samples"]) == (6, 20)


def test_time_in_spans_of_another_path_is_not_taken_for_running(host):
    host.run("perfgate", "record", *QUICK, *spans(
        "b0:other *20( +get m20000 - ) +get e0 s400 l0 - x0"))
    cause = slow_calls(host)["causes"][0]
    assert cause["kind"] == "unexplained" and "elsewhere" in cause["may_be"]


def with_spans(time, running, suspended, preempted=0):
    made = run({"get": time}, calls=1, waits=(0, preempted))
    made["by_region"][0]["time_ns"]["running"] = running
    made["by_region"][0]["wait_ns"]["suspended"] = suspended
    return [made] * 10


def test_diff_has_suspension_as_a_cause_and_a_metric(diff):  # noqa: F811
    old, new = with_spans(1000, 100, 900), with_spans(1500, 100, 1400)
    result = diff(old, new, GUARD, "--format=json")
    assert result.returncode == 1 and [
        (cause["kind"], cause["old"], cause["new"]) for cause in first_region(result)["causes"]
    ] == [("suspended", 900, 1400)]
    assert [diff(old, new, GUARD, f"--metric={metric}").returncode
            for metric in ("suspended", "running")] == [1, 0]


def test_preemption_of_threads_side_by_side_does_not_hide_a_regression(diff):  # noqa: F811
    result = diff(with_spans(1000, 4000, 0), with_spans(3000, 6000, 0, preempted=6000), GUARD,
                  "--format=json")
    assert first_region(result)["metrics"]["net"]["new"] == 1500

# SPDX-License-Identifier: MIT
"""Other viewers read the exports of perfgate report, and find the right totals."""

import contextlib
import json
import os
import re
import resource
import signal
import tempfile

import pytest

from tests.host_report import DATA, export, perfgate
from tests.marks import MARK
from tests.raw import eventually
from tests.vm.host import SetupError, cached, call

PROFILE = DATA / "run-1.data"
TOTALS = {"request": 320, "parse": 300, "reply": 4}
FIREFOX_LOADER = "@firefox-devtools/profiler-cli@0.10.0"


@pytest.mark.needs("libdevel-nytprof-perl")
def test_flamegraph_pl_finds_each_regions_samples(tmp_path):
    picture = call("perl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl",
                   export(PROFILE, tmp_path / "a.folded"))
    assert {name: int(count) for name, count in
            re.findall(r"<title>region:(\w+) \((\d+) samples", picture)} == TOTALS


def pprof(file, *argv):
    return call("go", "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", *argv, file)


@pytest.mark.needs("golang-go")
def test_pprof_focuses_on_a_region_or_a_path(tmp_path):
    file = export(PROFILE, tmp_path / "a.pb.gz")
    wanted = {f"region={name}": total for name, total in TOTALS.items()} | {"path=^request$": 20}
    assert {tag: int(re.search(r"accounting for (\d+),", pprof(file, f"-tagfocus={tag}"))[1])
            for tag in wanted} == wanted


@pytest.mark.needs("golang-go")
def test_pprof_has_waits_as_a_measure_of_their_own(tmp_path):
    file = export(DATA / "durations-1.data", tmp_path / "a.pb.gz")
    assert "accounting for 1," in pprof(file, "-sample_index=blocked-samples",
                                        "-tagfocus=region=idle")
    assert f"Type: {MARK}\n" in pprof(file)


@pytest.fixture
def firefox(conda_tool):
    """Loads a file into the Firefox Profiler's loader. The path of its socket must be short."""
    path = f"{conda_tool('nodejs=24')}/bin:{os.environ['PATH']}"
    prefix = cached("firefox-profiler", lambda directory: call(
        "npm", "install", "--prefix", directory, "--ignore-scripts", "--no-audit", "--no-fund",
        FIREFOX_LOADER, env={**os.environ, "PATH": path}))
    with tempfile.TemporaryDirectory() as sessions:
        def run(*argv):
            return call(prefix / "node_modules/.bin/profiler-cli", *argv,
                        env={"PATH": path, "PROFILER_CLI_SESSION_DIR": sessions})

        def answers():
            with contextlib.suppress(SetupError):
                run("status", "--session=test")
                return True
            return False

        def load(file):
            # The command gives its daemon half a second to start, and then leaves it starting.
            with contextlib.suppress(SetupError):
                run("load", file, "--session=test")
            eventually(answers, patience=60)
            return lambda *question: json.loads(run(*question, "--json", "--session=test"))

        yield load
        run("stop", "--all")


def test_firefox_profiler_has_the_samples_and_a_marker_for_each_call(firefox, tmp_path):
    def totals(node):
        return {node["name"]: node["totalSamples"],
                **{name: total for inner in node["children"] if inner["name"] in TOTALS
                   for name, total in totals(inner).items()}}

    ask = firefox(export(PROFILE, tmp_path / "a.json", "--format=firefox"))
    tree = ask("thread", "samples-top-down")["regularCallTree"]
    assert totals(tree) == {"<root>": 324, **TOTALS}
    rows = json.loads((DATA / "profile-1.json").read_text())["by_region"]
    markers = ask("thread", "markers")["byType"]
    assert {kind["markerName"]: (kind["count"], round(kind["durationStats"]["max"] * 1e6))
            for kind in markers} == {
        row["path"][-1]: (row["calls"], row["time_ns"]["max"]) for row in rows}


def for_tracker(source, form):
    return json.loads(perfgate("report", "-i", source, f"--format={form}").stdout)


@pytest.fixture
def three_runs(tmp_path):
    """In which request takes 100, 200 and 900 ns a call."""
    for time in (100, 900, 200):
        report = json.loads((DATA / "report-1.json").read_text())
        report["by_region"][0]["time_ns"]["total"] = 10 * time
        (tmp_path / f"{time}.json").write_text(json.dumps(report))
    return tmp_path


def test_github_action_benchmark_gets_the_median_for_a_call(three_runs):
    entries = {entry.pop("name"): entry for entry in for_tracker(three_runs, "github-benchmark")}
    assert entries["request: time"] == {"unit": "ns/call", "value": 200, "range": "100 to 900",
                                        "extra": "median of 3 runs"}
    assert entries[f"request > parse: {MARK}"]["value"] == 300 and len(entries) == 6


def test_bencher_gets_either_version_of_its_format(three_runs):
    old = for_tracker(three_runs, "bencher-v0")
    assert old["request"] == {"latency": {"value": 200, "lower_value": 100, "upper_value": 900},
                              MARK: {"value": 32, "lower_value": 32, "upper_value": 32}}
    assert for_tracker(three_runs, "bencher") == {
        name: [{"measures": measures}] for name, measures in old.items()}


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


@pytest.mark.parametrize("form", ["text", "json", "html", "folded", "firefox", "pprof", "bencher"])
def test_failed_export_leaves_the_older_file(tmp_path, form):
    older, cut = tmp_path / "older", tmp_path / "cut"
    older.write_text("before")
    cut.write_bytes(PROFILE.read_bytes()[:30_000])
    for source, options in [(cut, {}), (PROFILE, {"preexec_fn": fill_the_disk})]:
        result = perfgate("report", "-i", source, "-o", older, f"--format={form}", **options)
        assert (result.returncode, older.read_text()) == (125, "before")
        assert sorted(tmp_path.iterdir()) == [cut, older]


def test_export_never_replaces_its_input(tmp_path):
    (tmp_path / "a").write_bytes(PROFILE.read_bytes())
    assert perfgate("report", "-i", tmp_path / "a", "-o", f"{tmp_path}/./a").returncode == 125
    assert (tmp_path / "a").read_bytes() == PROFILE.read_bytes()

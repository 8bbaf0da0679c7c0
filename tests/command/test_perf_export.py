# SPDX-License-Identifier: MIT
"""perf's own tools find just the chosen samples in what report --format=perf writes."""

import json
import re
import stat

import pytest

from tests.command.test_function_names import FAULTS, build, record, run
from tests.host_report import DATA, export, perfgate
from tests.vm.host import call

PROGRAM = """
void parse(void) { PERFGATE_REGION("parse"); TOUCH(300); }
void reply(void) { PERFGATE_REGION("reply"); TOUCH(200); }
int main(void) { PERFGATE_REGION("request"); parse(); reply(); parse(); }
"""


def by_symbol(host, file):
    text = run(host, "perf", "report", "-i", file, "--stdio", "-q", "-g", "none", "--no-children",
               "-F", "sample,sym").stdout
    return {name: int(count) for count, name in re.findall(r"(\d+) +\[\.\] (\S+)", text)}


def report(host, *argv):
    return json.loads(run(host, "perfgate", "report", "--format=json", "--top=99", *argv).stdout)


@pytest.mark.parametrize("options", ["--durations", "-z -g --user-callchains"])
def test_perf_report_has_exactly_the_regions_samples(host, options):
    build(host, "app", PROGRAM, "-g")
    record(host, *options.split(), "./app")
    wanted = report(host, "--region=parse")["events"][FAULTS]
    run(host, "perfgate", "report", "--region=parse", "--format=perf", "-o", "part")
    found = by_symbol(host, "part")
    assert sum(found.values()) == wanted["samples"] and "reply" not in found
    assert found["parse"] == wanted["functions"][0]["samples"] >= 600
    again = report(host, "part")
    assert (again["events"][FAULTS], again["warnings"]) == (wanted, [])
    assert stat.S_IMODE((host.cwd / "part").stat().st_mode) == 0o600


def test_perf_annotate_reads_an_export_after_the_program_has_gone(host):
    build(host, "app", PROGRAM, "-g")
    record(host, "./app")
    run(host, "perfgate", "report", "--region=reply", "-o", "part.data")
    host.run("rm", "app")
    text = run(host, "perf", "annotate", "-i", "part.data", "--stdio", "-n", "reply").stdout
    assert re.search(r"^ +200 +: +[0-9a-f]+:", text, re.M)


def test_stream_that_was_saved_is_exported_as_a_file(host):
    build(host, "app", PROGRAM)
    host.run("sh", "-c", f"perfgate record --by-region -c1 -e {FAULTS} -o - ./app | cat >stream")
    run(host, "perfgate", "report", "stream", "--region=reply", "-o", "part.data")
    assert round(by_symbol(host, "part.data")["reply"], -1) == 200


def samples(file):
    return len(call("perf", "script", "-f", "-i", file, "-G", "-F", "tid").split())


@pytest.mark.parametrize("argv, count", [
    (["--region=request", "--slowest=10%"], 302), (["--region=request"], 320),
    (["--region=idle", "-e", "blocked"], 1)])
def test_export_has_the_samples_of_slow_calls_and_waits_only_if_asked(tmp_path, argv, count):
    assert samples(export(DATA / "durations-1.data", tmp_path / "part.data", *argv)) == count


@pytest.mark.parametrize("file, argv, words", [
    ("run-1.data", [], "-o part.data"), ("run-1.data", ["-o", "/dev/null"], "regular file"),
    ("run-1.data", ["--region=no", "-o", "part.data"], "  parse\n"),
    ("journal-1.data", ["-o", "part.data"], "Record it again")])
def test_export_that_cannot_be_made_leaves_no_file(tmp_path, file, argv, words):
    result = perfgate("report", DATA / file, "--format=perf", *argv, cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (125, []) and words in result.stderr

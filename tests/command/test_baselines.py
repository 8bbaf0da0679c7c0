# SPDX-License-Identifier: MIT
"""The files that people keep: each release's opens whole, and a spoilt one gets a message."""

import gzip
import json

import pytest

from tests.host_report import DATA, as_json, perfgate
from tests.marks import MARK, QUICK, report, report_of, steps

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

REPORT = (DATA / "report-1.json").read_text()


def figures(file):
    result = perfgate("diff", "--format=json", "--fail-above=0%", "--allow=noise", file, file)
    assert result.returncode == 0, result.stderr
    return {">".join(region["path"]): {name: entry["new"]
                                       for name, entry in region["metrics"].items()}
            for region in json.loads(result.stdout)["regions"]}


@pytest.mark.parametrize("name, parse_ns", [
    ("report-1.json", 452_417), ("profile-1.json", 2_442_592), ("run-1.data", 2_442_592)])
def test_stored_file_opens_whole(name, parse_ns):
    found = figures(DATA / name)
    assert {path: (row["calls"], row[MARK]) for path, row in found.items()} == {
        "request": (10, 32), "request>parse": (1, 300), "reply": (1, 4)}
    assert found["request>parse"]["time"] == parse_ns


def test_stored_report_with_no_format_key_opens():
    assert figures(DATA / "report-0.json") == {"(gate)": {"time": 6_501_570}}


def test_stored_profile_says_what_was_run():
    run = as_json(DATA / "run-1.data")["run"]
    assert (run["invocation"][:3], run["machine"]["cpus"], run["samples_kept"]) == (
        ["perfgate", "record", "--durations"], 2, 324)


def test_profile_keeps_its_run_and_the_runs_warnings(guest):
    found = report_of(guest, "record", "--by-region", *QUICK, "-c", 1, "-e", MARK,
                      *steps("push:a m3 pop pop"))
    kept = report(guest)
    assert found["warned"] == ["stray-pop"] and kept["warnings"] == found["warnings"]
    assert kept["run"]["invocation"] == found["invocation"]
    assert kept["run"]["machine"]["kernel"] == guest.kernel.release


@pytest.mark.parametrize("saved", [
    REPORT.replace("\n", "\r\n").encode("utf-8-sig"),
    ("\n" + REPORT.replace("  ", "\t") + "\n\n").encode(),
    json.dumps(json.loads(REPORT), sort_keys=True).encode(),
    json.dumps(json.loads(REPORT, parse_int=float)).encode(),
], ids=["Notepad", "tabs", "sorted", "floats"])
def test_report_that_went_through_an_editor_gives_the_same(tmp_path, saved):
    (tmp_path / "saved.json").write_bytes(saved)
    assert figures(tmp_path / "saved.json") == figures(DATA / "report-1.json")


SPOILT = {
    "is empty": b"",
    "cut short": REPORT[:3000].encode(),
    "Upgrade": REPORT.replace('"format": 1', '"format": 2').encode(),
    "reads up to 1": (DATA / "run-1.data").read_bytes().replace(b'"format":1,"version"',
                                                                b'"format":2,"version"'),
    "no text in UTF-8": REPORT.encode("utf-16"),
    "as UTF-8": REPORT.encode("utf-16-be"),
    "unpack it": gzip.compress(REPORT.encode(), mtime=0),
    "no report of perfgate's": b'{"benchmarks": []}',
    "stat -j": b'{"counter-value": "1"}\n{"counter-value": "2"}\n',
    "in line 3": REPORT.replace('"format": 1,', '"format": 1').encode(),
    '"calls"': REPORT.replace('"calls": 10', '"calls": "10"').encode(),
    "save it as UTF-8": REPORT.replace("reply", "r\xe9ply").encode("latin-1"),
}


@pytest.mark.parametrize("words", SPOILT)
def test_spoilt_file_gets_a_message_that_says_how(tmp_path, words):
    (tmp_path / "file").write_bytes(SPOILT[words])
    for argv in [("diff", tmp_path / "file", DATA / "report-1.json"),
                 ("report", "--format=html", "-i", tmp_path / "file")]:
        result = perfgate(*argv)
        assert (result.returncode, result.stdout) == (125, "") and words in result.stderr

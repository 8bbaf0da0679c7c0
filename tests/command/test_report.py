# SPDX-License-Identifier: MIT
"""perfgate report. Most tests read a stored file on the host, which has no module."""

import json

import pytest

from tests.host_report import DATA, perfgate, stored_warnings
from tests.marks import MARK, QUICK, labelled, report, steps

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

# perfgate record --by-region -c 1 -e MARK, with labels of version 1. It must always open.
STORED = DATA / "labels-1.data"
STORED_PATHS = {("request",): 20, ("request", "parse"): 300, ("reply",): 4}

# Each name, and how it is shown.
AWKWARD = {
    b"a;b": "a;b",
    b"\"quoted' \\": "\"quoted' \\x5c",
    b"two\nlines\t": r"two\x0alines\x09",
    b"\x1b[31mred": r"\x1b[31mred",
    b"\xff\xfe": r"\xff\xfe",
    b"gr\xc3\xbcn": "gr\u00fcn",
    b"\x1e1\t1\t0": r"\x1e1\x091\x090",
}


def on_host(*argv, file=STORED):
    return perfgate("report", "-i", file, *argv)


def test_stored_file_opens_whole():
    found = json.loads(on_host("--format=json").stdout)
    assert (found["format"], found["labelled"], stored_warnings(found)) == (1, True, [])
    rows = {tuple(row["path"]): row["samples"][MARK] for row in found["by_region"]}
    assert {path: row["self"] for path, row in rows.items()} == STORED_PATHS
    assert rows["request",]["total"] == 320


def test_stored_file_gets_no_names_from_this_machines_libc():
    found = json.loads(on_host("--format=json").stdout)
    assert [(entry["name"], entry["file"]) for entry in found["events"][MARK]["functions"]] == [
        ("[unknown]", "libc.so.6")]


def test_text_is_a_tree_with_total_and_self_shares():
    result = on_host("--top=0")
    assert result.stdout.partition("\n\n")[2] == f"""\
{MARK}: 324 samples

  total    self  samples  region
  98.8%    6.2%      320  request
  92.6%   92.6%      300    parse
   1.2%    1.2%        4  reply
"""


def test_folded_stacks_begin_with_the_regions():
    stacks = [line.rsplit(" ", 1) for line in on_host("--format=folded").stdout.splitlines()]
    assert {stack.rpartition(";")[0]: int(count) for stack, count in stacks} == {
        ";".join(f"region:{name}" for name in path): count for path, count in STORED_PATHS.items()}


def test_region_keeps_the_paths_that_have_its_name():
    found = json.loads(on_host("--format=json", "--region=parse", "--region=reply").stdout)
    assert found["events"][MARK]["samples"] == 304


@pytest.mark.parametrize("argv, words", [
    (["--region=prase"], "  parse\n"), (["--event=cycles"], f"  {MARK}\n"),
    (["--format=xml"], "text|json|html"), (["--top=-1"], "from 0"),
    (["--region"], "missing"), (["extra"], "one file"), (["-i", "absent"], "record --by-region")])
def test_bad_arguments_name_the_fix(argv, words):
    result = on_host(*argv)
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


@pytest.mark.parametrize("damage, words", [
    (lambda data: b"", "is empty"),
    (lambda data: b"some notes\n" * 100, "no perf.data"),
    (lambda data: data[:len(data) // 2], "cut short"),
    (lambda data: data.replace(b"\1PGBL", b"\2PGBL"), "Upgrade"),
], ids=["empty", "text", "cut short", "newer"])
def test_file_that_cannot_be_read_whole_gives_no_report(tmp_path, damage, words):
    (tmp_path / "perf.data").write_bytes(damage(STORED.read_bytes()))
    result = on_host(file=tmp_path / "perf.data")
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


def test_names_stay_text_in_every_format(guest):
    guest.write("words", b"".join(b"push:%s\0m1\0pop\0" % name for name in AWKWARD))
    assert labelled(guest, "xargs", "-0", "-a", "words", "steps") == {
        name.decode(errors="replace"): 1 for name in AWKWARD}
    text = guest.run("perfgate", "report", "--top=0").stdout.partition("  region\n")[2].splitlines()
    assert {line.split(None, 3)[3] for line in text} == set(AWKWARD.values())
    folded = guest.run("perfgate", "report", "--format=folded").stdout.splitlines()
    assert {line.split(";")[0] for line in folded} == {
        "region:" + name.replace(";", r"\x3b") for name in AWKWARD.values()}


def test_folded_stacks_have_the_call_chain_from_its_root(guest):
    guest.run("perfgate", "record", "--by-region", *QUICK, "--call-graph=dwarf,1024", "-c", 1,
              "-e", MARK, *steps("push:a m3 pop"))
    [line] = guest.run("perfgate", "report", "--format=folded", "--no-inline").stdout.splitlines()
    assert line.startswith("region:a;") and line.endswith((";act;syscall 3", ";act 3"))


def test_file_with_no_labels_gives_a_plain_profile_and_says_how_to_get_them(guest):
    guest.run("perf", "record", *QUICK, "-c", 1, "-e", MARK, *steps("push:a m7 pop"))
    guest.run("chmod", "a+r", "perf.data")
    guest.unload()
    result = guest.run("perfgate", "report")
    assert result.stdout.splitlines()[-1].split()[:3] in (["100.0%", "7", "syscall"],
                                                          ["100.0%", "7", "act"])
    assert "perfgate record --by-region" in result.stderr
    assert "no labels" in guest.run("perfgate", "report", "--region=a", check=False).stderr


@pytest.mark.cpus(2)
def test_samples_that_found_no_room_are_reported(guest):
    perf = guest.spawn("perfgate", "record", "--by-region", *QUICK, "-m", 1, "-c", 1, "-e", MARK,
                       "taskset", 1, *steps("push:a say wait m500 say wait burn:300 m1 pop"))
    recorder = guest.read(f"/proc/{perf.readline().split()[0]}/stat").split()[3]
    guest.run("sh", "-c", f"kill -STOP {recorder}")
    perf.write("\n")
    perf.readline()
    guest.run("sh", "-c", f"kill -CONT {recorder}")
    perf.close_stdin()
    perf.wait(check=True)
    found = report(guest)
    [warning] = found["warnings"]
    assert warning["id"] == "lost-samples"
    assert int(warning["message"].split()[0]) + found["events"][MARK]["samples"] == 501


@pytest.mark.kernels("6.12")
@pytest.mark.in_guest
def test_paths_past_the_limit_share_one_row(guest, tmp_path):
    guest.run("perfgate", "record", "--by-region", *QUICK, "-m", 4096, "-c", 1, "-e", MARK,
              "names", "many", 65_540)
    (tmp_path / "perf.data").write_bytes(guest.read_bytes("perf.data"))
    found = json.loads(on_host("--format=json", "--top=0", file=tmp_path / "perf.data").stdout)
    rows = {row["path"][0]: row["samples"][MARK]["total"] for row in found["by_region"]}
    assert rows.pop("(other)") == 4 and set(rows.values()) == {1} and len(rows) == 65_536
    assert stored_warnings(found) == ["many-paths"]

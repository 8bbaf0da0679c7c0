# SPDX-License-Identifier: MIT
"""What a release has promised stays true. Each line of released.txt is one such fact.

New facts are allowed. With PERFGATE_PIN=1 in the environment, they are added to the file.
"""

import json
import os
import re

import pytest

from tests.host_report import DATA, as_json
from tests.marks import MARK, steps
from tests.needs import FOR_EACH_ABI
from tests.raised import warning_ids
from tests.vm.host import BUILD, SOURCE, call, locked

PINNED = SOURCE / "tests/released.txt"
COMMAND = BUILD / "bin/perfgate"


def assert_kept(kind, facts):
    facts = {f"{kind} {fact}" for fact in facts}
    with locked(BUILD / "released"):
        lines = set(PINNED.read_text().splitlines())
        if os.environ.get("PERFGATE_PIN") == "1":
            lines |= facts
            PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
    promised = {line for line in lines if line.startswith(f"{kind} ")}
    assert promised
    assert sorted(promised - facts) == []


@pytest.mark.parametrize("compiler", FOR_EACH_ABI)
def test_constants_ioctl_numbers_and_layouts_are_as_released(compiler):
    header = re.sub(r"/\*.*?\*/", "", (SOURCE / "uapi/perfgate.h").read_text(), flags=re.S)
    values = {name: name for name in re.findall(r"#define (PERFGATE_\w+) [^\"]", header)}
    # An operand has at most 32 bits.
    for name in re.findall(r"#define (PERFGATE_\w+) 0x\w{16}ULL", header):
        values[f"{name} high"] = f"(int)({values.pop(name)} >> 32)"
        values[f"{name} low"] = f"(int){name}"
    for struct, body in re.findall(r"^struct (\w+) {(.*?)}", header, re.S | re.M):
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            values[f"{struct}.{field} offset"] = f"__builtin_offsetof(struct {struct}, {field})"
            values[f"{struct}.{field} size"] = f"sizeof(((struct {struct} *)0)->{field})"
    # The compiler writes the numbers into its assembly, so nothing has to run.
    body = "".join(f'asm("FACT {name} %c0" :: "i"({value}));' for name, value in values.items())
    assembly = call(compiler, "-S", "-o", "-", "-xc", "-include", SOURCE / "uapi/perfgate.h", "-",
                    input=f"void facts(void) {{ {body} }}")
    strings = re.findall(r'#define (PERFGATE_\w+ ".*")', header)
    assert_kept("uapi", re.findall(r"FACT (.*)", assembly) + strings)


def test_the_library_has_its_released_name_symbols_and_prototypes(tmp_path):
    library = BUILD / "lib/libperfgate.so"
    call("gcc", "-fsyntax-only", "-aux-info", tmp_path / "prototypes", "-I", BUILD / "include",
         "-xc", BUILD / "include/perfgate.h")
    # A symbol stays usable when a newer version of it becomes the default.
    symbols = re.findall(r" T (\S+)", call("nm", "-D", library).replace("@@", "@"))
    assert_kept("library", [
        *symbols, *re.findall(r"soname: \S+", call("readelf", "-d", library)),
        *re.findall(r"extern (.*\bperfgate_\w+ \(.*);", (tmp_path / "prototypes").read_text())])


def test_commands_and_gate_options_keep_their_names_and_choices():
    assert_kept("command", re.findall(r"^  (\w+)", call(COMMAND, "--help"), re.M))
    text = "".join(call(COMMAND, command, "--help") for command in ("record", "stat", "run"))
    assert_kept("option", [
        name + choice for name, value in re.findall(r"^  (--[a-z-]+=?)(\S*)", text, re.M)
        for choice in (value.split("|") if value.islower() else [""])])


def test_warnings_keep_their_ids():
    assert_kept("warning", warning_ids())


def test_every_warning_has_both_a_rule_and_a_message():
    rules = "".join(path.read_text() for path in SOURCE.glob("tools/*/warnings.c"))
    assert set(re.findall(r'(?:^\t{|list,) "([a-z-]+)",', rules, re.M)) == warning_ids()


def test_every_warning_is_in_the_manual():
    """That a test sees each one raised is checked at the end of a whole run: see raised.py."""
    manual = (SOURCE / "docs/command.md").read_text().partition("## Warnings")[2]
    manual = manual.partition("\n## ")[0]
    assert sorted(re.findall(r"^\| `([a-z-]+)` \|.*\|$", manual, re.M)) == sorted(warning_ids())


def keys(value, path):
    """The path and type of all that is in a JSON value."""
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}.{name}")}
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    return {path if value is None else f"{path} {type(value).__name__}"}


@pytest.mark.kernels("6.12")
def test_json_keeps_its_keys_and_their_types(guest):
    def output(*argv, **options):
        return json.loads(guest.run("perfgate", *argv, check=False, **options).stdout)

    stat = ("stat", "--gate-report=/dev/stdout", "-e", MARK)
    reports = [output(*stat, *steps("on m1 off")), output(*stat, "true")]
    guest.spawn("perfgate", "run", "print_signals").readline()
    profile = output("report", "--format=json", "-f", "-i", DATA / "labels-1.data")
    stored = ("report", "--format=json", "-f", "-i", DATA / "durations-1.data")
    timed, slow = output(*stored), output(*stored, "--region=request", "--slowest=10%")
    changes, noted = (output("diff", "--format=json", "--fail-above=5%", "-f",
                             DATA / old, DATA / "run-1.data")
                      for old in ("durations-1.data", "labels-1.data"))
    with_run = output("report", "--format=json", "-f", "-i", DATA / "run-1.data")
    doctor = output("doctor", "--json", env={"PERF": "false"})
    assert_kept("check", [check["id"] for check in doctor["checks"]])
    assert_kept("json", keys(reports[0], "report") | keys(reports[1], "report")
                | keys(output("status", "--json"), "status") | keys(doctor, "doctor")
                | keys(profile, "profile") | keys(timed, "profile") | keys(slow, "slow")
                | keys(with_run, "profile") | keys(changes, "diff") | keys(noted, "diff"))


def test_json_of_spans_and_of_one_call_keeps_its_keys_and_their_types():
    def facts(name, *argv):
        # Which warnings a stored file gets depends on the machine's libc.
        return keys({**as_json(DATA / "spans-1.data", *argv), "warnings": []}, name)

    assert_kept("spans-json", facts("profile") | facts("call", "--region=get", "--call=1")
                | facts("slow", "--region=get", "--slowest=10%"))

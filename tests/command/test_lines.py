# SPDX-License-Identifier: MIT
"""Source lines and inlined functions. Each line of the program makes its own number of faults."""

import json
import re

import pytest

from tests.command.test_function_names import FAULTS, record, run
from tests.vm.host import BUILD, call

PROGRAM = """\
#include <sys/mman.h>
#include <perfgate/region.h>
#define INLINE static inline __attribute__((always_inline))
#define TOUCH(first, count) for (long i = 0; i < count; i++) memory[(first + i) * 65536] = '\\n'
volatile char *memory;
INLINE void hash(void) { TOUCH(0, 400); }
INLINE void copy(void) { TOUCH(400, 100); }
__attribute__((noinline)) static void store(void) {
    hash();
    copy();
    TOUCH(500, 200);
}
INLINE void serve(void) { store(); }
void other(void);
int main(void) {
    memory = (char *)mmap(0, 1000 * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    madvise((void *)memory, 1000 * 65536, MADV_NOHUGEPAGE);
    PERFGATE_REGION("request");
    serve();
    other();
}
"""
OTHER = """\
extern volatile char *memory;
__attribute__((noinline)) static void store(void) {
    for (long i = 700; i < 1000; i++) memory[i * 65536] = 1;
}
void other(void) { store(); }
"""
LINES = [("app.c", 6, "hash", "store", 400), ("other.c", 3, "store", None, 300),
         ("app.c", 11, "store", None, 200), ("app.c", 7, "copy", "store", 100)]


def build(host, *flags, compiler="gcc"):
    host.write("app.c", PROGRAM)
    host.write("other.c", OTHER)
    host.run(compiler, "-O1", "-I", BUILD / "include", "app.c", "other.c", "-o", "app",
             "-Wl,--build-id", *flags)


def report(host, *argv):
    return run(host, "perfgate", "report", *argv).stdout


def lines(host):
    row, = json.loads(report(host, "--lines", "--format=json"))["by_region"]
    return [(line["source"] and line["source"].removeprefix(f"{host.cwd}/"), line["line"],
             line["function"], line.get("inlined_in"), line["samples"])
            for line in row["lines"][FAULTS] if line["samples"] > 50]


def stacks(host, *argv):
    """From main on."""
    return {stack: int(count) for stack, count in re.findall(
        r"\b(main;.*) (\d{3})$", report(host, "--format=folded", *argv), re.M)}


@pytest.mark.parametrize("flags", ["-g", "-g -no-pie", "-g -gsplit-dwarf"])
def test_each_line_has_its_samples_though_two_functions_share_a_name(host, flags):
    build(host, *flags.split())
    record(host, "./app")
    assert lines(host) == LINES


@pytest.mark.needs("clang")
def test_lines_of_clang_whose_units_are_in_no_index(host):
    build(host, "-g", compiler="clang")
    record(host, "./app")
    assert lines(host) == LINES


def test_code_is_shown_only_as_it_was_built_and_lines_outlive_a_rebuild(host):
    build(host, "-g")
    record(host, "./app")
    assert re.search(r" 400  app.c:6 in hash, inlined in store\n +INLINE void hash\(void\) {",
                     report(host, "--lines"))
    host.write("app.c", "\n\n" + PROGRAM)
    assert "INLINE" not in report(host, "--lines")
    host.run("gcc", "-g", "-I", BUILD / "include", "app.c", "other.c", "-o", "app")
    assert lines(host) == LINES


def test_without_debug_information_samples_are_listed_by_function(host):
    build(host)
    record(host, "./app")
    assert lines(host) == [(None, None, "store", None, 1000)]
    assert " 1000  no line, in store (app)\n" in report(host, "--lines")


@pytest.mark.lengthy
def test_stacks_have_inlined_functions_among_callers_too(host):
    build(host, "-g")
    record(host, "-m512", "--user-callchains", "--call-graph=dwarf,512", "./app")
    assert stacks(host) == {"main;serve;store;hash": 400, "main;serve;store;copy": 100,
                            "main;serve;store": 200, "main;other;store": 300}
    assert stacks(host, "--no-inline") == {"main;store": 700, "main;other;store": 300}


@pytest.mark.needs("golang-go")
def test_pprof_has_lines_and_can_disassemble(host):
    def pprof(*argv):
        return call("go", "tool", "pprof", *argv, f"{host.cwd}/a.pb.gz")

    build(host, "-g")
    record(host, "./app")
    report(host, "-o", "a.pb.gz")
    assert re.search(r"^ +400 .* hash \S+/app.c:6 \(inline\)$", pprof("-top", "-lines"), re.M)
    assert re.search(r"^ +400 +400 +[0-9a-f]+: \w+", pprof("-disasm=store"), re.M)

# SPDX-License-Identifier: MIT
"""Each function has a name of its own, and a profile never gets the names of another build."""

import json
import re

import pytest

from tests.marks import MARK, QUICK, report, steps
from tests.vm.host import BUILD

FAULTS = "page-faults:u"
PRELUDE = """
#include <sys/mman.h>
#include <perfgate/region.h>
/* One page fault for each page, in the function itself. */
#define TOUCH(pages) do { \\
    volatile char *p = (char *)mmap(0, (pages) * 65536L, PROT_READ | PROT_WRITE, \\
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \\
    madvise((void *)p, (pages) * 65536L, MADV_NOHUGEPAGE); \\
    for (long i = 0; i < (pages); i++) \\
        p[i * 65536] = 1; \\
} while (0)
"""
OVERLOADS = """
void encode(int) { TOUCH(WHOLE); }
void encode(const char *) { TOUCH(TEXT); }
void parse(PARAMETER) { TOUCH(PARSE); }
int main() { PERFGATE_REGION("request"); encode(1); encode("x"); parse(1); }
"""
# The second build has cold() where the first had hot().
SWAPPED = """
void FIRST(void) { TOUCH(300); }
void SECOND(void) { TOUCH(300); }
void work(void) { hot(); }
"""
MAIN = 'void work(void);\nint main(void) { PERFGATE_REGION("request"); work(); }\n'
BEFORE, AFTER = ("-DFIRST=hot", "-DSECOND=cold"), ("-DFIRST=cold", "-DSECOND=hot")


def build(host, name, source, *flags, language="c"):
    compiler = "g++" if language == "c++" else "gcc"
    host.run(compiler, "-I", BUILD / "include", "-x", language, "-", "-o", name, "-Wl,--build-id",
             *flags, input=PRELUDE + source)


def run(host, *argv, config="", **options):
    """With a build-ID cache of its own, and perf's defaults."""
    host.write("perfconfig", f"[buildid]\ndir = {host.cwd}/cache\n{config}")
    return host.run(*argv, env={"PERF_CONFIG": f"{host.cwd}/perfconfig"}, **options)


def record(host, *argv, file="perf.data", **options):
    run(host, "perfgate", "record", "--by-region", "--no-bpf-event", "-o", file, "-c", 1,
        "-e", FAULTS, *argv, **options)


def functions(host, *argv):
    """Those that did the work, and the warnings. A few faults come from loading code."""
    found = json.loads(run(host, "perfgate", "report", "--format=json", "--top=99", *argv).stdout)
    return ({entry["name"]: round(entry["samples"], -2)
             for entry in found["events"][FAULTS]["functions"] if entry["samples"] > 50},
            [warning["id"] for warning in found["warnings"]])


def record_overloads(host, file="perf.data", **changes):
    macros = {"WHOLE": 300, "TEXT": 200, "PARSE": 400, "PARAMETER": "int", **changes}
    build(host, "app", OVERLOADS, *(f"-D{key}={value}" for key, value in macros.items()),
          language="c++")
    record(host, "./app", file=file)


@pytest.mark.needs("g++")
def test_overloads_are_apart_in_every_format_and_other_names_stay_short(host):
    record_overloads(host)
    assert functions(host) == ({"parse": 400, "encode(int)": 300, "encode(char const*)": 200}, [])
    for form in "text", "folded", "firefox", "html", "pprof":
        run(host, "perfgate", "report", f"--format={form}", "-o", "out")
        text = host.run("sh", "-c", "gzip -cdf <out | tr -cd '[:print:]'").stdout
        assert "encode(int)" in text and "encode(char const*)" in text, form
        assert "parse(int)" not in re.sub(r'"signature": ?"[^"]*"', "", text), form


@pytest.mark.needs("g++")
def test_methods_templates_and_lambdas_lose_only_what_is_not_needed(host):
    build(host, "app", """
        struct shelf {
            void get() { TOUCH(100); }
            void get() const { TOUCH(200); }
            void operator()(void (*)(int)) { TOUCH(300); }
            template <class T> unsigned long operator<<(T) { TOUCH(400); return 0; }
        };
        template <class T> unsigned long put(T) { TOUCH(500); return 0; }
        int main()
        {
            PERFGATE_REGION("request");
            shelf one;
            const shelf &other = one;
            one.get(), other.get(), one(0), one << 1, put(1UL);
            [](int) { TOUCH(600); }(1);
        }""", language="c++")
    record(host, "./app")
    assert functions(host)[0] == {
        "shelf::get()": 100, "shelf::get() const": 200, "shelf::operator()": 300,
        "shelf::operator<< <int>": 400, "put<unsigned long>": 500,
        "main::{lambda(int)#1}::operator()": 600}


def test_rust_names_are_readable_in_both_manglings(host):
    build(host, "app", """
        void a(void) asm("_ZN4shop4sort17h0123456789abcdefE");
        void b(void) asm("_ZN4shop4sort17hfedcba9876543210E");
        void c(void) asm("_RNvCs1234_4shop4scan");
        void a(void) { TOUCH(100); }
        void b(void) { TOUCH(100); }
        void c(void) { TOUCH(300); }
        int main(void) { PERFGATE_REGION("request"); a(); b(); c(); }""")
    record(host, "./app")
    assert functions(host)[0] == {"shop::sort": 200, "shop::scan": 300}


def test_brackets_in_a_symbol_or_a_path_do_not_confuse_the_two(host):
    host.run("mkdir", "-p", "a (/b")
    build(host, "a (/b/app (2)", """
        void work(void) asm("\\"odd (/name)\\"");
        void work(void) { TOUCH(300); }""" + MAIN)
    record(host, "./a (/b/app (2)")
    assert "odd (/name) (app (2))\n" in run(host, "perfgate", "report").stdout


def causes(host, old="old.data"):
    found = json.loads(run(host, "perfgate", "diff", "--format=json", old, "new.data").stdout)
    return [(cause["name"], round(cause["old"], -2), round(cause["new"], -2))
            for cause in found["regions"][0]["causes"]]


@pytest.mark.parametrize("old, new, expected", [
    ({}, {"WHOLE": 100, "TEXT": 900}, [("encode(char const*)", 200, 900),
                                       ("encode(int)", 300, 100)]),
    ({"TEXT": 0}, {"TEXT": 900}, [("encode(char const*)", 0, 900)]),
    ({}, {"PARAMETER": "long", "TEXT": 500}, [("encode(char const*)", 200, 500)]),
    ({}, {"PARAMETER": "long", "PARSE": 900}, [("parse", 400, 900)]),
], ids=["one overload", "new overload", "new parameters alone", "new parameters and cost"])
@pytest.mark.needs("g++")
def test_diff_names_the_overload_that_changed(host, old, new, expected):
    record_overloads(host, "old.data", **old)
    record_overloads(host, "new.data", **new)
    run(host, "perfgate", "report", "-i", "old.data", "--top=1000000", "-o", "old.json")
    assert causes(host) == causes(host, "old.json") == expected


@pytest.mark.needs("g++")
def test_baseline_without_signatures_is_compared_with_all_overloads_together(host):
    record_overloads(host, "old.data")
    record_overloads(host, "new.data", TEXT=900)
    saved = run(host, "perfgate", "report", "-i", "old.data", "--top=1000000",
                "--format=json").stdout
    host.write("old.json", re.sub(r'"signature": ?"[^"]*",|(?<=encode)\([^)]*\)', "", saved))
    assert causes(host, "old.json") == [("encode", 500, 1200)]


NAMED, NAMELESS = ({"hot": 300}, []), ({"[unknown]": 300}, ["changed-program"])
SKIP = "[record]\nbuild-id = skip\n"


@pytest.mark.parametrize("replace", ["rm app; cp after app", "cat after >app", "mv after app"])
@pytest.mark.parametrize("options, config, flags, expected", [
    ([], "", [], NAMED), (["-z"], "", [], NAMED), (["-z", "-N"], "", [], NAMELESS),
    (["-B"], "", [], NAMELESS), ([], SKIP, [], NAMELESS),
    ([], "", ["-Wl,--build-id=none"], NAMELESS),
], ids=["plain", "-z", "-z -N", "-B", "skipped in the configuration", "no build ID"])
def test_rebuilt_program_lends_no_names(host, options, config, flags, expected, replace):
    build(host, "app", SWAPPED + MAIN, *BEFORE, *flags)
    build(host, "after", SWAPPED + MAIN, *AFTER, *flags)
    record(host, *options, "./app", config=config)
    assert functions(host) == NAMED
    host.run("sh", "-c", replace)
    found = functions(host)
    # perf's cache holds a hard link, so writing in place spoils that too.
    assert found == (NAMELESS if replace.startswith("cat") else expected)


@pytest.mark.parametrize("option", ["-z", "-B"])
def test_profile_knows_its_build_again_when_that_is_back(host, option):
    build(host, "app", SWAPPED + MAIN, *BEFORE)
    record(host, option, "-N", "./app")
    host.run("sh", "-c", "cp app copy; mv copy app")
    assert functions(host) == NAMED


def test_stripped_program_is_not_taken_for_a_changed_one(host):
    build(host, "app", SWAPPED + MAIN, *BEFORE, "-s")
    record(host, "-z", "./app")
    assert functions(host) == ({"[unknown]": 300}, [])


def test_updated_library_lends_no_names_to_a_copy_of_the_profile(host):
    build(host, "libwork.so", SWAPPED, "-shared", "-fPIC", *BEFORE)
    build(host, "update", SWAPPED, "-shared", "-fPIC", *AFTER)
    build(host, "app", MAIN, f"-L{host.cwd}", "-lwork", "-Wl,-rpath,$ORIGIN")
    record(host, "./app", config=SKIP)
    host.run("sh", "-c", "mv update libwork.so; cp perf.data copy.data")
    assert functions(host, "-i", "copy.data") == NAMELESS


def test_program_that_is_replaced_during_the_run_lends_no_names(host):
    build(host, "app", SWAPPED + MAIN, *BEFORE)
    build(host, "after", SWAPPED + MAIN, *AFTER)
    record(host, "sh", "-c", "./app; cp after next; mv next app")
    assert functions(host) == NAMELESS


def test_program_that_is_made_during_the_run_has_its_names(host):
    build(host, "before", SWAPPED + MAIN, *BEFORE)
    record(host, "sh", "-c", "cp before app; ./app")
    assert functions(host) == NAMED


@pytest.mark.kernels("5.10", "6.12")
def test_compressed_profile_has_its_names_with_the_module(guest):
    guest.run("perfgate", "record", "--by-region", "-z", *QUICK, "-c", 1, "-e", MARK,
              *steps("push:a m7 pop"))
    found = report(guest)
    assert (found["events"][MARK]["functions"][0]["name"], found["warnings"]) == ("syscall", [])


@pytest.mark.kernels("6.12")
@pytest.mark.kernel_symbols
def test_another_kernel_lends_no_names(guest):
    def stacks():
        return guest.run("perfgate", "report", "--format=folded").stdout

    guest.run("perf", "record", "-g", *QUICK, "-c", 1, "-e", "page-faults:k", "true")
    assert "load_elf_binary" in stacks()
    release = guest.kernel.release.encode()
    guest.write("perf.data", guest.read_bytes("perf.data").replace(release, b"9" + release[1:]))
    assert "load_elf_binary" not in stacks()


@pytest.mark.parametrize("argv", [["report"], ["diff", "perf.data", "perf.data"]])
def test_wrapper_with_no_perf_behind_it_is_named_as_the_cause(host, argv):
    build(host, "app", SWAPPED + MAIN, *BEFORE)
    record(host, "./app")
    host.write("perf", "#!/bin/sh\necho 'WARNING: perf not found for kernel' >&2\nexit 2\n",
               mode=0o755)
    result = host.run("perfgate", *argv, env={"PERF": "./perf"}, check=False)
    assert result.returncode == 125
    assert "linux-tools" in result.stderr and "damaged" not in result.stderr

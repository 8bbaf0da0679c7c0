# SPDX-License-Identifier: MIT
"""libperfgate, its headers, its installation, and the examples."""

import os
import re
import subprocess

import pytest

from tests.marks import labelled, samples
from tests.needs import FOR_EACH_ABI
from tests.vm.host import BUILD, SOURCE

pytestmark = pytest.mark.one_kernel

FAKE_REPLY = BUILD / "tests/libfake_reply.so"


def calls(guest, *argv, **options):
    lines = guest.run("api_calls", *argv, **options).stdout.splitlines()
    return dict(line.split(": ", 1) for line in lines)


def host(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_added_and_adopted_events_obey_the_exported_calls_and_a_removed_one_does_not(guest):
    tracepoint = guest.read("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id")
    assert calls(guest, "count", tracepoint) == {
        "added": "1000", "adopted": "1000", "removed": "2200", "regions": "1", "child opened": "1"}


def test_each_failure_has_its_errno_and_names_its_cause(guest):
    expected = {
        "unknown scope": "EINVAL cannot configure the session: the module does not know",
        "configure": "0",
        "configure twice": "EBUSY cannot configure the session: it is configured",
        "unknown flag": "EINVAL cannot adopt",
        "not open": "EBADF cannot add the event: the descriptor is not open",
        "no event": "EBADFD cannot add the event: the descriptor is no perf event",
        "own event": "ELOOP cannot add the event: it watches the process that opened it",
        "CPU-wide": "EOPNOTSUPP cannot add the event: it cannot be gated",
        "unknown role": "EINVAL cannot add the trigger",
        "never added": "ENOENT cannot remove the event: its group is not in this session",
        "add": "0",
        "add twice": "EEXIST cannot add the event: its group is in this session already",
        "add elsewhere": "EBUSY cannot add the event: its group is in another session",
        "no struct": "EINVAL cannot read the session's statistics: pass a struct",
    }
    results = calls(guest, "errors")
    assert {name: results[name][:len(start)] for name, start in expected.items()} == expected


def test_a_program_built_with_longer_structs_still_works(guest):
    assert calls(guest, "structs") == {
        "next": "1", "is ours": "1", "knows its size": "1", "later field": "0",
        "beyond is untouched": "1", "after the last": "0", "info": "0", "same release": "1"}


def test_a_session_that_cannot_start_says_why(guest):
    other_abi = {"LD_PRELOAD": FAKE_REPLY, "FAKE_abi_version": 99}
    assert re.match("EPROTO .* ABI version 99", calls(guest, env=other_abi)["open"])
    guest.run("chmod", "600", "/dev/perfgate")
    assert re.match("EACCES .* chmod 666", calls(guest, user=1000)["open"])

    hidden = guest.run("unshare", "-m", "sh", "-c", "mount -t tmpfs none /dev && api_calls")
    assert re.match("open: ENOENT .* --device /dev/perfgate", hidden.stdout)

    guest.load(max_sessions=1)
    guest.spawn("perfgate", "run", "print_signals", user=1000).readline()
    assert re.match("EDQUOT .* max_sessions", calls(guest, user=1000)["open"])


def test_an_absent_module_is_loaded_if_it_is_installed_and_the_user_may(guest):
    guest.unload()
    assert re.match("ENOENT .* not installed for Linux " + re.escape(guest.kernel.release),
                    calls(guest)["open"])

    directory = f"/lib/modules/{guest.kernel.release}"
    guest.run("mount", "-t", "tmpfs", "-o", "mode=755", "none", directory)
    try:
        guest.write(f"{directory}/perfgate.ko", guest.read_bytes(guest.module))
        guest.run("depmod")
        assert re.match("EPERM .* sudo modprobe perfgate", calls(guest, user=1000)["open"])
        assert "perfgate" not in guest.read("/proc/modules")
        assert calls(guest) == {"open": "0"}
        assert "perfgate" in guest.read("/proc/modules")
    finally:
        guest.run("umount", directory)


def test_the_example_program_is_profiled_in_its_second_phase_only(guest):
    result = guest.run("perfgate", "record", "-e", "cpu-clock:u", "-o", "perf.data", "phases")
    assert "phase 1: the longest repeat" in result.stdout
    assert "perfgate:" not in result.stderr
    symbols = samples(guest, "sym")
    assert symbols.most_common(1)[0][0] == "phase2_compare_lines"
    assert symbols["phase1_find_repeats"] == 0


def test_the_example_profiler_counts_what_a_scope_guard_encloses(guest):
    lines = guest.run("profiler", "touch_pages", user=1000).stdout.splitlines()
    counts = {name: int(count) for count, name in (line.split(None, 1) for line in lines)}
    assert (counts["regions"], counts["page-faults"]) == (1, 1000)


COMPILERS = ["gcc -xc -std=c99", *(
    pytest.param(command, marks=pytest.mark.needs(package)) for command, package in [
        ("g++ -xc++ -std=c++11", "g++"), ("clang -xc -std=c99", "clang"),
        ("clang++ -xc++ -std=c++11", "clang")])]
STRICT = ("-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror", "-I",
          BUILD / "include")
MARKED = """#include <perfgate/region.h>
int main(int argc, char **argv)
{
    PERFGATE_REGION("outer"); PERFGATE_REGION(argv[argc - 1]);
    perfgate_region_push("inner");
    perfgate_region_pop();
    return 0;
}
"""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_header_compiles_alone_and_with_the_others(compiler):
    includes = [f"#include <{name}>\n"
                for name in ("perfgate.h", "perfgate/region.h", "linux/perfgate.h")]
    for source in (*includes, "".join(includes * 2)):
        host(*compiler.split(), *STRICT, "-fsyntax-only", "-", input=source)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_markers_need_no_library_and_can_be_compiled_away(compiler, tmp_path):
    def symbols(*flags):
        host(*compiler.split(), *STRICT, *flags, "-o", tmp_path / "marked", "-", input=MARKED)
        host(tmp_path / "marked")
        return host("nm", tmp_path / "marked")

    for level in ("-O0", "-O2"):
        assert "prctl" in symbols(level)
        assert not re.search("prctl|perfgate", symbols(level, "-DPERFGATE_DISABLE"))


@pytest.mark.parametrize("compiler", FOR_EACH_ABI)
def test_the_markers_header_has_the_block_of_the_abi(compiler):
    header = (BUILD / "include/perfgate/region.h").read_text()
    same = [f"{name}_ == {name.replace('PERFGATE_RECORDER', 'RECORDER')}"
            for name in re.findall(r"^\t(PERFGATE_\w+)_ = ", header, re.M)]
    same += [f"offsetof(struct perfgate_marker_, {name})==offsetof(struct perfgate_marker, {name})"
             for name in ("state", "fast", "notify", "stray_pops", "hook", "name", "repeats")]
    same += ["sizeof(struct perfgate_marker_) == sizeof(struct perfgate_marker)"]
    assert len(same) > 10
    host(compiler, "-fsyntax-only", "-I", BUILD / "include", "-xc", "-", input="".join([
        "#include <stddef.h>\n#include <linux/perfgate.h>\n#include <perfgate/region.h>\n",
        *re.findall(r"#define RECORDER_.*\n", (SOURCE / "userlib/recorder/arena.h").read_text()),
        *(f'_Static_assert({fact}, "");' for fact in same)]))


@pytest.mark.x86
def test_python_pushes_and_pops_through_the_library(guest):
    program = f"""
import ctypes, os
gate, name = ctypes.CDLL("{BUILD}/lib/libperfgate.so.0"), b"from python"
gate.perfgate_region_push(name)
os.getppid()
gate.perfgate_region_pop()
os.getppid()"""
    assert labelled(guest, "/usr/bin/python3", "-c", program) == {"from python": 1}


def test_the_library_exports_what_its_headers_declare_and_no_more():
    declared = {name for header in ("perfgate.h", "perfgate/region.h") for name in re.findall(
        r"^\w.*\b(perfgate_\w*[a-z])\(", (BUILD / "include" / header).read_text(), re.M)}
    exported = re.findall(r" [^A] ([^@\s]+)", host("nm", "-D", "--defined-only",
                                                   BUILD / "lib/libperfgate.so"))
    assert "perfgate_region_open" in declared
    assert set(exported) == declared


@pytest.mark.needs("g++")
def test_an_installation_works_after_it_is_moved(tmp_path):
    host("make", "-C", SOURCE, f"BUILD={os.path.relpath(BUILD, SOURCE)}", "install-tools",
         f"DESTDIR={tmp_path}/a stage", "PREFIX=/opt/p", "LIBDIR=/opt/p/lib/deep")
    moved = (tmp_path / "a stage/opt/p").rename(tmp_path / "moved")
    version = (SOURCE / "VERSION").read_text()
    assert host(moved / "bin/perfgate", "--version") == f"perfgate {version}"

    env = {**os.environ, "PKG_CONFIG_PATH": f"{moved}/lib/deep/pkgconfig",
           "LD_LIBRARY_PATH": f"{moved}/lib/deep"}
    flags = host("pkg-config", "--cflags", "--libs", "perfgate", env=env).split()
    source = "#include <perfgate.h>\n#include <stdio.h>\nint main() { puts(perfgate_version()); }"
    for compiler, language in (("gcc", "c"), ("g++", "c++")):
        host(compiler, "-x", language, "-", "-o", tmp_path / "user", *flags, input=source)
        assert host(tmp_path / "user", env=env) == version
    assert "[libperfgate.so.0]" in host("readelf", "-d", tmp_path / "user")

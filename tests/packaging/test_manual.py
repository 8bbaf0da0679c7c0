# SPDX-License-Identifier: MIT
"""What is installed beside the programs: man pages, completion, and the files for DKMS."""

import os
import re
import subprocess

import pytest

from tests.vm.host import BUILD, SOURCE, SetupError, call

VERSION = (SOURCE / "VERSION").read_text().strip()

# Sets up what bash would for a press of Tab at the end of a line.
COMPLETE = """
source /usr/share/bash-completion/bash_completion
source "$1"
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3))
_perfgate perfgate "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" 2>/dev/null
printf '%s\\n' "${COMPREPLY[@]}"
"""


def make(*args):
    return call("make", "-C", SOURCE, f"BUILD={os.path.relpath(BUILD, SOURCE)}", *args)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stage")
    make("install", f"DESTDIR={directory}")
    return directory


def entries(stage, section, name):
    """The lines of a page that head its entries."""
    page = stage / f"usr/local/share/man/man{section}/{name}.{section}"
    done = subprocess.run(["groff", "-man", "-ww", "-z", page], capture_output=True, check=True)
    assert done.stderr == b""
    assert f"perfgate {VERSION}" in page.read_text()
    return "\n".join(re.findall(r"^\.T[PQ]\n(.*)", page.read_text().replace("\\-", "-"), re.M))


@pytest.mark.needs("groff-base")
def test_every_command_and_gate_option_has_an_entry(stage):
    text = "".join(call(BUILD / "bin/perfgate", "help", *command)
                   for command in ([], ["record"], ["stat"], ["run"]))
    names = re.findall(r"^  ([a-z-]+)", text, re.M)
    assert {"doctor", "--scope"} <= set(names)
    assert set(names) - set(re.findall(r"[a-z-]+", entries(stage, 1, "perfgate"))) == set()


@pytest.mark.needs("groff-base")
def test_every_ioctl_has_an_entry(stage):
    ioctls = re.findall(r"#define (\w+) _IO", (SOURCE / "uapi/perfgate.h").read_text())
    assert sorted(re.findall(r"PERFGATE_IOC_\w+", entries(stage, 4, "perfgate"))) == sorted(ioctls)


@pytest.mark.needs("groff-base")
def test_every_exported_call_leads_to_a_page_with_its_entry(stage):
    calls = re.findall(r" T (\w+)", call("nm", "-D", BUILD / "lib/libperfgate.so"))
    assert "perfgate_session_open" in calls
    assert [name for name in calls if f"{name}(" not in entries(stage, 3, name)] == []


@pytest.mark.parametrize("line, expected", [
    ("perfgate d", "diff doctor"),
    ("perfgate diff old VERS", "VERSION"),
    ("perfgate diff --format=m", "markdown"),
    ("perfgate diff old new --fa", "--fail-above"),
    ("perfgate compare --max", "--max-time"),
    ("perfgate li", "list"),
    ("perfgate doctor ", "--hardware --json"),
    ("perfgate report --reg", "--region"),
    ("perfgate report --format=f", "firefox folded"),
    ("perfgate stat --sco", "--scope"),
    ("perfgate stat --markers=nvtx --usdt shop --mark", "--markers"),
    ("perfgate stat --scope=t", "team thread"),
    ("perfgate run --descendants --start ", "closed open"),
    ("perfgate run --gate-report VERS", "VERSION"),
    ("perfgate record --gate-quiet --spl", "--split-contexts"),
    ("perfgate record --scope=all --start open --call-g", "--call-graph"),
    ("perfgate stat --open-on=a:b --repe", "--repeat"),
    ("perfgate stat -a --sco", "--scope"),
    ("perfgate record -g --scope=t", "team thread"),
    ("perfgate stat -- ./program --sco", ""),
    ("perfgate perf annot", "annotate"),
    ("perfgate run --scope=all -- perf annot", "annotate"),
])
@pytest.mark.needs("bash-completion")
def test_completion_offers_gate_options_and_then_hands_over_to_perf(stage, line, expected):
    words = re.findall(r"[=:]|[^ =:]+|(?<= )$", line)
    offered = call("bash", "-c", COMPLETE, "bash",
                   stage / "usr/local/share/bash-completion/completions/perfgate", line, *words,
                   env={"PATH": f"{stage}/usr/local/bin:/usr/bin:/bin"}, cwd=SOURCE)
    assert sorted(set(offered.split())) == expected.split()


def test_uninstalling_removes_all_of_perfgate_and_nothing_else(tmp_path):
    settings = (f"DESTDIR={tmp_path}/a stage", "PREFIX=/usr")
    make("install", *settings)
    assert (tmp_path / "a stage/usr/lib/modules-load.d/perfgate.conf").exists()
    other = tmp_path / "a stage/usr/bin/other"
    other.touch()
    make("uninstall", *settings)
    assert [path for path in tmp_path.rglob("*")
            if not path.is_dir() or "perfgate" in path.name] == [other]


@pytest.mark.parametrize("release, wanted", [
    ("4.19.0", False), ("5.4.0-9", False), ("5.9.16", False), ("5.10.0-8-amd64", True),
    ("6.1.0", True), ("7.3", True), ("10.0", True)])
def test_dkms_builds_for_linux_5_10_and_later(stage, release, wanted):
    script = '. "$1"; [[ $2 =~ $BUILD_EXCLUSIVE_KERNEL ]]; echo $? $PACKAGE_VERSION'
    for file in (SOURCE / "dkms.conf", stage / f"usr/src/perfgate-{VERSION}/dkms.conf"):
        assert call("bash", "-c", script, "bash", file, release).split() == [
            "0" if wanted else "1", VERSION]


def test_dkms_and_doctor_ask_for_the_options_that_the_module_demands():
    def options(path, pattern=r"CONFIG_\w+"):
        return set(re.findall(pattern, (SOURCE / path).read_text()))

    demanded = options("module/compat/arch.h", r'#error ".*(CONFIG_\w+)')
    assert options("dkms.conf") == options("tools/doctor/module.c") == demanded != set()


def test_a_build_that_lacks_something_names_its_package(tmp_path):
    (tmp_path / "libkmod.h").write_text("#error absent\n")
    with pytest.raises(SetupError, match="cannot find <libkmod.h>.*kmod"):
        make(f"BUILD={tmp_path}/build", f"CPPFLAGS=-I{tmp_path}")
    with pytest.raises(SetupError, match="cannot find the kernel's build directory.*install"):
        make("module", f"KDIR={tmp_path}")

# SPDX-License-Identifier: MIT
"""perfgate doctor finds each fault, blames nothing else, and prints a fix that works."""

import json
import os
import re
from pathlib import PurePosixPath

import pytest

from tests.vm.host import BUILD

pytestmark = pytest.mark.one_kernel

HEADERS = "/lib/modules/RELEASE/build/Makefile"
INSTALLED = "/lib/modules/RELEASE/modules.dep"
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
OWNER_KEYS = "/sys/firmware/efi/mok-variables/MokListRT"
SECURITY = "/sys/kernel/security"
LOCKDOWN = f"{SECURITY}/lockdown"
KEY = "/var/lib/dkms/mok.pub"
CONTAINER = {"container": "podman"}
TRIALS = ["call", "adoption", "exec", "names", "wish", "veto", "close", "gate"]

HEALTHY = {HEADERS: "", INSTALLED: "updates/dkms/perfgate.ko:\n", KEY: b"\x30\0a certificate",
           LOCKDOWN: "[none] integrity confidentiality\n", SECURE_BOOT: b"\6\0\0\0\0"}
INTEGRITY = {LOCKDOWN: "none [integrity] confidentiality\n"}
SECURED = {**INTEGRITY, SECURE_BOOT: b"\6\0\0\0\1", OWNER_KEYS: b"\0another certificate"}

# The guest shows the files of its host, so these directories are always replaced whole.
REPLACED = ("/boot", "/lib/modules", "/sys/firmware", SECURITY, "/var/lib")
IN_MACHINE = '[ ! -e /.dockerenv ] || rm /.dockerenv; mount -aT fstab && exec "$@"'


class Report:
    def __init__(self, result):
        document = json.loads(result.stdout)
        self.checks = {check["id"]: check for check in document["checks"]}
        self.failed, self.warned, self.skipped = (
            [name for name, check in self.checks.items() if check["status"] == status]
            for status in ("failed", "warning", "skipped"))
        assert (result.returncode, document["ok"]) == ((1, False) if self.failed else (0, True))
        assert [name for name, check in self.checks.items() if check["fix"]] == [
            name for name in self.checks if name in self.failed + self.warned]

    def __repr__(self):
        return json.dumps(self.checks, indent=1)

    def says(self, name):
        return "{message}; {fix}".format(**self.checks[name])

    def apply(self, guest, name):
        guest.run("sh", "-c", self.checks[name]["fix"].replace("sudo ", ""))


def run_doctor(guest, *options, files=(), mounts=(), user=1000, under=(), env=()):
    """Runs it in a mount namespace that shows a healthy machine, but for files (None: absent)."""
    top = guest.cwd / guest.run("mktemp", "-d", "XXXX").stdout.strip()
    files = {path.replace("RELEASE", guest.kernel.release): data
             for path, data in {**HEALTHY, **dict(files)}.items() if data is not None}
    guest.run("mkdir", "-p", *(f"{top}{path}" for path in REPLACED),
              *(f"{top}{PurePosixPath(path).parent}" for path in files))
    for path, data in files.items():
        guest.write(f"{top}{path}", data)
    bound = [*REPLACED, *(path for path in files if not path.startswith(REPLACED))]
    if "securityfs" not in guest.read("/proc/filesystems"):
        if files[LOCKDOWN] != HEALTHY[LOCKDOWN]:
            pytest.skip("a kernel without securityfs has nowhere to show a lockdown")
        bound.remove(SECURITY)
    guest.write("fstab", "\n".join([*(f"{top}{path} {path} none bind" for path in bound),
                                    *mounts, ""]))
    return guest.run("unshare", "-m", "sh", "-c", IN_MACHINE, "sh", *under, "setpriv",
                     f"--reuid={user}", "perfgate", "doctor", *options,
                     env={"PERF": "true", "PERFGATE_BACKEND": None, **dict(env)}, check=False)


def doctor(guest, **machine):
    return Report(run_doctor(guest, "--json", **machine))


def faked(field, value):
    return {"LD_PRELOAD": BUILD / "tests/libfake_reply.so", f"FAKE_{field}": value}


@pytest.mark.main_job
def test_a_healthy_machine_passes_every_check_for_a_user_without_tracefs(guest):
    result = run_doctor(guest, env={"PERF": None}, mounts=["none /sys/kernel/tracing tmpfs"])
    assert (result.returncode, result.stderr) == (0, "")
    assert {line.split()[0] for line in result.stdout.splitlines()} == {"ok"}, result
    assert re.search(r"perf +perf version \d", result.stdout)
    assert result.stdout.endswith("100 of its 160 page faults in a region: 100 counted, "
                                  "100 sampled\nok      backend      a run gets the module\n")


@pytest.mark.no_module
def test_an_absent_module_is_reported_with_its_fix_and_left_absent(guest):
    result = run_doctor(guest, user=0)
    assert result.returncode == 1
    assert re.findall(r"failed +(\S+).*\n +fix: (.*)", result.stdout) == [
        ("loaded", "sudo modprobe perfgate")]
    assert "userspace backend, since the module is not loaded" in result.stdout
    assert "perfgate" not in guest.read("/proc/modules")


@pytest.mark.no_module
@pytest.mark.kernels("6.12")  # These only read files.
@pytest.mark.parametrize("machine, causes, words", [
    ({"under": ["setarch", "--uname-2.6"]}, ["kernel", "headers", "built"], "older than 5.10"),
    ({"files": {"/boot/config-RELEASE": "CONFIG_PERF_EVENTS=y\n# CONFIG_KPROBES is not set\n"}},
     ["kernel"], "without CONFIG_KPROBES"),
    ({"files": {HEADERS: None, INSTALLED: None}}, ["headers", "built"], "install linux-headers-"),
    ({"files": {INSTALLED: "kernel/fs/ext4.ko:\n"}}, ["built"], "sudo make install"),
    ({"files": {INSTALLED: None, "/var/lib/dkms/perfgate/1": ""}}, ["built"], "dkms autoinstall"),
    ({"files": SECURED}, ["secure-boot"], f"; sudo mokutil --import {KEY}"),
    ({"files": {**SECURED, OWNER_KEYS: b"\0\0" + HEALTHY[KEY] + b"\0"}}, [], "modprobe"),
    ({"files": {SECURE_BOOT: SECURED[SECURE_BOOT]}}, [], "modprobe"),
    ({"files": INTEGRITY}, ["lockdown"], "s/lockdown"),
    ({"files": {"/sys/module/module/parameters/sig_enforce": "Y\n"}}, ["lockdown"], "sig_enforce"),
    ({"files": {"/proc/sys/kernel/modules_disabled": "1\n"}}, [], "modules_disabled"),
    ({"files": {HEADERS: None, INSTALLED: None}, "env": CONTAINER}, [], "container's host"),
], ids=["old-kernel", "no-kprobes", "no-headers", "not-installed", "not-built", "key-not-enrolled",
        "key-enrolled", "secure-boot-not-enforced", "lockdown", "sig-enforce", "loading-disabled",
        "container"])
def test_what_keeps_the_module_from_loading_is_named(guest, machine, causes, words):
    wanted = {"PERFGATE_BACKEND": "module", **machine.get("env", {})}
    report = doctor(guest, **{**machine, "env": wanted})
    assert report.failed == [*causes, "loaded"], report
    assert words in report.says(report.failed[0])


def test_a_machine_that_works_and_has_no_module_installed_fails_nothing(host):
    if os.path.exists("/sys/module/perfgate"):
        pytest.skip("this machine has the module")
    absent = {"PERFGATE_BACKEND": None, **CONTAINER}
    lines = host.run("perfgate", "doctor", env=absent).stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["ok", "kernel"], ["skipped", "loaded"], ["ok", "perf"], ["ok", "paranoid"],
        ["ok", "backend"]]
    wanted = {**absent, "PERFGATE_BACKEND": "module"}
    assert Report(host.run("perfgate", "doctor", "--json", env=wanted, check=False)).failed == [
        "loaded"]


@pytest.mark.no_module
@pytest.mark.kernels("6.12")
def test_a_machine_without_headers_or_the_module_is_healthy(guest):
    report = doctor(guest, files={**SECURED, HEADERS: None, INSTALLED: None})
    assert (report.failed, report.warned) == ([], []) and "optional" in report.says("loaded")


def test_what_does_not_stop_a_loaded_module_is_only_a_warning(guest):
    report = doctor(guest, files={**SECURED, HEADERS: None, INSTALLED: None,
                                  LOCKDOWN: "none integrity [confidentiality]\n"})
    assert (report.failed, report.warned) == ([], ["headers", "built", "lockdown"]), report


def test_a_device_with_a_private_mode_fails_for_a_user_and_warns_root(guest):
    guest.run("chmod", "600", "/dev/perfgate")
    assert doctor(guest, user=0).warned == ["device"]
    report = doctor(guest)
    assert (report.failed, report.skipped) == (["device"], ["abi", "probes", *TRIALS]), report
    report.apply(guest, "device")
    guest.run("perfgate", "status", user=1000)
    guest.unload()


def test_a_stale_device_node_is_made_again(guest):
    guest.run("sh", "-c", "rm /dev/perfgate && mknod -m 666 /dev/perfgate c 1 3")
    try:
        report = doctor(guest)
        assert report.failed == ["device"] and "does not lead" in report.says("device")
        report.apply(guest, "device")
        guest.run("perfgate", "status", user=1000)
    finally:
        # devtmpfs removes only the nodes that it made.
        guest.run("rm", "/dev/perfgate")
        guest.unload()


@pytest.mark.parametrize("mount, words", [
    ("none /dev tmpfs", "is missing"), ("/dev/perfgate /dev/perfgate none bind,nodev", "a policy"),
], ids=["missing", "forbidden"])
def test_a_container_without_the_device_is_told_to_pass_it_in(guest, mount, words):
    report = doctor(guest, mounts=[mount], env=CONTAINER)
    assert report.failed == ["device"], report
    assert re.search(f"{words}.* --device /dev/perfgate", report.says("device"))


def test_one_free_session_is_enough_and_none_is_reported(guest):
    guest.load(max_sessions=1)
    assert doctor(guest).failed == []
    guest.spawn("perfgate", "run", "print_signals", user=1000).readline()
    report = doctor(guest)
    assert report.failed == ["device"] and "max_sessions" in report.says("device")


def test_a_module_with_another_abi_is_reported(guest):
    report = doctor(guest, env=faked("abi_version", 99))
    assert report.failed == ["abi"] and re.search("version 99.*rmmod", report.says("abi"))


@pytest.mark.kernels("6.12")
def test_a_perf_that_is_missing_or_only_a_wrapper_is_reported(guest):
    report = doctor(guest, under=["env", "-u", "PERF"], files={"/usr/bin/perf": ""})
    assert report.failed == ["perf"] and "install linux-perf" in report.says("perf")
    guest.write("wrapper", "#!/bin/sh\necho perf not found for kernel >&2; exit 2\n", mode=0o755)
    report = doctor(guest, env={"PERF": guest.cwd / "wrapper"})
    assert report.failed == ["perf"] and "for kernel; unset PERF" in report.says("perf")


@pytest.mark.kernels("6.12")  # Debian's patch gives the level 3 its meaning.
def test_a_paranoid_kernel_fails_for_a_user_and_warns_root(guest):
    guest.sysctl("kernel.perf_event_paranoid", 3)
    assert doctor(guest, user=0).warned == ["paranoid"]
    report = doctor(guest)
    assert (report.failed, report.skipped) == (["paranoid"], [*TRIALS, "backend"]), report
    assert "kernel.perf_event_paranoid=2" in report.says("paranoid")


def test_a_container_that_refuses_perf_events_is_told_the_capability(guest):
    report = doctor(guest, under=["refuse", "perf_event_open"], env=CONTAINER)
    assert report.failed == ["paranoid"] and "--cap-add PERFMON" in report.says("paranoid")


@pytest.mark.no_module
def test_a_container_that_refuses_seccomp_has_named_regions_alone(guest):
    result = run_doctor(guest, "--json", under=["refuse", "seccomp"], env=CONTAINER)
    assert json.loads(result.stdout)["backend"] == "userspace"
    assert "The two prctls do not" in Report(result).says("backend")
    assert json.loads(run_doctor(guest, "--json").stdout)["backend"] == "userspace"


def test_disarmed_probes_are_armed_by_the_fix(guest):
    switch = "/sys/kernel/debug/kprobes/enabled"
    guest.write(switch, "0")
    try:
        report = doctor(guest)
        assert (report.failed, report.skipped) == (["probes"], TRIALS), report
        report.apply(guest, "probes")
        assert guest.read(switch).startswith("1")
    finally:
        guest.write(switch, "1")


@pytest.mark.kernels("6.12")  # Elsewhere the probes may not go through ftrace.
def test_probes_that_ftrace_silenced_get_their_own_fix(guest):
    guest.sysctl("kernel.ftrace_enabled", 0)
    report = doctor(guest)
    assert report.failed == ["probes"] and "ftrace_enabled=1" in report.says("probes")


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("function, hook, words", [
    ("__x64_sys_prctl", "call", "EVENTS_ENABLE) goes unseen"),
    ("begin_new_exec", "names", "lost at an exec"),
    ("__x64_sys_perf_event_open", "adoption", "perf_event_open goes unseen"),
    ("perf_event_exec", "exec", "an exec started a counter"),
    ("_perf_event_disable", "wish", "ioctl: 100 counted for 0"),
    ("modify_user_hw_breakpoint_check", "wish", "MODIFY_ATTRIBUTES: 1 counted for 0"),
    ("_perf_event_enable", "veto", "ioctl did not wait for a region"),
    ("locks_remove_posix", "close", "runs on after its descriptor is closed"),
])
def test_a_probe_that_is_armed_and_never_fires_is_named(guest, function, hook, words):
    guest.run("insmod", guest.test_module("deafen"), f"function={function}")
    try:
        report = doctor(guest)
    finally:
        guest.run("rmmod", "deafen")
    assert report.failed == [hook], report
    assert report.skipped == (["exec", "names", "wish", "veto", "gate"] if hook == "call" else [])
    assert "probe never fires" in report.says(hook) and words in report.says(hook)


@pytest.mark.kernels("6.12")
def test_a_misspelt_flag_is_refused_with_a_suggestion(guest):
    result = run_doctor(guest, "--json", "--hardwar")
    assert (result.returncode, result.stdout) == (125, "")
    assert "'--hardwar'. Did you mean --hardware?" in result.stderr


def test_a_gate_that_lets_too_much_through_fails_the_last_check(guest):
    report = doctor(guest, env=faked("samples_kept", 160))
    assert report.failed == ["gate"] and "160 sampled" in report.says("gate")

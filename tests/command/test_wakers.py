# SPDX-License-Identifier: MIT
"""Who ended a wait. Guests record, and the host reads their profiles, which is much faster."""

import json

import pytest

from tests.marks import QUICK, report

SLOW = "--slower-than=5ms"
TIMER = ("timer", None, None)
# For each scene: its first line's end, and the kind, name and region of each waker in its chain.
SCENES = {
    "lock": ("woken by flusher in flush", [("thread", "flusher", "flush"), TIMER]),
    "late": ("woken by builder after rebuild", [("thread", "builder", "rebuild"), TIMER]),
    "linger": ("woken by lingerer", [("thread", "lingerer", None), TIMER]),
    "chain": ("woken by committer in commit",
              [("thread", "committer", "commit"), ("thread", "compactor", "compact"), TIMER]),
    "condition": ("woken by producer in produce", [("thread", "producer", "produce"), TIMER]),
    "pipe": ("woken by replier in reply", [("thread", "replier", "reply"), TIMER]),
    "socket": ("woken by an interrupt", [("interrupt", None, None)]),
    "child": ("woken by leaver", [("thread", "leaver", None)]),
    "sleep": ("woken by a timer", [TIMER]),
    "neighbour": ("preempted: hog ran in its place", [("thread", "hog", None)]),
}


def record(guest, host, *scenes, **options):
    """Only the scenes are selected, so the wakers' own regions and waits lie outside the gate."""
    guest.run("perfgate", "record", "--waits", *QUICK, "-e", "page-faults:u", "-c", "1000",
              *(f"--region={scene}" for scene in scenes), "held_up", *scenes, **options)
    profile = guest.read_bytes("perf.data")
    host.write("perf.data", profile)
    return profile


def chain_of(holdup):
    return [(waker["kind"], waker.get("comm"), waker.get("region")) for waker in holdup["chain"]]


@pytest.mark.main_job
@pytest.mark.both_backends
@pytest.mark.icount
def test_first_cause_of_slow_calls_names_who_held_them_up(guest, host):
    record(guest, host, *SCENES)
    # An older perf cannot read a newer one's file.
    host = guest if guest.kernel.own_perf else host
    found = {scene: report(host, f"--region={scene}", SLOW) for scene in SCENES}
    chains = {scene: chain_of(each["causes"][0]["wakers"][0]) for scene, each in found.items()}
    # On a slow kernel, its exit takes the child longer than its sleep.
    del chains["child"][1:]
    assert chains == {scene: chain for scene, (_, chain) in SCENES.items()}
    for scene, (ending, _) in SCENES.items():
        first = found[scene]["causes"][0]
        assert found[scene]["slow"]["calls"] == 3
        assert found[scene]["wakers"][0] == first["wakers"][0]
        # The profiler and the kernel's threads get some of a busy CPU too.
        share = 0.7 if scene == "neighbour" else 0.95
        assert share <= first["wakers"][0]["slow_ns"] / first["slow_ns"] <= 1.05, scene
        if scene in ("lock", "late", "neighbour"):
            text = host.run("perfgate", "report", f"--region={scene}", SLOW).stdout
            assert text.partition("per call\n")[2].split("\n")[0].endswith(ending), text
            assert f"  {first['wakers'][0]['text']}\n" in text.split("who ended the waits")[1]
        else:
            assert first["wakers"][0]["text"].startswith(ending)
    # Only the guest has the functions' names.
    first = report(guest, "--region=lock", SLOW)["causes"][0]
    assert "lookup" in first["stack"] and "flush_table" in first["wakers"][0]["chain"][0]["stack"]
    assert set(report(host)["events"]) <= {"page-faults:u"}
    script = host.run("perf", "script", "-f", "-i", "perf.data", "-G", "-F", "event")
    assert "gate-wakeups:" in script.stdout


@pytest.mark.one_kernel
@pytest.mark.icount
def test_nothing_is_shown_of_a_task_that_the_user_could_not_profile(guest, host):
    servers = {"friend": 1000, "stranger": 1001, "undumpable": 1000}
    guest.run("chmod", "777", ".")
    for name, user in servers.items():
        guest.run("mkfifo", "-m", "666", f"{name}.in", f"{name}.out")
        guest.spawn("held_up", "--serve", name, user=user)
    profile = record(guest, host, "child", "secret", *servers, user=1000)
    # A process that wakes its parent has given up the memory that says whether it was dumpable.
    for scene, kind in [("child", "thread"), ("secret", "hidden")]:
        assert report(host, f"--region={scene}", SLOW)["wakers"][0]["chain"][0]["kind"] == kind
    for name in servers:
        seen = ("thread", "the-friend", None) if name == "friend" else ("hidden", None, None)
        first_two = report(host, f"--region={name}", SLOW)["wakers"][:2]
        assert {holdup["chain"][0]["preempts"]: chain_of(holdup) for holdup in first_two} == {
            False: [seen], True: [seen]}
        assert (f"the-{name}".encode() in profile) == (name == "friend")


@pytest.mark.userspace
@pytest.mark.in_guest
@pytest.mark.kernels("6.12")
def test_user_who_may_not_read_tracepoints_is_told_what_wakers_need(guest):
    guest.sysctl("kernel.perf_event_paranoid", 1)
    guest.run("perfgate", "record", "--waits", "--gate-report=report", *QUICK, "-e",
              "page-faults:u", "held_up", "sleep")
    [warning] = json.loads(guest.read("report"))["warnings"]
    assert warning["id"] == "no-wakers" and "/sys/kernel/tracing" in warning["message"]

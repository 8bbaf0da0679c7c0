# SPDX-License-Identifier: MIT
"""What the benchmark measures. Each row is a cost, and names the row that it is compared with."""

import shutil
from dataclasses import dataclass

from tests import bridged
from tests.bench import python
from tests.marks import MARK

SOFTWARE_EVENTS = ("task-clock", "context-switches", "cpu-migrations", "page-faults")
CONTROL = ("-D", "-1", "--control=fifo:control,ack")
# The number of page tables, and so the cost of a fork or an exec, changes with the addresses.
SAME_LAYOUT = ("setarch", "--addr-no-randomize")
FLOOR = "a prctl that does nothing (the floor)"
BARE = "a region of 1,000 instructions, with no marker or profiler (the bare region)"
USUAL = ("-q", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock")


@dataclass(frozen=True)
class Row:
    name: str
    command: tuple  # Prints nanoseconds on its last line.
    beside: str = ""
    module: bool = True
    runs: int = 1  # The median counts.


def loop(operation, rounds=100, events=0, followers=0):
    return ("bench_loop", operation, rounds, events, followers)


def plural(count, noun):
    return f"{count:,} {noun}{'s' * (count != 1)}"


def record(tool, *options, events=1):
    gate = ("--gate-quiet", "--no-labels") if tool == "perfgate" else ()
    names = ",".join(["cpu-clock/freq=10/"] * events)
    return (tool, "record", *gate, "-q", "-o", "perf.data", "-e", names, *options)


def stat(tool, *options, events=4, group=False):
    gate = ("--gate-quiet",) if tool == "perfgate" else ()
    names = ",".join((SOFTWARE_EVENTS * 4)[:events])
    return (tool, "stat", *gate, "-o", "/dev/null", "-e", f"{{{names}}}" if group else names,
            *options)


def sampling():
    yield Row(FLOOR, loop("floor"), module=False)
    yield Row("the same, module loaded", loop("floor"), FLOOR)
    yield Row("a call, no module", loop("call"), FLOOR, module=False)
    yield Row("a call, no profiler", loop("call"), FLOOR)
    for events in (1, 4, 16):
        yield Row(f"a call, sampling {plural(events, 'event')}",
                  record("perfgate", *loop("call"), events=events), FLOOR)
    for followers in (1, 64):
        yield Row(f"a call, sampling, {plural(followers, 'follower')}",
                  record("perfgate", *loop("call", followers=followers)), FLOOR)
    yield Row("`perf record --control`", record("perf", *CONTROL, *loop("control", 10)),
              "a call, sampling 1 event")


def counting():
    for events in (1, 4, 16):
        own = f"the kernel's own prctl, {plural(events, 'event')}"
        yield Row(own, loop("call", 20, events), module=False)
        yield Row(f"an ioctl on each of {plural(events, 'event')}", loop("ioctl", 20, events), own,
                  module=False)
        yield Row(f"a call, counting {plural(events, 'event')}",
                  stat("perfgate", *loop("call", 20), events=events), own)
    four = "a call, counting 4 events"
    yield Row(f"{four} as a group", stat("perfgate", *loop("call", 20), group=True), four)
    for followers in (1, 64, 1000):
        yield Row(f"{four}, {plural(followers, 'sleeping follower')}",
                  stat("perfgate", *loop("call", 20, followers=followers)), four)
    yield Row("`perf stat --control`, 4 events", stat("perf", *CONTROL, *loop("control", 10)), four)
    yield Row("a call that changes nothing, counting", stat("perfgate", *loop("idle")), FLOOR)


def samples():
    marks = ("-q", "--no-bpf-event", "-o", "perf.data", "-m", "512", "-c", "1", "-e", MARK)
    plain = "getppid with a sample, plain perf"
    yield Row(plain, ("perf", "record", *marks, *loop("mark")), module=False)
    for fate, start in [("kept", "open"), ("dropped", "closed")]:
        yield Row(f"getppid with a {fate} sample",
                  ("perfgate", "record", "--no-labels", f"--start={start}", *marks, *loop("mark")),
                  plain)
    yield Row("getppid with a labelled sample, two levels deep",
              ("perfgate", "record", "--by-region", *marks, *loop("named")), plain)


def markers():
    def marker(where, rounds=1000):
        return ("bench_markers", where, rounds)

    def by_region(*options):
        return ("perfgate", "record", "--by-region", *record("perfgate", *options)[2:])

    yield Row("a marker, no module", marker("program"), module=False)
    yield Row("a marker, no profiler", marker("program"))
    yield Row("a marker of `PERFGATE_REGION`, no profiler", marker("block"))
    yield Row("a span's begin or end, no profiler", marker("span"))
    yield Row("a span's enter or leave, no profiler", marker("stay"))
    yield Row("a marker, sampling", by_region(*marker("program")))
    yield Row("a marker in a shared library, sampling", by_region(*marker("library")))
    yield Row("an outermost marker, counting 4 events", stat("perfgate", *marker("program", 20)),
              "a call, counting 4 events")
    yield Row(BARE, marker("bare", 200_000), module=False)
    yield Row("the same under plain `perf record`",
              ("perf", "record", *USUAL, *marker("bare", 200_000)), BARE, module=False)
    yield Row("with a name, under `perfgate record --by-region`",
              ("perfgate", "record", "--by-region", *USUAL, *marker("names", 200_000)), BARE)
    yield Row("with calls, under `perfgate record`",
              ("perfgate", "record", "--no-labels", *USUAL, *marker("calls", 200_000)), BARE)
    yield Row("with orders to `perf record --control`",
              ("perf", "record", *USUAL, *CONTROL, *marker("control", 2000)), BARE, module=False)


def other_markers():
    sampling = ("perfgate", "record", "--by-region", "--markers", *record("perfgate")[2:])
    for family, name, *argv in [
            ("NVTX, with a string", "nvtx", "time", "a"),
            ("NVTX, with a domain and a string", "nvtx", "time", "d"),
            ("NVTX, with a registered string", "nvtx", "time", "u"),
            ("an ITT task", "itt", "time", "u"), ("a Kokkos region", "kokkos", "time", "r"),
            ("a LIKWID marker", "likwid", "time", "."),
            ("a benchmark's pause", "benchmarks-1.7", "--benchmark_filter=time_of_pauses")]:
        if bridged.PROGRAMS[name][1] and not shutil.which("micromamba"):
            continue
        command, own = (bridged.program(name), *argv), f"{family}, with no tool (its own call)"
        if name.startswith("benchmarks"):
            command = ("sh", "-c", '"$@" | grep "^time "', "sh", *command)
        yield Row(own, command)
        yield Row(f"{family}, bridged, sampling", (*sampling, *command), own)
    yield Row("a Rust guard, each way", (bridged.rust_program(),))
    for made, null, ours in [("made each time", "contextlib.nullcontext()", "perfgate.region('a')"),
                             ("kept", "kept_null", "kept")]:
        own = f"Python's `with` on a `nullcontext`, {made} (`nullcontext`)"
        yield Row(own, tuple(bridged.python("time", null)))
        yield Row(f"Python's `with` on a region, {made}", tuple(bridged.python("time", ours)), own)
    yield from (Row(*cost) for cost in python.costs())


def tallies():
    def by_region(*options):
        return ("perfgate", "stat", "--by-region", *stat("perfgate", *options)[2:])

    own, inner = "the kernel's own prctl, 4 events", "an inner boundary, reading 4 counters"
    outermost = "an outermost boundary, reading and switching 4 counters"
    yield Row(inner, by_region(*loop("inner")), own)
    yield Row("`read()` on a group of the same events", loop("read", 100, 4), inner, module=False)
    yield Row(outermost, by_region(*loop("outermost", 20)), own)
    for name, operation in [(inner, "inner"), (outermost, "outermost")]:
        yield Row(f"{name}, 1,000 sleeping followers",
                  by_region(*loop(operation, 20, followers=1000)), name)
    timed = ("perfgate", "record", "--durations", *record("perfgate", *loop("inner"))[2:])
    yield Row("a boundary under `record --durations`", timed, FLOOR)
    with_module = "a boundary under `record --durations --backend=module`"
    yield Row(with_module, (*timed[:2], "--backend=module", *timed[2:]), FLOOR)
    for name, operation in ("enter or leave", "stay"), ("begin or end", "span"):
        yield Row(f"a span's {name} under the same",
                  (*timed[:2], "--backend=module", "--durations",
                   *record("perfgate", *loop(operation))[2:]), with_module)


def userspace():
    def without_module(command, *options):
        return (*command[:2], "--backend=userspace", *options, *command[2:])

    control, call = "`perf record --control`", record("perfgate", *loop("call", 10))
    yield Row("no module: a call, sampling 1 event", without_module(call), control, module=False)
    yield Row("no module: a call, counting 4 events",
              without_module(stat("perfgate", *loop("call", 10))),
              "`perf stat --control`, 4 events", module=False)
    yield Row("no module: a marker under `record --by-region`",
              without_module(record("perfgate", "bench_markers", "program", 200), "--by-region"),
              module=False)
    yield Row("no module: 1,000 instructions with a name, under `record --by-region`",
              without_module(("perfgate", "record", *USUAL, "bench_markers", "names", 200_000),
                             "--by-region"), BARE, module=False)
    yield Row("no module: an inner boundary, reading 4 counters",
              without_module(stat("perfgate", *loop("inner", 10)), "--by-region"),
              "an inner boundary, reading 4 counters", module=False)
    yield Row("no module: a boundary under `record --durations`",
              without_module(record("perfgate", *loop("inner")), "--durations"),
              "a boundary under `record --durations`", module=False)
    yield Row("no module: any other prctl", without_module(stat("perfgate", *loop("floor"))),
              FLOOR, module=False)


def locks():
    counter = ("perf", "stat", "-o", "/dev/null", "-e")
    probed = "a lock taken and released, under a `perf probe` event"
    yield Row("a lock taken and released", loop("lock", 4))
    yield Row(probed, ("sh", "-c", 'perf probe -q _raw_spin_lock; "$@"; perf probe -q -d "probe:*"',
                       "sh", *counter, "probe:_raw_spin_lock", *loop("lock", 4)))
    yield Row("a lock taken and released, under lock-acquire",
              (*counter, "lock-acquire", *loop("lock", 4)), probed)


def triggers():
    with_probes = ("sh", "-c", """
        perf probe -q -x "$(command -v bench_loop)" -a bench:in=probed_function \\
            -a bench:out=probed_function%return && "$@"
        status=$?; perf probe -q -d 'bench:*'; exit $status""", "sh")
    probes = "two probes, counted by plain perf"
    yield Row(probes, (*with_probes, *stat("perf", "-e", "bench:*", *loop("function"))),
              module=False)
    yield Row("two probes, recorded by plain perf",
              (*with_probes, *record("perf", "-e", "bench:*", *loop("function"))), probes,
              module=False)
    yield Row("an entry and an exit under `--function`, sampling",
              ("perfgate", "record", "--function=probed_function",
               *record("perfgate", *loop("function"))[2:]), probes)
    yield Row("an entry and an exit under `--function`, counting 4 events",
              ("perfgate", "stat", "--function=probed_function",
               *stat("perfgate", *loop("function", 20))[2:]), probes)
    yield Row("the same with `--by-region --start=open`",
              ("perfgate", "stat", "--function=probed_function", "--by-region", "--start=open",
               *stat("perfgate", *loop("function"))[2:]), probes)


def bystanders():
    for name, command, runs in [("getppid", loop("mark"), 1), ("dup and close", loop("close"), 1),
                                ("fork and exit", (*SAME_LAYOUT, *loop("fork", 50)), 7)]:
        yield Row(f"{name}, no module", command, module=False, runs=runs)
        yield Row(f"{name}, module loaded", command, f"{name}, no module", runs=runs)
    yield Row("dup and close, during a session", stat("perfgate", *loop("close")),
              "dup and close, no module")


def start_up():
    def started(tool):
        return (*SAME_LAYOUT, "bench_start", tool, "stat", "true")

    plain = "`perf stat true`, no module"
    yield Row(plain, started("perf"), module=False)
    yield Row("`perf stat true`, module loaded", started("perf"), plain)
    yield Row("`perfgate stat true`", started("perfgate"), plain)


def crowds():
    def crowd(threads):
        return ("sh", "-c", 'crowd "$1" "$(cat "$2")"', "sh", threads,
                f"/sys/kernel/tracing/events/{MARK.replace(':', '/')}/id")

    usual = "100 threads, 1,000 events and 50 sessions"
    yield Row(usual, crowd(100))
    yield Row("1,000 threads, 10,000 events and 500 sessions", crowd(1000), usual)


ROWS = [*markers(), *other_markers(), *sampling(), *counting(), *samples(), *tallies(),
        *userspace(), *locks(), *triggers(), *bystanders(), *start_up(), *crowds()]

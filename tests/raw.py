# SPDX-License-Identifier: MIT
"""A profiler that speaks the raw ABI, one system call at a time.

The numbers and layouts are written out here on purpose, apart from the header.
"""

import collections
import contextlib
import errno
import os
import struct
import time
import types

from tests.marks import MARK, steps
from tests.vm import userland
from tests.vm.host import BUILD, call

(GET_INFO, CONFIGURE, ADD_EVENT, REMOVE_EVENT, ADOPT, GET_STATS, NEXT_SESSION, GET_OPENERS,
 SET_SAMPLING, SELECT_REGION, ADD_FUNCTION, SET_TALLIES, GET_COUNTER, GET_PATH,
 NEXT_ROW, ADD_PROBE) = range(0xE900, 0xE910)
SPLIT, EXTRAPOLATE, LABEL = 1, 2, 4
LABEL_END = struct.Struct("<HBB4s")
# What a label's flags put before its names, the nearest first.
LABEL_PARTS = {8: struct.Struct("<QQII"), 16: struct.Struct("<4QI3Bx"), 32: struct.Struct("128s")}
SPAN_FIELDS = "id outer_id origin_ns suspended_ns origin_tid levels outer_levels has_ended"
RECORDS, FEATURE_SPANS = 2, 1 << 11
LOCK_ACQUIRE, SCALE, SINK, CALLS, WAITS = 1, 2, 3, 7, 8
TEAM, THREAD, PROCESS, ALL = range(4)
SCOPES = {"team": TEAM, "thread": THREAD, "process": PROCESS, "all": ALL}
OPEN, CLOSED = range(2)
STARTS = {"open": OPEN, "closed": CLOSED}
ROLE_WEAK, ROLE_OPEN, ROLE_CLOSE, ROLE_ENTER, ROLE_LEAVE, ROLE_JUMP, ROLE_BEGIN, ROLE_END = range(8)
ROLE_EXIT, ROLE_REENTER = 8, 9
ANY_PROCESS, IGNORE_CALLS, IGNORE_TRIGGERS, PROXY_CALLS, IGNORE_NAMES = 1, 2, 4, 8, 16
OPENED, DISARMED, IDLE_FIRST_CALL, ADOPTING = 1, 2, 4, 8

INFO = struct.Struct("<IIQII32sQQ")
INFO_FIELDS = "size abi_version features max_sessions max_events version tasks task_bytes"
STATS = struct.Struct("<IIQII16s4I24Q")
STATS_FIELDS = """size state id pid uid comm config_flags scope start events filtered_events
    switched_events trigger_events sideband_events ungated_cpu_wide ungated_bpf ungated_foreign
    ungated_limit ungated_group calls regions samples_kept samples_dropped open_ns task_open_ns
    switch_ns missed old_tasks before_first_call_ns split_processes followed_ns unfollowed_ns
    late_moves lost_regions"""
UP_TO_MISSED_LOCKS = struct.Struct("<328xQ")

PATH = struct.Struct("<4I128s")
ROW = struct.Struct("<IIQQII16s7Q120xQ1528x5Q")
ROW_FIELDS = """size path cursor histogram tid pad comm calls unfinished total_ns self_ns min_ns
    blocked_ns preempted_ns count spans span_ns suspended_ns open_spans open_ns"""

UPROBES = "/sys/kernel/tracing/uprobe_events"

PR_DISABLE, PR_ENABLE = 31, 32
PERF_ENABLE, PERF_DISABLE, PERF_REFRESH, PERF_SET_BPF = 0x2400, 0x2401, 0x2402, 0x40042408
PERF_MODIFY = 0x4008240B
SOFTWARE, TRACEPOINT, BREAKPOINT = 1, 2, 5
CPU_CLOCK, PAGE_FAULTS, DUMMY = 0, 2, 9
FORMAT_TIMES, FORMAT_GROUP = 3, 8
SAMPLE_READ, SAMPLE_RAW, RECORD_SAMPLE = 16, 1024, 9
ATTR_BITS = {"disabled": 0, "inherit": 1, "pinned": 2, "exclude_kernel": 5, "enable_on_exec": 12,
             "inherit_thread": 35, "remove_on_exec": 36}


def words(*values):
    """A struct of 32-bit fields, led by its size."""
    return struct.pack(f"<I{len(values)}i", 4 + 4 * len(values), *values)


def named(name, fd=0):
    """A struct perfgate_name."""
    return struct.pack("<Ii128s", 136, fd, name.encode())


def probe(name, fd, role, pad=0):
    """A struct perfgate_probe."""
    return struct.pack("<IiII128s", 144, fd, role, pad, name.encode())


def unpack(layout, fields, data):
    return types.SimpleNamespace(**dict(zip(fields.split(), layout.unpack(data), strict=True)))


def label_before(data, end):
    end -= LABEL_END.size
    names_size, flags, version, magic = LABEL_END.unpack_from(data, end)
    assert (version, magic) == (1, b"PGBL")
    start, parts = end - names_size, []
    path = tuple(data[start:end].decode(errors="replace").split("\0")[:-1])
    for flag, layout in LABEL_PARTS.items():
        size = layout.size if flags & flag else 0
        start -= size
        parts.append(data[start:start + size])
    call, span, note = parts
    label = unpack(LABEL_PARTS[8], "start_ns duration_ns tid kind", call or bytes(24))
    label.path, label.note = path, note.rstrip(b"\0").decode(errors="replace")
    label.span = span and unpack(LABEL_PARTS[16], SPAN_FIELDS, span)
    return label


@contextlib.contextmanager
def fails_with(code):
    try:
        yield
    except OSError as error:
        assert errno.errorcode[error.errno] == errno.errorcode[code]
    else:
        raise AssertionError(f"succeeded, instead of failing with {errno.errorcode[code]}")


def eventually(condition, patience=30):
    """Whether something that the kernel does in the background comes true."""
    deadline = time.monotonic() + patience
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@contextlib.contextmanager
def turned_off(guest, path):
    guest.write(path, "0")
    try:
        yield
    finally:
        guest.write(path, "1")


def cpu_switch(cpu):
    return f"/sys/devices/system/cpu/cpu{cpu}/online"


def replug(guest, cpu):
    for state in "01":
        guest.write(cpu_switch(cpu), state)


def define_uprobes(guest, program, **events):
    """Makes PROGRAM:EVENT of each event's functions, and of their returns if it is called leave.

    They outlive the test, and do nothing while no event is open on them.
    """
    if f":{program}/" in guest.read(UPROBES):
        return
    build = userland.replacements(guest.kernel).get(BUILD, BUILD)
    table = [line.split() for line in call("nm", build / "tests" / program).splitlines()]
    # In the code of a position-independent program, an address is also an offset in the file.
    lines = [f"{'pr'[event == 'leave']}:{program}/{event} {BUILD}/tests/{program}:0x{row[0]}\n"
             for event, functions in events.items() for row in table if row[-1] in functions]
    guest.run("sh", "-c", f"cat >>{UPROBES}", input="".join(lines))


def held(guest, *argv, **options):
    """A process that runs a command once it has been sent a line."""
    process = guest.spawn("sh", "-c", 'echo && read -r _ && exec "$@"', "sh", *argv, **options)
    process.readline()
    return process


class Target:
    """A `steps` program that is held at its start, and then at each `stop` in its script."""

    def __init__(self, guest, script, held=True, **options):
        script = ("stop " if held else "") + script
        self.process = guest.spawn(*steps(script.replace("stop", "say wait")), **options)
        self.pid = self.process.pid
        self._await_stop()

    def _await_stop(self):
        self.tid = int(self.process.readline().split()[1])

    def advance(self):
        self.process.write("\n")
        self._await_stop()

    def finish(self):
        self.process.close_stdin()
        self.process.wait(check=True)


class Profiler:
    def __init__(self, guest, program="syscalls", **options):
        self.guest = guest
        self.process = guest.spawn(program, **options)
        self.pid = self.process.pid

    def call(self, name, *args):
        """Returns the result, then the buffers. Raises OSError if the call fails."""
        text = (f"@{arg.hex()}" if isinstance(arg, bytes) else str(arg) for arg in args)
        self.process.write(f"{name} {' '.join(text)}\n")
        result, *buffers = self.process.readline().split()
        if -4096 < int(result) < 0:
            raise OSError(-int(result), os.strerror(-int(result)))
        return int(result), *map(bytes.fromhex, buffers)

    def open(self, path, flags=os.O_RDWR):
        return self.call("openat", -100, path.encode() + b"\0", flags)[0]

    def close(self, fd):
        self.call("close", fd)

    def ioctl(self, fd, command, argument=0):
        return self.call("ioctl", fd, command, argument)[-1]

    def session(self, scope=TEAM, start=CLOSED, flags=0, regions=()):
        session = Session(self)
        for name in regions:
            session.ioctl(SELECT_REGION, named(name))
        return session.configure(scope, start, flags)

    def tracepoint(self, name):
        return int(self.guest.read(f"/sys/kernel/tracing/events/{name.replace(':', '/')}/id"))

    def pmu(self):
        return int(self.guest.read("/sys/bus/event_source/devices/perfgate/type"))

    def attr(self, kind=TRACEPOINT, config=MARK, period=0, read_format=0, bp_type=0, config1=0,
             config2=0, sample_type=0, **bits):
        config = self.tracepoint(config) if isinstance(config, str) else config
        flags = sum(value << ATTR_BITS[name] for name, value in {"inherit": 1, **bits}.items())
        attr = struct.pack("<IIQQQQQIIQQ", kind, 128, config, period, sample_type, read_format,
                           flags, 0, bp_type, config1, config2)
        return attr.ljust(128, b"\0")

    def event(self, pid, cpu=-1, group=-1, **attributes):
        """Opens an event: by default, an enabled and inherited counter of marks."""
        return self.call("perf_event_open", self.attr(**attributes), pid, cpu, group, 0)[0]

    def map_ring(self, fd):
        """Gives a sampling event a ring buffer with room for 16,384 empty samples."""
        return self.call("mmap", 0, 33 * 4096, 3, 1, fd, 0)[0]

    def samples_in(self, ring):
        return self.call("peek", ring + 1024)[0] // 8

    def paths_in(self, ring):
        return (label.path for label in self.labels_in(ring))

    def labels_in(self, ring):
        """The label of each sample, for an event that records only raw data."""
        name = f"ring{self.pid}"
        fd = self.call("openat", -100, name.encode() + b"\0", os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
                       0o644)[0]
        self.call("write", fd, ring + 4096, self.call("peek", ring + 1024)[0])
        self.close(fd)
        data, at = self.guest.read_bytes(name), 0
        while at < len(data):
            kind, _, size, raw_size = struct.unpack_from("<IHHI", data, at)
            assert (kind, size) == (RECORD_SAMPLE, 12 + raw_size)
            at += size
            yield label_before(data, at)

    def count(self, fd):
        return struct.unpack("<Q", self.call("read", fd, bytes(8), 8)[1])[0]

    def times(self, fd):
        """Enabled and running, for an event opened with FORMAT_TIMES."""
        return struct.unpack("<3Q", self.call("read", fd, bytes(24), 24)[1])[1:]

    def group_counts(self, fd):
        size, data = self.call("read", fd, bytes(256), 256)
        return list(struct.unpack_from(f"<{size // 8}Q", data)[1:])


class Counter:
    """Counts a task's marks, and those of all that it makes, in a session."""

    def __init__(self, session, pid, **options):
        self.profiler = session.profiler
        self.fd = session.watch(pid, **options)

    def total(self):
        return self.profiler.count(self.fd)


class Sampler:
    """The same, from the samples that reach a ring buffer on each CPU."""

    def __init__(self, session, pid):
        self.profiler = session.profiler
        self.rings = [self.profiler.map_ring(session.watch(pid, cpu=cpu, period=1))
                      for cpu in range(self.profiler.guest.cpus)]

    def total(self):
        return sum(map(self.profiler.samples_in, self.rings))


class Labeller:
    """The same, for each path."""

    def __init__(self, session, pid, **options):
        self.profiler = session.profiler
        session.ioctl(SET_SAMPLING, words(LABEL, 0, 0))
        events = [session.watch(pid, cpu=cpu, period=1, sample_type=SAMPLE_RAW, **options)
                  for cpu in range(self.profiler.guest.cpus)]
        self.rings = list(map(self.profiler.map_ring, events))

    def paths(self):
        return collections.Counter(path for ring in self.rings
                                   for path in self.profiler.paths_in(ring))


class Tallier(Counter):
    """A counter whose session keeps a row for each path."""

    def __init__(self, session, pid, **options):
        session.ioctl(SET_TALLIES, words(0, 1, 0))
        super().__init__(session, pid, **options)
        self.session = session

    def _path(self, number):
        if not number:
            return ()
        _, _, parent, _, name = PATH.unpack(
            self.session.ioctl(GET_PATH, PATH.pack(PATH.size, number, 0, 0, b"")))
        return (*self._path(parent), name.rstrip(b"\0").decode(errors="replace"))

    def sums(self):
        """For each of a row's sums, its value for each path where that is not 0."""
        rows, cursor = collections.defaultdict(list), 0
        with fails_with(errno.ENOENT):
            while True:
                request = struct.pack("<IIQ", ROW.size, 0, cursor).ljust(ROW.size, b"\0")
                row = unpack(ROW, ROW_FIELDS, self.session.ioctl(NEXT_ROW, request))
                rows[row.path].append(row)
                cursor = row.cursor
        paths = {number: self._path(number) for number in rows}
        return types.SimpleNamespace(**{
            field: +collections.Counter({paths[number]: sum(getattr(row, field) for row in parts)
                                         for number, parts in rows.items()})
            for field in ("calls", "unfinished", "total_ns", "self_ns", "blocked_ns", "count",
                          "spans", "suspended_ns", "open_spans", "open_ns")})


class Session:
    def __init__(self, profiler):
        self.profiler = profiler
        self.fd = profiler.open("/dev/perfgate")

    def ioctl(self, command, argument):
        return self.profiler.ioctl(self.fd, command, argument)

    def configure(self, scope, start, flags=0):
        self.ioctl(CONFIGURE, words(flags, scope, start))
        return self

    def add(self, fd, role=ROLE_WEAK):
        self.ioctl(ADD_EVENT, words(0, fd, role))
        return fd

    def watch(self, pid, **options):
        """Opens an event and opts it in."""
        return self.add(self.profiler.event(pid, **options))

    def remove(self, fd):
        self.ioctl(REMOVE_EVENT, words(0, fd, 0))

    def adopt(self, flags=0):
        self.ioctl(ADOPT, words(flags))

    def close(self):
        self.profiler.close(self.fd)

    def info(self):
        request = struct.pack("<I", INFO.size).ljust(INFO.size, b"\0")
        return unpack(INFO, INFO_FIELDS, self.ioctl(GET_INFO, request))

    def stats(self, command=GET_STATS, after=0):
        request = struct.pack("<IIQ", STATS.size, 0, after).ljust(STATS.size, b"\0")
        return unpack(STATS, STATS_FIELDS, self.ioctl(command, request))

    def missed_locks(self):
        request = struct.pack("<I", UP_TO_MISSED_LOCKS.size).ljust(UP_TO_MISSED_LOCKS.size, b"\0")
        return UP_TO_MISSED_LOCKS.unpack(self.ioctl(GET_STATS, request))[0]

    def others(self):
        found = []
        with fails_with(errno.ENOENT):
            while True:
                found.append(self.stats(NEXT_SESSION, found[-1].id if found else 0))
        return found

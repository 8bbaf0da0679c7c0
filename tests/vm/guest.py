# SPDX-License-Identifier: MIT
"""A booted guest: runs commands, loads the module, and notices when its kernel is in trouble."""

import errno
import re
import time
from pathlib import PurePosixPath

from .. import raised
from . import checks, module, userland
from .channel import Channel, GuestHung, GuestLost, Type, strings
from .host import BUILD, CACHE, SOURCE
from .process import Process, Runner, as_bytes
from .qemu import Machine

LOG_WARNING = 4

# Warnings that say nothing about the module.
HARMLESS = (
    r"loading out-of-tree module taints kernel",
    r"Automounting of tracing to debugfs is deprecated",  # bpftrace's doing
    r"^APIC: Stale IRR",  # A broadcast interrupt reached a CPU that was coming online.
    r"^process \d+ \(.*\) no longer affine to cpu",  # A test took its CPU away.
    r"^\w+: \d+ callbacks suppressed$",  # Those repeat a message, which is judged by its own level.
    # The rest mean a slow CPU.
    r"^hrtimer: interrupt took",
    r"^workqueue: .* hogged CPU",
    r"^sched: (RT throttling activated|DL replenish lagged)",
    r"^hugetlbfs: .* Using mlock ulimits for SHM_HUGETLB",  # MPICH's doing, as a user
    r"^clocksource: Long readout interval",
    r"^Could not switch to high resolution mode",  # The APIC timer failed its calibration at boot.
)

# The kernel puts off the last close of a file, so the module can outlive its users briefly.
UNLOAD_PATIENCE = 5
MODULE_USERS = "/sys/module/perfgate/refcnt"

# Collecting build ids reads every sample and copies every binary, after each `perf record`.
PERFCONFIG = "[record]\n\tbuild-id = skip\n"

# perf needs these symbols to place the kernel. Reading all the others takes it seconds.
KALLSYMS = "/proc/kallsyms"
KERNEL_BOUNDS = "_text|_stext|_etext|_edata"

PERFGATE = r"(^|[\s/])perfgate(\s|$)"
TRACEFS = "/sys/kernel/tracing"


class Guest(Runner):
    cwd = PurePosixPath("/run/test")
    module = PurePosixPath("/run/perfgate.ko")  # There from the first load() on.
    _profiler = None  # The user who runs perfgate, unless that is root.

    def __init__(self, config):
        self.config = config
        self.kernel = config.kernel
        self.cpus = config.cpus
        self.env = {
            "PATH": f"{BUILD}/bin:{BUILD}/tests:{BUILD}/examples:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.cwd),
            "LANG": "C.UTF-8",
        }
        self.has_module = False
        self.shares_module = False  # If so, check() may leave it loaded for the next test.
        self._has_plain_module = False
        self._hides_symbols = False
        self._sysctls = {}
        self._expected = []
        self._log = []
        self._log_judged = 0
        replacements = userland.replacements(self.kernel)
        try:
            self._boot()
            self._console_start = len(self._machine.console())
            self.write("/etc/perfconfig", PERFCONFIG)
            self.reset()
            self._let_users_reach(SOURCE, BUILD, CACHE, *replacements.values())
            for path, replacement in replacements.items():
                self.run("mount", "--bind", replacement, path)
            checks.start(self)
        except GuestLost as error:
            console = self._machine.console()
            self.close()
            raise GuestLost(f"{error} while booting\n{console}") from None

    def _boot(self):
        """QEMU can abort, or lose a CPU's timer, as the kernel starts, before any test's code."""
        for last_try in (False, True):
            self._machine = Machine(self.config)
            self.closed = False
            self._channel = Channel(self._machine)
            try:
                self._channel.await_boot(patiently=last_try or bool(self.kernel.fragments))
                return
            except GuestLost as error:
                if last_try or not (isinstance(error, GuestHung) or self._machine.has_aborted()):
                    raise
                self.close()

    def close(self):
        self.closed = True
        self._machine.close()

    def spawn(self, *argv, user=None, env=None, input=None, tty=False, timeout=600, cwd=None):
        """Start a command. A value of None in env removes that variable."""
        variables = [f"{name}={value}" for name, value in {**self.env, **(env or {})}.items()
                     if value is not None]
        data = strings(self.cwd / (cwd or ""), len(argv), *argv, *variables)
        if user is None and self._profiler and any(re.search(PERFGATE, str(word)) for word in argv):
            user = self._profiler
        exchange = self._channel.request(Type.SPAWN, data, (user or 0, tty))
        process = Process(self._channel, exchange, argv, timeout)
        process.write(input)
        return process

    def read_bytes(self, path):
        exchange = self._channel.request(Type.READ, strings(self.cwd / path), about=str(path))
        return raised.note(bytes(exchange.output[Type.STDOUT]))

    def read(self, path):
        return self.read_bytes(path).decode(errors="replace")

    def write(self, path, data, mode=0o644):
        """Replace a file's contents. The mode applies if the file is new."""
        self._channel.request(Type.WRITE, strings(self.cwd / path) + as_bytes(data), (mode, 0),
                              about=str(path))

    def sysctl(self, name, value):
        """Set a sysctl such as kernel.perf_event_paranoid, until the next check()."""
        path = "/proc/sys/" + name.replace(".", "/")
        self._sysctls.setdefault(path, self.read(path))
        self.write(path, f"{value}\n")

    def choose_backend(self, backend):
        """Under "userspace", an ordinary user runs perfgate, and may count tracepoints."""
        profiler = 1000 if backend == "userspace" else None
        self.env.pop("PERFGATE_BACKEND", None)
        if backend != "auto":
            self.env["PERFGATE_BACKEND"] = backend
        if profiler:
            self.sysctl("kernel.perf_event_paranoid", -1)
        if profiler != self._profiler:
            self._profiler = profiler
            access = f"gid={profiler},mode=750" if profiler else "gid=0,mode=700"
            self.run("mount", "-o", f"remount,{access}", TRACEFS)

    def load(self, **parameters):
        """Load the module, in place of the one that is loaded, if any."""
        if not self.has_module:
            self.write(self.module, module.image(self.kernel))
            self.has_module = True
        self.unload()
        words = " ".join(f"{name}={value}" for name, value in parameters.items())
        self._channel.request(Type.LOAD, strings(self.module, words), about="insmod perfgate")
        self._has_plain_module = not parameters

    def provide_module(self, wanted, shared):
        """Start a test with the module or without. Loading it takes longer than many tests do."""
        self.shares_module = shared
        if not wanted:
            self.unload()
        elif not (shared and self._has_plain_module):
            self.load()

    def unload(self):
        """Unload the module if it is loaded. Raises OSError if it stays in use."""
        self._has_plain_module = False
        deadline = time.monotonic() + UNLOAD_PATIENCE
        while True:
            try:
                self._channel.request(Type.UNLOAD, strings("perfgate"), about="rmmod perfgate")
                return
            except OSError as error:
                if error.errno == errno.ENOENT:
                    return
                if error.errno != errno.EWOULDBLOCK or time.monotonic() > deadline:
                    raise
            time.sleep(0.02)

    def hide_kernel_symbols(self, hide):
        if hide and not self._hides_symbols:
            self.run("sh", "-c", 'test -e "$2" || grep -Ew "$3" "$1" >"$2"; mount --bind "$2" "$1"',
                     "sh", KALLSYMS, "/run/kallsyms", KERNEL_BOUNDS)
        elif self._hides_symbols and not hide:
            self.run("umount", KALLSYMS)
        self._hides_symbols = hide

    def test_module(self, name):
        """Build tests/modules/NAME.c, and return the path of its module, for insmod."""
        path = self.cwd / f"{name}.ko"
        self.write(path, module.image(self.kernel, name))
        return path

    def expect_log(self, pattern):
        """Declare a deliberate kernel message: check() excuses it, and insists on it."""
        self._expected.append(pattern)

    def log(self):
        """What the kernel has printed since reset(). For a lost guest, its console."""
        if not self._channel.lost:
            self._fetch_log()
            return "".join(f"[{seconds:12.6f}] {text}\n" for _, seconds, text in self._log)
        return self._machine.console()[self._console_start:]

    def reset(self):
        """Start afresh, with an empty working directory and an empty log."""
        self._channel.request(Type.SCRATCH, strings(self.cwd))
        del self._log[:self._log_judged]
        self._log_judged = 0
        self._expected.clear()

    def check(self, leaks=False):
        """End all processes and unload the module. Returns what is wrong, with the log, or None.

        With leaks, a kernel that has kmemleak also looks for lost memory, which takes a while.
        Without, a shared module stays if nothing uses it.
        """
        try:
            problems = self._clean_up(self.shares_module and not leaks)
            lost = leaks and not problems and checks.leaks(self)
            if lost:
                problems.append(f"kmemleak found memory lost since its last scan:\n{lost}")
            problems += self._judge_log() + checks.lockdep_problems(self)
            problems += checks.asan_problems(self)
        except GuestLost as error:
            problems = [str(error)]
        if not problems:
            return None
        return "\n".join([*problems, f"--- log of Linux {self.kernel.release}", self.log()])

    def _clean_up(self, keep_module):
        self._channel.request(Type.SWEEP)
        while self._sysctls:
            self.write(*self._sysctls.popitem())
        if keep_module and self._has_plain_module and self.read(MODULE_USERS) == "0\n":
            return []
        try:
            self.unload()
        except OSError as error:
            reason = "it is still in use" if error.errno == errno.EWOULDBLOCK else error.strerror
            return [f"rmmod perfgate failed with no process left: {reason}"]
        return []

    def _fetch_log(self):
        records = self._channel.request(Type.LOG).output[Type.STDOUT].decode(errors="replace")
        for priority, micros, text in re.findall(r"^(\d+),\d+,(\d+),[^;]*;(.*)", records, re.M):
            self._log.append((int(priority) & 7, int(micros) / 1e6, text))

    def _judge_log(self):
        self._fetch_log()
        serious = [text for level, _, text in self._log[self._log_judged:] if level <= LOG_WARNING]
        warnings = [text for text in checks.without_foreign_races(serious)
                    if not any(re.search(known, text) for known in (*HARMLESS, *self._expected))]
        self._log_judged = len(self._log)
        return [f"the kernel warned: {text}" for text in warnings[:1]] + [
            f"the kernel printed nothing like: {pattern}" for pattern in self._expected
            if not any(re.search(pattern, text) for _, _, text in self._log)]

    def _let_users_reach(self, *directories):
        """Open the way to a checkout under a private home. Only the guest's view changes."""
        closed = {path for directory in directories for path in (directory, *directory.parents)
                  if path.exists() and path.stat().st_mode & 0o055 != 0o055}
        if closed:
            self.run("chmod", "go+rx", *closed)

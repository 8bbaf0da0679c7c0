# SPDX-License-Identifier: MIT
"""Finds a suitable QEMU, and starts it on a kernel."""

import contextlib
import functools
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import module, userland
from .archive import BOOKWORM, open_archive
from .host import BUILD, SetupError, cached, call, locked, progress
from .kernels import Kernel

HERE = Path(__file__).parent
EMULATORS = {
    "amd64": ("qemu-system-x86_64", ("qemu-system-x86", "seabios")),
    "arm64": ("qemu-system-aarch64", ("qemu-system-arm",)),
}

# With a thread for each CPU, older versions crash a kernel that patches its text, as kprobes do.
PARALLEL_VERSION = 10

# From this kernel on, tests/modules/repatch.c can close the smaller gap that newer versions leave.
REPATCH_KERNEL = (5, 18)

KERNEL_ARGS = (
    "loglevel=5 printk.devkmsg=on",
    # Stop at the first sign of damage.
    "panic=-1 panic_on_warn=1 oops=panic softlockup_panic=1",
    # Skip work that is slow under emulation.
    "mitigations=off nokaslr init_on_alloc=0 cryptomgr.notests audit=0 rcupdate.rcu_expedited=1",
)

# init starts the others later. While one CPU maps PCI devices, QEMU can lose another's accesses.
ONE_CPU_AT_FIRST = "maxcpus=1 noreplace-smp"

ARCH_ARGS = {
    # An NMI from the host makes a hung guest say where it is. A busy host trips the clock checks.
    "amd64": "console=ttyS0 unknown_nmi_panic tsc=reliable no_timer_check",
    "arm64": "console=ttyAMA0",
}

# Poison freed objects of the kinds that the module handles, so that a stale pointer crashes.
POISON = "slub_debug=FZP,perf_event,task_struct,perfgate*"

# All of the kernel uses these caches, so they are poisoned only where CPUs can race.
MORE_POISON = ",kmalloc-*,filp"


@dataclass(frozen=True)
class Config:
    kernel: Kernel
    cpus: int = 2
    icount: bool = False  # One guest nanosecond is one instruction. Needs cpus=1.
    append: str = ""  # More kernel arguments.
    take_turns: bool = False  # One host thread runs all CPUs: half the work, and fewer races.
    steady_clock: bool = False  # An instruction takes 2 ns; idle time is real. One host thread.


def _version(command):
    return int(re.search(r"version (\d+)", call(*command, "--version"))[1])


@functools.cache
def _find_emulator(arch):
    """The command that starts QEMU, and whether it can give each CPU a thread."""
    emulator, packages = EMULATORS[arch]

    def fetch(directory):
        progress(f"Fetching QEMU from Debian's backports into {directory}")
        with open_archive(["bookworm-backports"]) as archive:
            archive.unpack([*packages, "qemu-system-common", "qemu-system-data"], directory)

    if _version([emulator]) >= PARALLEL_VERSION:
        return [emulator], True
    try:
        usr = cached("qemu" if arch == "amd64" else f"qemu-{arch}", fetch) / "usr"
        command = ["env", f"QEMU_MODULE_DIR={usr}/lib/x86_64-linux-gnu/qemu",
                   usr / "bin" / emulator, "-L", usr / "share/qemu", "-L", usr / "share/seabios"]
        return command, _version(command) >= PARALLEL_VERSION
    except SetupError as error:
        progress(f"Using this machine's older QEMU, whose CPUs take turns, because {error}")
        return [emulator], False


def _find_busybox(arch="amd64"):
    """Installing busybox-static would remove the busybox in the machine's own initramfs."""
    def fetch(directory):
        with open_archive(BOOKWORM, arch) as archive:
            archive.unpack(["busybox-static"], directory)

    return cached("busybox" if arch == "amd64" else f"busybox-{arch}", fetch) / "bin/busybox"


def prepare(kernel):
    """Fetch and build now what the first boot would."""
    _find_emulator(kernel.arch)
    _find_busybox(kernel.arch)
    userland.replacements(kernel)


def _uses_kvm(config):
    return config.kernel.arch == "amd64" and not config.icount and os.environ.get("KVM") == "1"


def _hardware(config, parallel):
    x86 = config.kernel.arch == "amd64"
    # "max" would add features that are slow to emulate, such as five-level paging.
    emulated = ["-cpu", "Nehalem"] if x86 else ["-M", "virt", "-cpu", "cortex-a57"]
    if x86:
        # The kernel takes two, and tests/modules/nmi_timer.h one for each CPU.
        emulated += ["-global", f"hpet.timers={2 + config.cpus}"]
    if config.icount:
        return [*emulated, "-accel", "tcg,thread=single", "-icount", "shift=0,sleep=off"]
    if _uses_kvm(config):
        return ["-cpu", "host", "-accel", "kvm"]
    if config.steady_clock:
        return [*emulated, "-accel", "tcg,thread=single", "-icount", "shift=1"]
    threads = "multi" if parallel and not config.take_turns else "single"
    return [*emulated, "-accel", f"tcg,thread={threads}"]


def _kernel_args(config):
    kernel = config.kernel
    args = [*KERNEL_ARGS, ARCH_ARGS[kernel.arch]]
    if config.cpus > 1 and not config.take_turns:
        args.append(ONE_CPU_AT_FIRST)
    # Poisoning takes the allocator off its fast path, which would distort measured costs.
    if not config.icount and "kasan" not in kernel.fragments:
        args.append(POISON + MORE_POISON * (config.cpus > 1))
    # The kernel has races of its own. A warning still fails the test, through the log.
    if "kcsan" in kernel.fragments:
        args.append("panic_on_warn=0")
    return " ".join([*args, config.append])


def _shares(kernel):
    """QEMU's options for the trees that init mounts."""
    trees = {"host": "/", "root": userland.root(kernel)}
    return [word for tag, path in trees.items() if path for word in (
        "-virtfs", f"local,path={str(path).replace(',', ',,')},mount_tag={tag},"
                   "security_model=none,readonly=on,multidevs=remap")]


def _needs_repatch(config):
    kernel = config.kernel
    return (kernel.arch == "amd64" and kernel.version >= REPATCH_KERNEL and config.cpus > 1
            and not config.take_turns and not _uses_kvm(config))


def _make_initramfs(config, scratch):
    kernel, root = config.kernel, scratch / "initramfs"
    (root / "modules").mkdir(parents=True)
    for path in kernel.boot_modules:
        shutil.copy(path, root / "modules")
    if _needs_repatch(config):
        (root / "modules/repatch.ko").write_bytes(module.image(kernel, "repatch"))
    shutil.copy(_find_busybox(kernel.arch), root / "busybox")
    shutil.copy(HERE / "init", root)
    agent = BUILD / "vm" / f"agent-{kernel.arch}"
    with locked(agent):
        if not agent.exists() or agent.stat().st_mtime < (HERE / "agent.c").stat().st_mtime:
            call(f"{kernel.tool_prefix}gcc", "-static", "-O2", "-Wall", "-Wextra", "-D_GNU_SOURCE",
                 "-o", agent, HERE / "agent.c")
        shutil.copy(agent, root / "agent")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    call(_find_busybox(), "cpio", "-o", "-H", "newc", "-F", scratch / "initrd", cwd=root,
         input=names)
    return scratch / "initrd"


class Machine:
    """A running QEMU. Its port is a socket that leads to the guest's agent."""

    def __init__(self, config):
        command, parallel = _find_emulator(config.kernel.arch)
        # Files without names leave nothing behind, however this process ends.
        self._console = tempfile.TemporaryFile("a+b")
        with tempfile.TemporaryDirectory() as scratch:
            initrd = open(_make_initramfs(config, Path(scratch)), "rb")
        self.port, port = socket.socketpair()
        self._monitor, monitor = socket.socketpair()
        with initrd, port, monitor:
            self._process = subprocess.Popen([
                "setpriv", "--pdeathsig", "KILL", *command, *_hardware(config, parallel),
                "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
                "-smp", str(config.cpus), "-m", "2G", "-serial", "stdio",
                "-chardev", f"socket,id=monitor,fd={monitor.fileno()}", "-mon", "monitor",
                "-chardev", f"socket,id=agent,fd={port.fileno()}",
                "-device", "virtio-serial,max_ports=2", "-device", "virtserialport,chardev=agent",
                *_shares(config.kernel),
                "-kernel", config.kernel.image, "-initrd", f"/proc/self/fd/{initrd.fileno()}",
                "-append", _kernel_args(config),
            ], stdin=subprocess.DEVNULL, stdout=self._console, stderr=subprocess.STDOUT,
                pass_fds=[file.fileno() for file in (initrd, port, monitor)],
                start_new_session=True)

    def console(self):
        """All that the guest's console and QEMU itself have printed."""
        size = os.fstat(self._console.fileno()).st_size
        return os.pread(self._console.fileno(), size, 0).decode(errors="replace").replace("\r", "")

    def has_aborted(self):
        """Whether QEMU itself failed. When the guest crashes, it exits normally."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(10)
        return self._process.returncode == -signal.SIGABRT

    def crash(self):
        """Make a guest that no longer answers panic, which prints a backtrace. x86 only."""
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self._monitor.sendall(b"nmi\n")
            self._process.wait(10)

    def close(self):
        self._process.kill()
        self._process.wait()
        for file in (self.port, self._monitor, self._console):
            file.close()

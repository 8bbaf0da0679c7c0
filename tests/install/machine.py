# SPDX-License-Identifier: MIT
"""A guest that boots systemd from a disk of its own, and keeps its changes across reboots."""

import socket
import subprocess
from pathlib import PurePosixPath

from tests.vm import kernels, qemu
from tests.vm.channel import Channel, GuestLost
from tests.vm.guest import Guest
from tests.vm.host import call

KERNEL_ARGS = (*qemu.KERNEL_ARGS, qemu.ARCH_ARGS["amd64"], "root=/dev/nvme0n1 rootwait rw",
               # Builds keep both CPUs busy for minutes, on a host that may be busy too.
               "nosoftlockup rcupdate.rcu_cpu_stall_suppress=1 nvme_core.io_timeout=600",
               "systemd.mask=getty.target systemd.mask=timers.target")


def debugfs(image, *commands, write=False):
    return call("/sbin/debugfs", *["-w"] * write, "-f", "-", image, input="\n".join(commands),
                cwd=image.parent)


class DiskMachine(qemu.Machine):
    """QEMU stands in for the boot loader: it starts a kernel that was read from the disk."""

    def __init__(self, image, release, take_turns):
        debugfs(image, f"dump /boot/vmlinuz-{release} vmlinuz")
        command, parallel = qemu._find_emulator("amd64")
        config = qemu.Config(kernels.find(kernels.DEFAULT), take_turns=take_turns)
        hardware = qemu._hardware(config, parallel)
        self._console = open(image.with_name("console"), "w+b")
        self.port, port = socket.socketpair()
        self._monitor, monitor = socket.socketpair()
        with port, monitor:
            self._process = subprocess.Popen([
                "setpriv", "--pdeathsig", "KILL", *command, *hardware, "-smp", "2", "-m", "2G",
                "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot",
                "-drive", f"file={image.name},format=raw,if=none,id=disk,cache=unsafe",
                "-device", "nvme,drive=disk,serial=root", "-serial", "stdio",
                "-chardev", f"socket,id=monitor,fd={monitor.fileno()}", "-mon", "monitor",
                "-chardev", f"socket,id=agent,fd={port.fileno()}",
                "-device", "virtio-serial,max_ports=2", "-device", "virtserialport,chardev=agent",
                "-kernel", "vmlinuz", "-append", " ".join(KERNEL_ARGS),
            ], stdin=subprocess.DEVNULL, stdout=self._console, stderr=subprocess.STDOUT,
                pass_fds=[port.fileno(), monitor.fileno()], cwd=image.parent)

    def await_exit(self):
        self._process.wait(600)


class Debian(Guest):
    """Of a Guest's methods, those for commands and files apply."""

    cwd = PurePosixPath("/home/user")
    env = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": str(cwd), "LANG": "C.UTF-8",
           "DEBIAN_FRONTEND": "noninteractive", "INITRD": "No"}

    def __init__(self, pristine, directory, take_turns=False):
        self._take_turns = take_turns
        self._image = directory / "disk"
        call("cp", "--sparse=always", pristine, self._image)
        call("gcc", "-O2", "-static", "-D_GNU_SOURCE", "-o", directory / "agent",
             qemu.HERE / "agent.c")
        debugfs(self._image, "cd /usr/local/sbin", "write agent agent", write=True)
        names = debugfs(self._image, "ls -p /boot").split("/")
        self._boot(next(name for name in names if name.startswith("vmlinuz-"))[len("vmlinuz-"):])

    def _boot(self, release):
        self.release = release
        self._machine = DiskMachine(self._image, release, self._take_turns)
        self._channel = Channel(self._machine)
        try:
            self._channel.await_boot()
        except GuestLost as error:
            raise GuestLost(f"{error} while booting\n{self._machine.console()}") from None
        assert self.run("uname", "-r").stdout.strip() == release

    def run(self, *argv, timeout=3600, **options):
        return super().run(*argv, timeout=timeout, **options)

    def reboot(self, release=None):
        self.spawn("systemctl", "reboot")
        self._machine.await_exit()
        self.close()
        self._boot(release or self.release)

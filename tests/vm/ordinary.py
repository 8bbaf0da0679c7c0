# SPDX-License-Identifier: MIT
"""Who runs the tests' commands on this machine: whoever runs pytest, or nobody in root's place."""

import ctypes
import os
import signal

IS_ROOT = os.geteuid() == 0
UID = 65534 if IS_ROOT else os.geteuid()

LIBC = ctypes.CDLL(None, use_errno=True)
CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


def give(file):
    if IS_ROOT:
        os.chown(file, UID, UID)


def mount(source, target, kind, flags):
    if LIBC.mount(source, bytes(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), f"cannot mount {target}")


def open_ways(directories):
    """Let this process and its children reach directories that lie in private ones.

    In a mount namespace of their own, each private directory holds those and nothing else.
    A container may refuse that, and then the checkout has to be in a public place.
    """
    barriers = {directory: closed for directory in directories if directory.exists()
                for closed in directory.parents if not closed.stat().st_mode & 0o001}
    if not barriers or LIBC.unshare(CLONE_NEWNS):
        return
    mount(None, b"/", None, MS_REC | MS_PRIVATE)
    handles = {directory: os.open(directory, os.O_PATH) for directory in sorted(barriers)}
    for closed in set(barriers.values()):
        mount(b"tmpfs", closed, b"tmpfs", 0)
    for directory, handle in handles.items():
        directory.mkdir(parents=True, exist_ok=True)
        mount(b"/proc/self/fd/%d" % handle, directory, None, MS_BIND | MS_REC)


def become(directories):
    """Between fork and exec. A shell's background job would pass on its deafness to Ctrl-C."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)
    if IS_ROOT:
        open_ways(directories)
        os.setgroups([])
        os.setgid(UID)
        os.setuid(UID)

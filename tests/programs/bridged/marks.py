# SPDX-License-Identifier: MIT
"""The marks of work.h."""

import ctypes
import mmap
import os

MAP_POPULATE, MAP_FIXED_NOREPLACE = 0x8000, 0x100000
MARKED = ctypes.c_ubyte.from_address(ctypes.CDLL(None).mmap(
    ctypes.c_void_p(0x50000000), ctypes.c_size_t(1), mmap.PROT_READ,
    mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED_NOREPLACE, -1,
    ctypes.c_long(0)))


def make_marks(count):
    for _ in range(count):
        MARKED.value
        os.getppid()

# SPDX-License-Identifier: MIT
"""This machine in the place of a guest, for tests that count marks.

An ordinary user may not count the tracepoint that tests call MARK, but may watch the byte that
make_marks() reads. So the one name is changed for the other, on the way to a command and back.
The two are equally long, which keeps tables and binary files in shape.
"""

import dataclasses
import os
import types

from ..marks import MARK
from .guest import PERFCONFIG
from .local import Local, LocalProcess
from .process import as_bytes

WATCHPOINT = "mem:0x000000050000000:rw:u"


def inward(data):
    return data.replace(MARK.encode(), WATCHPOINT.encode())


def outward(data):
    return data.replace(WATCHPOINT.encode(), MARK.encode())


class WatchedProcess(LocalProcess):
    def readline(self, stderr=False):
        return super().readline(stderr).replace(WATCHPOINT, MARK)

    def _result(self):
        result = super()._result()
        return dataclasses.replace(result, stdout_bytes=outward(result.stdout_bytes),
                                   stderr=result.stderr.replace(WATCHPOINT, MARK))


class Watched(Local):
    process_type = WatchedProcess
    exact_event = WATCHPOINT
    kernel = types.SimpleNamespace(name="host", arch="amd64", release=os.uname().release)

    def __init__(self, temporary):
        super().__init__(temporary)
        config = temporary / "perfconfig"
        config.write_text(PERFCONFIG)
        config.chmod(0o644)
        self.env["PERF_CONFIG"] = str(config)

    def unload(self):
        """This machine never has the module."""

    def spawn(self, *argv, **options):
        words = [word if isinstance(word, bytes) else os.fsencode(str(word)) for word in argv]
        # A recent kernel refuses a user the kernel's frames, which perf asks for even with :u.
        for place, word in reversed(list(enumerate(words))):
            if MARK in argv and (word == b"-g" or word.startswith(b"--call-graph")):
                words.insert(place, b"--user-callchains")
        return super().spawn(*map(inward, words), **options)

    def read_bytes(self, path):
        return outward(super().read_bytes(path))

    def write(self, path, data, mode=0o644):
        super().write(path, inward(as_bytes(data)), mode)

# SPDX-License-Identifier: MIT
"""A process in a guest, and what it left when it ended."""

import os
import shlex
from dataclasses import dataclass

from .. import raised
from .channel import Type


class CommandFailed(AssertionError):
    """A command in the guest failed, or took too long."""


def as_bytes(data):
    return data.encode() if isinstance(data, str) else bytes(data)


@dataclass(frozen=True, repr=False)
class Result:
    command: str
    returncode: int  # Negative for a signal.
    stdout_bytes: bytes
    stderr: str

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    def __repr__(self):
        return (f"`{self.command}`, status {self.returncode}\n"
                f"--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}")


class Process:
    """The leader of a process group. Get one from Guest.spawn()."""

    def __init__(self, channel, exchange, argv, timeout):
        self.pid = exchange.reply
        self._channel = channel
        self._exchange = exchange
        self._command = shlex.join(os.fsdecode(word) if isinstance(word, bytes) else str(word)
                                   for word in argv)
        self._timeout = timeout
        self._stdout = exchange.output[Type.STDOUT]
        self._stderr = exchange.output[Type.STDERR]

    def write(self, data):
        if data:
            self._channel.request(Type.INPUT, as_bytes(data), (self._exchange.number, 0))

    def close_stdin(self):
        self._channel.request(Type.INPUT, b"", (self._exchange.number, 0))

    def readline(self, stderr=False):
        """Take a line off stdout or stderr, newline included. Empty at the end of the stream."""
        kind = Type.STDERR if stderr else Type.STDOUT
        stream = self._exchange.output[kind]
        self._await("print a line", lambda: b"\n" in stream or kind in self._exchange.ended)
        line = stream[:stream.find(b"\n") + 1 or len(stream)]
        del stream[:len(line)]
        return line.decode(errors="replace")

    def kill(self, sig, group=False):
        self._channel.request(Type.KILL, args=(-self.pid if group else self.pid, sig))

    def wait_exit(self):
        """Wait for the process alone, though its children may keep its output open."""
        self._await("exit", lambda: self._exchange.returncode is not None)
        return self._exchange.returncode

    def wait(self, check=False):
        """Wait for the process and the end of its output. The result lacks lines already read."""
        self._await("finish", self._finished)
        result = self._result()
        if check and result.returncode:
            raise CommandFailed(f"failed: {result}")
        return result

    def stream(self, stdout, stderr):
        """Copy the output to two binary files as it comes, and return the exit status."""
        while True:
            self._await("finish", lambda: self._stdout or self._stderr or self._finished())
            for source, file in ((self._stdout, stdout), (self._stderr, stderr)):
                file.write(source)
                file.flush()
                source.clear()
            if self._finished():
                return self._exchange.returncode

    def _finished(self):
        return self._exchange.returncode is not None and len(self._exchange.ended) == 2

    def _result(self):
        return Result(self._command, self._exchange.returncode, raised.note(bytes(self._stdout)),
                      self._stderr.decode(errors="replace"))

    def _await(self, action, condition):
        if not self._channel.wait_until(condition, self._timeout):
            # Puts blocked tasks' stacks in the kernel log, or finds that the whole guest hung.
            self._channel.request(Type.WRITE, b"/proc/sysrq-trigger\0w")
            raise CommandFailed(f"did not {action} in {self._timeout} seconds: {self._result()}")


class Runner:
    """What this machine and a guest both build on their own spawn()."""

    def run(self, *argv, check=True, **options):
        """Run a command to its end. Takes the options of spawn()."""
        process = self.spawn(*argv, **options)
        process.close_stdin()
        return process.wait(check)

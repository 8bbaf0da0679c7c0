# SPDX-License-Identifier: MIT
"""The host's end of the conversation with agent.c, which describes the messages."""

import enum
import itertools
import os
import select
import struct
import time

HEADER = struct.Struct("<IIiiI")
ANSWER_TIMEOUT = 60
BOOT_TIMEOUT = 300
FIRST_BOOT_TIMEOUT = 80  # for one that can be tried again

Type = enum.IntEnum(
    "Type", "SPAWN INPUT KILL READ WRITE LOAD UNLOAD SWEEP SCRATCH LOG REPLY STDOUT STDERR EXIT",
    start=0)


class GuestLost(Exception):
    """The guest crashed, powered off or stopped answering."""


class GuestHung(GuestLost):
    pass


class Exchange:
    """All that the agent has sent about one request."""

    def __init__(self, number):
        self.number = number
        self.reply = None
        self.returncode = None
        self.output = {Type.STDOUT: bytearray(), Type.STDERR: bytearray()}
        self.ended = set()

    def take(self, kind, value, data):
        if kind == Type.REPLY:
            self.reply = value
        elif kind == Type.EXIT:
            self.returncode = os.waitstatus_to_exitcode(value)
        elif data:
            self.output[kind] += data
        else:
            self.ended.add(kind)


def strings(*words):
    encoded = [os.fsencode(str(word) if isinstance(word, int) else word) for word in words]
    if any(b"\0" in word for word in encoded):
        raise ValueError(f"NUL in {words}")
    return b"".join(word + b"\0" for word in encoded)


class Channel:
    def __init__(self, machine):
        self.lost = None  # Why the guest is gone, once it is.
        self._machine = machine
        self._numbers = itertools.count(1)
        self._exchanges = {0: Exchange(0)}
        self._incoming = bytearray()
        self._outgoing = bytearray()
        machine.port.setblocking(False)

    def await_boot(self, patiently=True):
        self._await_reply(self._exchanges[0], BOOT_TIMEOUT if patiently else FIRST_BOOT_TIMEOUT)

    def request(self, kind, data=b"", args=(0, 0), about=None):
        """Have the agent do something. Raises OSError, naming `about`, if it could not."""
        exchange = Exchange(next(self._numbers))
        self._exchanges[exchange.number] = exchange
        self._outgoing += HEADER.pack(kind, exchange.number, *args, len(data)) + data
        self._await_reply(exchange, ANSWER_TIMEOUT)
        if kind != Type.SPAWN:
            del self._exchanges[exchange.number]
        if exchange.reply < 0:
            raise OSError(-exchange.reply, os.strerror(-exchange.reply), about)
        return exchange

    def wait_until(self, condition, timeout):
        """Take messages until the condition holds. False if the time, unless None, runs out."""
        port = self._machine.port
        deadline = None if timeout is None else time.monotonic() + timeout
        while not condition():
            if self.lost:
                raise GuestLost(self.lost)
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                return False
            readable, writable, _ = select.select([port], [port] * bool(self._outgoing), [], left)
            try:
                if writable:
                    del self._outgoing[:port.send(self._outgoing)]
                if readable:
                    self._receive()
            except ConnectionError:
                self.lost = "the guest crashed or powered off"
        return True

    def _await_reply(self, exchange, timeout):
        if not self.wait_until(lambda: exchange.reply is not None, timeout):
            self._machine.crash()
            self.lost = f"the guest hung: no answer in {timeout} seconds"
            raise GuestHung(self.lost)

    def _receive(self):
        data = self._machine.port.recv(1 << 20)
        if not data:
            raise ConnectionResetError
        self._incoming += data
        while len(self._incoming) >= HEADER.size:
            kind, number, value, _, size = HEADER.unpack_from(self._incoming)
            end = HEADER.size + size
            if len(self._incoming) < end:
                break
            self._exchanges[number].take(kind, value, self._incoming[HEADER.size:end])
            del self._incoming[:end]

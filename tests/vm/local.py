# SPDX-License-Identifier: MIT
"""This machine with the API of a guest: no module, an ordinary user, and a fresh directory."""

import contextlib
import functools
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import tty as terminal
from pathlib import Path

from .. import raised
from . import ordinary
from .channel import Type
from .host import BUILD, CACHE, SOURCE
from .process import CommandFailed, Process, Runner, as_bytes


class Streams:
    """What has passed to and from a command, in the form in which Process reads it."""

    def __init__(self, child, stdin, stdout, stderr):
        self.child = child
        self.reply = child.pid
        self.returncode = None
        self.output = {Type.STDOUT: bytearray(), Type.STDERR: bytearray()}
        self.ended = set()
        self.unsent = bytearray()
        self.ends_input = False
        self.stdin = stdin
        self.sources = {stdout: Type.STDOUT, stderr: Type.STDERR, os.pidfd_open(child.pid): None}
        os.set_blocking(stdin, False)

    def send(self):
        try:
            while self.unsent and self.stdin is not None:
                del self.unsent[:os.write(self.stdin, self.unsent)]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self.ends_input = True
        self.unsent.clear()
        if self.ends_input and self.stdin is not None:
            os.close(self.stdin)
            self.stdin = None

    def receive(self, source):
        kind = self.sources[source]
        if kind is None:
            self.returncode = self.child.wait()
        else:
            # A terminal ends with an error.
            with contextlib.suppress(OSError):
                if data := os.read(source, 1 << 16):
                    self.output[kind] += data
                    return
            self.ended.add(kind)
        del self.sources[source]
        os.close(source)

    def close(self):
        self.child.wait()
        for descriptor in filter(None, [self.stdin, *self.sources]):
            os.close(descriptor)


class LocalProcess(Process):
    def write(self, data):
        self._exchange.unsent += as_bytes(data or b"")
        self._exchange.send()

    def close_stdin(self):
        self._exchange.ends_input = True
        self._exchange.send()

    def kill(self, sig, group=False):
        os.kill(-self.pid if group else self.pid, sig)

    def _await(self, action, condition):
        if not self._channel.wait_until(condition, self._timeout):
            raise CommandFailed(f"did not {action} in {self._timeout} seconds: {self._result()}")


class Local(Runner):
    process_type = LocalProcess
    exact_event = "page-faults:u"

    def __init__(self, *reachable):
        """Commands can read those directories, the checkout and the cache, wherever they are."""
        self.cwd = Path(tempfile.mkdtemp(prefix="perfgate-")).resolve()
        ordinary.give(self.cwd)
        self.cpus = len(os.sched_getaffinity(0))
        self.env = {
            "PATH": f"{BUILD}/bin:{BUILD}/tests:{BUILD}/examples:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(self.cwd),
            "LANG": "C.UTF-8",
            "PERFGATE_BACKEND": "userspace",
        }
        if "ASAN_OPTIONS" in os.environ:
            self.env["ASAN_OPTIONS"] = os.environ["ASAN_OPTIONS"]
        self._reachable = (SOURCE, BUILD, CACHE, self.cwd, *reachable)
        self._commands = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while leftovers := list(self._leftovers()):
            for pid in leftovers:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.005)
        for streams in self._commands:
            streams.close()
        subprocess.run(["chmod", "-R", "u+rwX", self.cwd], check=False)
        shutil.rmtree(self.cwd)

    def spawn(self, *argv, user=None, env=None, input=None, tty=False, timeout=600, cwd=None):
        """Start a command. A value of None in env removes that variable. There is one user."""
        assert user != 0, "only a guest has root"
        variables = {name: str(value) for name, value in {**self.env, **(env or {})}.items()
                     if value is not None}
        (reads, stdin), (stdout, prints) = os.pipe(), os.pipe()
        stderr, complains = os.openpty() if tty else os.pipe()
        if tty:
            terminal.setraw(complains)
        for end in (reads, prints, complains):
            ordinary.give(end)
        try:
            child = subprocess.Popen(
                [word if isinstance(word, bytes) else str(word) for word in argv], env=variables,
                cwd=self.cwd / (cwd or ""), stdin=reads, stdout=prints, stderr=complains,
                start_new_session=True, umask=0o022,
                preexec_fn=functools.partial(ordinary.become, self._reachable))
        finally:
            for end in (reads, prints, complains):
                os.close(end)
        self._commands.append(Streams(child, stdin, stdout, stderr))
        process = self.process_type(self, self._commands[-1], argv, timeout)
        process.write(input)
        return process

    def read_bytes(self, path):
        return raised.note((self.cwd / path).read_bytes())

    def read(self, path):
        return self.read_bytes(path).decode(errors="replace")

    def write(self, path, data, mode=0o644):
        """Replace a file's contents. The mode applies if the file is new."""
        path = self.cwd / path
        assert self.cwd in path.resolve().parents, f"{path} is outside the test's directory"
        if not path.exists():
            path.touch()
            path.chmod(mode)
            ordinary.give(path)
        path.write_bytes(as_bytes(data))

    def wait_until(self, condition, timeout):
        """Pass every command's input and output along, until the condition holds or time is up."""
        deadline = time.monotonic() + timeout
        while not condition():
            left = deadline - time.monotonic()
            if left < 0:
                return False
            poll = select.poll()
            for streams in self._commands:
                for source in streams.sources:
                    poll.register(source, select.POLLIN)
                if streams.unsent:
                    poll.register(streams.stdin, select.POLLOUT)
            ready = dict(poll.poll(left * 1000))
            for streams in self._commands:
                streams.send()
                for source in ready.keys() & streams.sources.keys():
                    streams.receive(source)
        return True

    def _leftovers(self):
        """Live processes in the commands' sessions, and daemons that kept the test's HOME."""
        sessions = {streams.child.pid for streams in self._commands}
        home = b"HOME=" + bytes(self.cwd)
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                state = (entry / "stat").read_bytes().rpartition(b")")[2].split()
                if state[0] == b"Z" and state[17] == b"1":
                    continue
                if int(state[3]) in sessions or (
                        entry.stat().st_uid == ordinary.UID
                        and home in (entry / "environ").read_bytes().split(b"\0")):
                    yield int(entry.name)


@functools.cache
def obstacle(event):
    """Why an ordinary user cannot count an event here, or None. perfgate has no say in that."""
    with Local() as here:
        if not shutil.which("perf", path=here.env["PATH"]):
            return "perf is not installed"
        tried = here.run("perf", "stat", "-e", event, "true", check=False)
    if not tried.returncode:
        return None
    paranoid = Path("/proc/sys/kernel/perf_event_paranoid")
    if paranoid.exists() and int(paranoid.read_text()) > 2:
        return "perf is not allowed here: run `sudo sysctl kernel.perf_event_paranoid=2`"
    return f"perf cannot count {event} here: " + " ".join(tried.stderr.split())[:200]

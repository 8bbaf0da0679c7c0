# SPDX-License-Identifier: MIT
"""What the flight recorder costs a server of 100 us requests."""

import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.vm.guest import Guest
from tests.vm.host import BUILD, progress

SERVER = str(BUILD / "tests/bench_server")
RECORD = (str(BUILD / "bin/perfgate"), "record", "--save-slower-than=50ms", "--gate-quiet")
NO_MODULE = (*RECORD, "--backend=userspace")
PERF = ("perf", "record", "-qgN", "--no-bpf-event", "-o", "peer.data", "-e", "cpu-clock", "-F499")
LOADS = {"a server that always has a request": 1000, "one that sleeps before each": 1}
MOST_SLOWDOWN = 0.03
MOST_GROWTH = 0.05
WARM_UP = 5000
IN_GUEST = """
    cpu() { cat /proc/[0-9]*/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }
    "$@" <requests >answers &
    exec 3>requests 4<answers
    bench_server ask 1000 1 >&3 <&4
    for batch in $BATCHES; do
        before=$(cpu)
        bench_server ask 5000 $batch >&3 <&4
        echo $((($(cpu) - before) / 5000))
    done
    exec 3>&-
    wait"""


def family(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            yield from family(int(child))


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0]) for member in family(pid)
               for path in Path(f"/proc/{member}/task").glob("*/schedstat"))


def kilobytes(pid: int) -> int:
    return sum(int(line.split()[1]) for member in family(pid)
               for line in Path(f"/proc/{member}/status").read_text().splitlines()
               if line.startswith(("RssAnon", "RssShmem")))


class Served:
    """The server, with all that profiles it. Its client is not counted."""

    def __init__(self, prefix: Sequence[str], rounds: int, folder: str) -> None:
        self.process = subprocess.Popen([*prefix, SERVER, "serve", str(rounds)], cwd=folder,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.ask(WARM_UP, 1)

    def ask(self, count: int, batch: int) -> float:
        """The CPU nanoseconds for each request."""
        before = cpu_ns(self.process.pid)
        subprocess.run([SERVER, "ask", str(count), str(batch)], stdin=self.process.stdout,
                       stdout=self.process.stdin, check=True)
        return (cpu_ns(self.process.pid) - before) / count

    def close(self) -> None:
        self.process.communicate()


def verdict(share: float, target: float) -> str:
    return f"{share:+.1%} | {target:.0%}: {'met' if share <= target else 'MISSED'}"


def lines(folder: str, turns: int, requests: int) -> Iterator[str]:
    """They take turns, so that a slow minute of the machine falls on both."""
    rounds = round(float(subprocess.check_output([SERVER, "rounds"])))
    servers = [Served(prefix, rounds, folder) for prefix in ((), NO_MODULE, PERF)]
    for name, batch in LOADS.items():
        costs = [[server.ask(3000, batch) / 1000 for server in servers] for _ in range(turns)]
        plain, recorded, _ = map(statistics.median, zip(*costs))
        ours, perfs = (statistics.median(turn[i] / turn[0] for turn in costs) - 1 for i in (1, 2))
        yield (f"| {name}, us of all processes' CPU a request | {plain:.1f} | {recorded:.1f} "
               f"| {verdict(ours, MOST_SLOWDOWN)} | {perfs:+.1%} |")
    for server in servers:
        server.close()
    server = Served(NO_MODULE, rounds, folder)
    sizes = []
    for count in requests, 9 * requests:
        server.ask(count, 1)
        sizes.append(kilobytes(server.process.pid))
    server.close()
    yield (f"| kB of all processes, after {requests:,} requests and ten times as many "
           f"| {sizes[0]:,} | {sizes[1]:,} | {verdict(sizes[1] / sizes[0] - 1, MOST_GROWTH)} | |")


def module_table(guest: Guest) -> list[str]:
    """The guest counts instructions, so a request of 100 us is one of 100,000."""
    progress("Counting the flight recorder's instructions, with the module")
    rounds = round(float(guest.run("bench_server", "rounds").stdout))
    guest.run("mkfifo", "requests", "answers")
    plain, recorded, peer = (
        list(map(float, guest.run("sh", "-c", IN_GUEST, "sh", *prefix, "bench_server", "serve",
                                  rounds, env={"BATCHES": " ".join(map(str, LOADS.values()))}
                                  ).stdout.split()))
        for prefix in ((), ("perfgate", *RECORD[1:], "--backend=module"), PERF))
    return ["", "| the flight recorder with the module, guest instructions a request "
            "| without | with | more | target | plain `perf record` |",
            "|---|--:|--:|--:|---|--:|",
            *(f"| {name} | {first:,.0f} | {second:,.0f} "
              f"| {verdict(second / first - 1, MOST_SLOWDOWN)} | {third / first - 1:+.1%} |"
              for name, first, second, third in zip(LOADS, plain, recorded, peer))]


def table(turns: int = 15, requests: int = 60_000) -> list[str]:
    progress("Timing the flight recorder on this machine")
    with tempfile.TemporaryDirectory() as folder:
        return ["", "| the flight recorder, with no module | without | with | more | target "
                "| plain `perf record` |", "|---|--:|--:|--:|---|--:|",
                *lines(folder, turns, requests)]

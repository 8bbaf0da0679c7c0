# SPDX-License-Identifier: MIT
"""A tokio service under load, with in_region, handles and the layer for tracing."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import bridged
from tests.marks import report, rows_in

CLIENTS, ROUNDS = 2, 100


def send(port, lines):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        for line in lines:
            connection.sendall(f"{line}\n".encode())
            connection.recv(3, socket.MSG_WAITALL)


@pytest.mark.needs(*bridged.RUST, "librust-tokio-dev", "librust-tracing-dev",
                   "librust-tracing-attributes-dev")
def test_each_request_is_one_call_and_the_slow_ones_were_suspended_in_the_backend(host):
    run = host.spawn("perfgate", "record", bridged.tokio_service())
    port = int(run.readline())
    lines = ["ping", "login ada"] * (ROUNDS - 1) + ["ping", "login slow"]
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(send, [port] * CLIENTS, [lines] * CLIENTS))
    send(port, ["quit"])
    own = {endpoint: map(int, run.readline().split()) for endpoint in ("ping", "login")}
    run.wait()

    found = report(host)
    rows = rows_in(found)
    assert found["warnings"] == []
    for endpoint, (median_ns, cpu_ns) in own.items():
        assert (rows[endpoint]["calls"], rows[endpoint]["unfinished"]) == (CLIENTS * ROUNDS, 0)
        assert rows[endpoint]["time_ns"]["p50"] == pytest.approx(median_ns, rel=0.05)
        assert rows[endpoint]["time_ns"]["running"] == pytest.approx(cpu_ns, rel=0.05)
    slow = report(host, "--slowest", "--region=login")
    assert (slow["causes"][0]["kind"], slow["inner_regions"][0]["name"]) == ("suspended", "backend")
    assert slow["worst"][0]["note"] == 'user="slow"'

# SPDX-License-Identifier: MIT
"""An aiohttp service on loopback, under load from a child. It prints its own measurements."""

import asyncio
import collections
import hashlib
import http.client
import json
import os
import socket
import statistics
import sys
import threading
import time
import types

from aiohttp import web

import perfgate.web

CLIENTS, ROUNDS, SLOW_SECONDS = 4, 50, 1

durations, cpu = collections.defaultdict(list), collections.defaultdict(list)


def load(port):
    def client(first):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for number in range(first, first + ROUNDS):
            for path in (f"/login/{number}", "/ping"):
                connection.request("GET", path)
                assert connection.getresponse().read() == b"ok"

    for number in range(CLIENTS):
        threading.Thread(target=client, args=(number * ROUNDS,)).start()


def compute(rounds):
    hashlib.pbkdf2_hmac("sha256", b"password", b"salt", rounds)


def in_pool():
    start = time.thread_time_ns()
    compute(12_000)
    cpu["login"].append(time.thread_time_ns() - start)


async def login(request):
    with perfgate.region("cache"):
        await asyncio.sleep(0.001)
    with perfgate.region("backend"):
        await asyncio.sleep(SLOW_SECONDS if int(request.match_info["user"]) % 100 == 7 else 0.002)
    await asyncio.to_thread(in_pool)
    return web.Response(text="ok")


async def ping(request):
    compute(8_000)
    return web.Response(text="ok")


@types.coroutine
def with_cpu_time(steps, times):
    while True:
        start = time.thread_time_ns()
        try:
            awaited = steps.send(None)
        except StopIteration as stop:
            return stop.value
        finally:
            times.append(time.thread_time_ns() - start)
        yield awaited


@web.middleware
async def measure(request, handler):
    name, start = request.path.split("/")[1], time.monotonic_ns()
    response = await with_cpu_time(handler(request), cpu[name])
    durations[name].append(time.monotonic_ns() - start)
    return response


async def serve(listener, child):
    app = web.Application(middlewares=[perfgate.web.aiohttp_middleware, measure])
    app.add_routes([web.get("/login/{user}", login), web.get("/ping", ping)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.SockSite(runner, listener).start()
    assert (await asyncio.to_thread(os.waitpid, child, 0))[1] == 0
    await runner.cleanup()


listener = socket.create_server(("127.0.0.1", 0))
child = os.fork()
if not child:
    load(listener.getsockname()[1])
    sys.exit()
asyncio.run(serve(listener, child))
print(json.dumps({name: {"calls": len(times), "p50_ns": statistics.median_low(times),
                         "cpu_ns": sum(cpu[name])} for name, times in durations.items()}))

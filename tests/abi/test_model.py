# SPDX-License-Identifier: MIT
"""Random programs match the contract exactly. SEEDS=FIRST-LAST runs those seeds instead."""

import itertools
import os

import pytest

from tests import marks, raw
from tests.model import SCOPES, STARTS, Program
from tests.raw import Counter, Profiler, Sampler, Target

FIRST, LAST = map(int, os.environ.get("SEEDS", "1-2").split("-"))
SETTINGS = list(itertools.product(SCOPES, STARTS, (Counter, Sampler)))

pytestmark = pytest.mark.parametrize("seed", range(FIRST, LAST + 1))


def check(profiler, program, settings):
    """Runs the program once, under one session for each of the settings."""
    target = Target(profiler.guest, " ".join(program.steps))
    sessions = [profiler.session(raw.SCOPES[scope], raw.OPEN if start == "open" else raw.CLOSED)
                for scope, start, _ in settings]
    meters = [meter(session, target.pid) for session, (_, _, meter) in zip(sessions, settings)]
    target.finish()
    for session, meter, (scope, start, kind) in zip(sessions, meters, settings):
        assert (meter.total(), session.stats().missed) == (program.expected[scope, start], 0), (
            f"{kind.__name__} in scope {scope}, starting {start}; {program}")
        session.close()


@pytest.mark.cpus(1, 2, 4)
def test_random_program_is_exact_under_each_session_alone_and_all_at_once(guest, seed):
    profiler, program = Profiler(guest), Program(seed * 10 + guest.cpus)
    for setting in SETTINGS:
        check(profiler, program, [setting])
    check(profiler, program, SETTINGS)


def test_random_program_is_exact_under_the_command(guest, seed):
    program = Program(seed * 10)
    for index, scope in enumerate(SCOPES):
        start = STARTS[(seed + index // 2) % 2]
        measure = (marks.counted, marks.sampled)[(seed + index) % 2]
        total = measure(guest, "steps", *program.steps,
                        gate=[f"--scope={scope}", f"--start={start}"])
        assert total == program.expected[scope, start], f"{scope}, {start}; {program}"

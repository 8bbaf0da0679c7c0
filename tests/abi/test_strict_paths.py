# SPDX-License-Identifier: MIT
"""Sessions with PERFGATE_CONFIG_STRICT_PATHS. SEEDS=FIRST-LAST runs those seeds instead."""

import itertools
import os

import pytest

from tests import raw
from tests.model import SELECTED, Program
from tests.raw import Counter, Labeller, Profiler, Tallier, Target
from tests.strict_model import OTHERS, is_within_limits, marks_by_path

FIRST, LAST = map(int, os.environ.get("SEEDS", "1-1").split("-"))
STRICT_PATHS = 1 << 5

# A meter, a start, whether calls count, and the regions that are selected.
SETTINGS = [(Labeller, "closed", True, ()), (Counter, "closed", False, ()),
            (Counter, "closed", False, (SELECTED,)), (Tallier, "closed", False, ()),
            (Tallier, "open", True, ())]


def check(profiler, program, settings):
    target = Target(profiler.guest, " ".join(program.steps))
    sessions = [profiler.session(raw.TEAM, raw.STARTS[start],
                                 STRICT_PATHS | (0 if calls else raw.IGNORE_CALLS), regions)
                for _, start, calls, regions in settings]
    meters = [setting[0](session, target.pid) for session, setting in zip(sessions, settings)]
    target.finish()
    for session, meter, (kind, start, calls, regions) in zip(sessions, meters, settings):
        wanted = marks_by_path(program.steps, start, calls)
        about = f"{kind.__name__}, {start}, {regions}; {program}"
        if kind is Counter:
            assert meter.total() == sum(count for path, count in wanted.items() if path != OTHERS
                                        and (not regions or SELECTED in path)), about
        else:
            assert (meter.paths() if kind is Labeller else meter.sums().count) == wanted, about
        assert session.stats().missed == 0
        session.close()


@pytest.mark.cpus(2)
@pytest.mark.parametrize("seed", range(FIRST, LAST + 1))
def test_random_program_is_exact_under_each_session_alone_and_all_at_once(guest, seed):
    programs = (Program(seed * 100 + n, length=200, names=True) for n in itertools.count())
    program = next(each for each in programs if is_within_limits(each.steps))
    for settings in [*zip(SETTINGS), SETTINGS]:
        check(Profiler(guest), program, settings)

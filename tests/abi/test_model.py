# SPDX-License-Identifier: MIT
"""Random programs match the contract exactly. SEEDS=FIRST-LAST runs those seeds instead."""

import collections
import itertools
import os

import pytest

from tests import marks, raw
from tests.model import MOST_ALIVE, SCOPES, SELECTED, STARTS, Program
from tests.raw import Counter, Labeller, Profiler, Sampler, Tallier, Target
from tests.standin import NMI_MARKS

FIRST, LAST = map(int, os.environ.get("SEEDS", "1-1").split("-"))
SETTINGS = list(itertools.product(SCOPES, STARTS, (Counter, Sampler)))

pytestmark = pytest.mark.parametrize("seed", range(FIRST, LAST + 1))


def check(profiler, program, settings):
    """Runs the program once, under one session for each of the settings."""
    target = Target(profiler.guest, " ".join(program.steps))
    sessions = [profiler.session(raw.SCOPES[scope], raw.STARTS[start])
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


@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_random_program_is_exact_under_the_command(guest, seed):
    program = Program(seed * 10)
    for index, scope in enumerate(SCOPES):
        start = STARTS[(seed + index // 2) % 2]
        measure = (marks.counted, marks.sampled)[(seed + index) % 2]
        total = measure(guest, "steps", *program.steps,
                        gate=[f"--scope={scope}", f"--start={start}"])
        assert total == program.expected[scope, start], f"{scope}, {start}; {program}"


# A scope, a start, whether calls count, a meter, and the regions that are selected.
NAMED_SETTINGS = [
    (scope, start, calls, kind, regions)
    for scope in SCOPES for start, calls in [("closed", True), ("closed", False), ("open", True)]
    for kind in (Labeller, Counter) for regions in ((), (SELECTED,))]


def wanted_paths(program, scope, start, calls, regions=()):
    return {path: count for path, count in program.by_path[scope, start, calls].items()
            if not regions or SELECTED in path}


def check_names(profiler, program, settings):
    target = Target(profiler.guest, " ".join(program.steps))
    sessions = [profiler.session(raw.SCOPES[scope], raw.STARTS[start],
                                 0 if calls else raw.IGNORE_CALLS, regions)
                for scope, start, calls, _, regions in settings]
    meters = [setting[3](session, target.pid) for session, setting in zip(sessions, settings)]
    target.finish()
    for session, meter, setting in zip(sessions, meters, settings):
        wanted = wanted_paths(program, *setting[:3], setting[4])
        if isinstance(meter, Labeller):
            assert meter.paths() == wanted, f"{setting}; {program}"
        else:
            assert meter.total() == sum(wanted.values()), f"{setting}; {program}"
        assert session.stats().missed == 0
        session.close()


@pytest.mark.cpus(1, 2, 4)
def test_random_program_with_names_is_exact_path_by_path(guest, seed):
    """A session that needs markers to notify could hide another's fault, so some run alone."""
    program = Program(seed * 10 + guest.cpus, length=200, names=True)
    for setting in program.random.sample(NAMED_SETTINGS, 6):
        check_names(Profiler(guest), program, [setting])
    check_names(Profiler(guest), program, NAMED_SETTINGS)


def check_rows(profiler, program, settings):
    target = Target(profiler.guest, " ".join(program.steps))
    meters = [Tallier(profiler.session(raw.SCOPES[scope], raw.STARTS[start],
                                       0 if calls else raw.IGNORE_CALLS, regions), target.pid)
              for scope, start, calls, regions in settings]
    target.finish()
    for meter, (scope, start, calls, regions) in zip(meters, settings):
        sums, about = meter.sums(), f"{scope}, {start}, {calls}, {regions}; {program}"
        assert sums.count == wanted_paths(program, scope, start, calls, regions), about
        assert (sums.count.total(), meter.session.stats().missed) == (meter.total(), 0), about
        # Otherwise a call counts if its thread happened to be awake while the gate was open.
        if not calls and not regions:
            assert sums.calls + sums.open_spans == program.calls[scope], about
        meter.session.close()


@pytest.mark.cpus(1, 2, 4)
def test_random_program_has_exact_calls_and_counts_in_each_row(guest, seed):
    program = Program(seed * 10 + guest.cpus, length=200, names=True)
    settings = [(scope, *rest) for scope in SCOPES for rest in [
        ("closed", True, ()), ("closed", False, ()), ("open", False, ()),
        ("closed", False, (SELECTED,))]]
    for setting in [settings[1], *program.random.sample(settings, 2)]:
        check_rows(Profiler(guest), program, [setting])
    check_rows(Profiler(guest), program, settings)


@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_random_program_has_exact_totals_and_selves_under_the_command(guest, seed):
    program = Program(seed * 10, length=200, names=True)
    found = marks.report_of(guest, "stat", "--by-region", "--gate-by=names", "--scope=team",
                            "-x,", "-e", f"{marks.MARK},page-faults", "steps", *program.steps)
    selves, totals = wanted_paths(program, "team", "closed", False), collections.Counter()
    for path, count in selves.items():
        totals.update({path[:levels + 1]: count for levels in range(len(path))})
    rows = {tuple(row["path"]): row for row in found["by_region"]}
    assert {*totals, *program.calls["team"]} <= set(rows)
    for path, row in rows.items():
        marked = row["counters"][marks.MARK]
        assert (row["calls"], marked["total"], marked["self"]) == (
            program.calls["team"][path], totals[path], selves.get(path, 0)), f"{path}; {program}"
    assert marks.counts(found["stderr"]) == {
        event: sum(row["counters"][event]["self"] for row in rows.values())
        for event in (marks.MARK, "page-faults")}


@pytest.mark.x86
@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_random_program_with_names_is_exact_from_nmi(guest, standin, seed):
    standin.core()
    program = Program(seed * 10, length=200, names=True)
    for scope in SCOPES[seed % 2::2]:
        guest.run("perfgate", "record", "--by-region", f"--scope={scope}", *marks.QUICK,
                  "-e", NMI_MARKS, "steps", *program.steps)
        assert marks.by_path(guest, event="nmi_marks") == {
            ">".join(path) or "(unnamed)": count
            for path, count in wanted_paths(program, scope, "closed", True).items()}, str(program)
    assert standin.handled() > 0


def without_module(guest, program, scope, start):
    found = marks.report_of(guest, "stat", f"--scope={scope}", f"--start={start}", "-x,",
                            "-e", marks.MARK, "steps", *program.steps)
    assert "uncounted" not in found["warned"], found["warnings"]
    return marks.counts(found["stderr"])[marks.MARK]


@pytest.mark.userspace
@pytest.mark.kernels("6.12")
@pytest.mark.cpus(2)
@pytest.mark.parametrize("scope", SCOPES)
def test_random_program_without_the_module_is_exact(guest, seed, scope):
    for index, start in enumerate(STARTS):
        for most_alive in (1, MOST_ALIVE):
            program = Program(seed * 10 + index, names=True, most_alive=most_alive)
            assert without_module(guest, program, scope, start) == program.expected[scope, start], (
                f"{start}; {program}")


@pytest.mark.userspace
@pytest.mark.cpus(2)
def test_random_program_without_the_module_has_exact_labels_in_every_scope(guest, seed):
    for index, scope in enumerate(SCOPES):
        program = Program(seed * 10 + index, length=200, names=True)
        guest.run("perfgate", "record", "--by-region", f"--scope={scope}", *marks.QUICK, "-c", 1,
                  "-e", marks.MARK, "steps", *program.steps)
        assert marks.by_path(guest) == {
            ">".join(path) or "(unnamed)": count
            for path, count in wanted_paths(program, scope, "closed", True).items()}, str(program)


@pytest.mark.userspace
@pytest.mark.kernels("6.12")
@pytest.mark.cpus(2)
@pytest.mark.parametrize("scope", SCOPES)
def test_random_program_without_the_module_has_exact_rows(guest, seed, scope):
    program = Program(seed * 10 + len(scope), length=200, names=True)
    for gate_by, calls in [("names", False), ("names,calls", True)]:
        rows = rows_of(guest, program, f"--scope={scope}", f"--gate-by={gate_by}")
        assert {path: counted for path, (_, counted) in rows.items() if counted} == wanted_paths(
            program, scope, "closed", calls), f"{gate_by}; {program}"
        if not calls:
            assert {path: count for path, (count, _) in rows.items() if count} == program.calls[
                scope], str(program)


def rows_of(guest, program, *options):
    found = marks.report_of(guest, "stat", "--by-region", *options, "-x,", "-e", marks.MARK,
                            "steps", *program.steps)
    assert "uncounted" not in found["warned"], found["warnings"]
    return {tuple(name for name in row["path"] if name != "(unnamed)"):
            (row["calls"], row["counters"][marks.MARK]["self"]) for row in found["by_region"]}


@pytest.mark.one_kernel
@pytest.mark.cpus(2)
def test_both_backends_give_the_same_rows_and_stock_perf_the_same_samples(guest, seed):
    program = Program(seed * 10 + 5, length=200, names=True)

    def outcome(*options):
        rows = rows_of(guest, program, *options)
        guest.run("perfgate", "record", "--by-region", *options, *marks.QUICK, "-c", 1,
                  "-e", marks.MARK, "steps", *program.steps)
        return ({path: row for path, row in rows.items() if any(row)}, marks.by_path(guest),
                marks.samples(guest, "sym"))

    assert outcome("--backend=userspace", "--gate-by=names") == outcome(
        "--backend=module", "--gate-by=names"), str(program)

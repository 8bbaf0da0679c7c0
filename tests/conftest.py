# SPDX-License-Identifier: MIT
"""Gives tests this machine or a guest, and fails one that harms a guest. See docs/testing.md."""

import dataclasses
import os
from pathlib import Path

import pytest

from tests import needs, raised
from tests.needs import give_up
from tests.standin import standin  # noqa: F401 (a fixture)
from tests.vm import conda, kernels, local, module, watchpoint
from tests.vm.channel import GuestLost
from tests.vm.guest import Guest
from tests.vm.host import SetupError
from tests.vm.qemu import Config
from tests.vm.selection import Selection, is_light, shares_module, table


class GuestSlot:
    """Holds the one guest that is alive, for as long as tests want its configuration."""

    def __init__(self):
        self.guest = None

    def get(self, config):
        if self.guest and self.guest.config == config:
            self.guest.reset()
        else:
            self.discard()
            self.guest = Guest(config)
        return self.guest

    def check(self, leaks=False):
        """Returns what is wrong with the guest, if anything. No later test gets such a guest."""
        trouble = self.guest and self.guest.check(leaks)
        if trouble:
            self.discard()
        return trouble

    def discard(self):
        if self.guest:
            self.guest.close()
            self.guest = None


SLOT = GuestSlot()


def config_of(item):
    """The guest that a test wants, if any."""
    return item.callspec.params.get("guest") if hasattr(item, "callspec") else None


def pytest_addoption(parser):
    names = {"action": "append", "default": [], "metavar": "NAME[,NAME]"}
    parser.addoption("--kernel", **names, help="guest kernels to test, from "
                     f"{', '.join([*kernels.KERNELS, *kernels.GROUPS])} (default: usual)")
    parser.addoption("--main-job", **names, help="more kernels, for the main_job tests alone")
    parser.addoption("--by-kernel", action="store_true", help="end with results by kernel")
    parser.addoption("--leaks", action="store_true", help="run kmemleak after every test")
    parser.addoption("--every-warning", action="store_true",
                     help="fail unless each of perfgate's warnings is seen by a test that passes")
    parser.addoption("--list-needs", type=Path, metavar="DIRECTORY",
                     help="write there the `packages` and `kernels` that the chosen tests need")


def pytest_configure(config):
    for marker in ("cpus(*counts): run once for each number of guest CPUs",
                   "icount: run on one CPU whose clock counts instructions",
                   "kernels(*names): run on these kernels alone",
                   "one_kernel: kernels do not differ on it, so it gets one CPU",
                   "main_job: an end-to-end test, which CI runs on every kernel",
                   "x86: needs the host's own programs, so does not run on arm64",
                   "kernel_symbols: leave /proc/kallsyms whole",
                   "both_backends: run with the module, and as a user without it",
                   "needs_module: an exception to that",
                   "userspace: run as a user without the module, and not with it",
                   "in_guest: without the module too it needs a guest, as for root or tracepoints",
                   "no_module: start with the module not loaded",
                   "needs(*packages): needs these Debian packages, beyond the build's",
                   "lengthy: takes seconds on the host, so `make check` leaves it to `make test`",
                   "guest: set on each test that has one, for -m",
                   "xdist_group(name): run in the same process as the rest of the group"):
        config.addinivalue_line("markers", marker)
    try:
        Selection(config)
    except SetupError as error:
        raise pytest.UsageError(error) from None


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session):
    """A test that was skipped for want of a tool may be the one that sees a warning."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if (session.config.getoption("every_warning") and not hasattr(session.config, "workerinput")
            and session.exitstatus == pytest.ExitCode.OK
            and (os.environ.get("CI") == "true" or not reporter.stats.get("skipped"))):
        if missing := raised.never_seen(reporter.stats.get("passed", ())):
            reporter.write_line(f"\nFAILED: no test saw these warnings raised: {' '.join(missing)}")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    SLOT.discard()
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if config.getoption("by_kernel") and reporter and reporter.stats:
        reporter.write_line("\n".join(["", *table(Selection(config), reporter.stats)]))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """One more than there are CPUs, since a guest spends some of its time waiting."""
    chosen = kernels.select(config.getoption("kernel"))
    return min(2 * len(chosen), len(os.sched_getaffinity(0)) + 1)


def group_of(config, selection, tests):
    """Tests that share a guest go to one worker. Where they are too many, they go by file."""
    name = f"{config.kernel.name}-{config.cpus}-{config.icount}-{config.take_turns}"
    return f"{name}-{tests.__name__}" if selection.is_busy(config) else name


def backends_of(test):
    """Each with what it adds to the test's id."""
    has = {marker.name for marker in test.iter_markers()}
    if "userspace" not in has:
        yield "module", ""
    if "userspace" in has or ("both_backends" in has and "no_module" not in has):
        yield "userspace", "-userspace"


def pytest_generate_tests(metafunc):
    if "guest" not in metafunc.fixturenames:
        return
    cpus = metafunc.definition.get_closest_marker("cpus")
    if metafunc.definition.get_closest_marker("icount"):
        variants = {"": {"cpus": 1, "icount": True}}
    elif cpus:
        variants = {f"-{count}cpu": {"cpus": count} for count in cpus.args}
    else:
        variants = {"": {}}
    selection = Selection(metafunc.config)
    configs = {}
    for kernel in selection.kernels:
        usual = {"cpus": 1} if is_light(metafunc.definition, kernel) else {}
        for suffix, settings in variants.items():
            config = Config(kernel, **(settings or usual))
            take_turns = config.cpus > 1 and selection.may_take_turns(metafunc.definition, kernel)
            configs[kernel.name + suffix] = dataclasses.replace(
                config, take_turns=take_turns,
                steady_clock=take_turns or (config.cpus == 1 and not kernel.fragments))
    backends = dict(backends_of(metafunc.definition))
    places = [pytest.param(config, backend, id=name + suffix, marks=[
                  pytest.mark.guest,
                  pytest.mark.xdist_group(group_of(config, selection, metafunc.module))])
              for name, config in configs.items() for backend, suffix in backends.items()]
    if "userspace" in backends:
        places.append(pytest.param(None, "userspace", id="host"))
    metafunc.parametrize("guest, backend", places, indirect=["guest"])


def pytest_itemcollected(item):
    if "conda_tool" in item.fixturenames:
        item.add_marker("needs")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Drop tests from kernels that they are not for. Put those that share a guest together."""
    def order(item):
        guest = config_of(item)
        if not guest:
            return ()
        # A group that cannot be shared out should not be left until last.
        return (selection.is_busy(guest), guest.kernel.name, guest.icount, -guest.cpus,
                guest.take_turns, item.path, item.callspec.params["backend"])

    selection = Selection(config)
    try:
        items[:] = [item for item in items
                    if selection.wants(item, config_of(item) and config_of(item).kernel)]
    except SetupError as error:
        raise pytest.UsageError(f"in a kernels marker: {error}") from None
    items.sort(key=order)
    if directory := config.getoption("list_needs"):
        booted = {config_of(item).kernel for item in items if config_of(item)}
        packages = set().union(*map(needs.of_test, items), *map(needs.of_kernel, booted))
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "packages").write_text(" ".join(sorted(packages)))
        (directory / "kernels").write_text(" ".join(sorted(kernel.name for kernel in booted)))


def pytest_runtest_setup(item):
    needs.require(item)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Harm to the guest is the test's failure. From a fixture it would be a separate error."""
    report = (yield).get_result()
    if call.when != "setup":
        report.raised = raised.take(item.path)
    if not config_of(item):
        return
    report.kernel = config_of(item).kernel.name
    if call.when != "call":
        return
    if report.failed and SLOT.guest:
        SLOT.guest.shares_module = False
    trouble = SLOT.check(leaks=item.config.getoption("leaks"))
    if trouble:
        report.longrepr = f"{trouble}\n{report.longreprtext}"
        report.outcome = "failed"
        vars(report).pop("wasxfail", None)
    elif report.failed and SLOT.guest:
        report.sections.append(("Kernel log", SLOT.guest.log()))


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Look for leaks after a guest's last test. A scan is too slow to follow every one."""
    if SLOT.guest and SLOT.guest.config != config_of(nextitem):
        trouble = SLOT.check(leaks=True)
        if trouble:
            pytest.fail(f"after all the tests of this guest (--leaks finds which): {trouble}",
                        pytrace=False)


@pytest.fixture
def guest(request, backend):
    """A guest with the module loaded and an empty working directory, or the host in its place."""
    if not request.param:
        with on_this_machine(watchpoint.Watched, request) as here:
            yield here
        return
    wants_module = backend == "module" and not request.node.get_closest_marker("no_module")
    try:
        if wants_module:
            module.image(request.param.kernel)
        booted = SLOT.get(request.param)
        booted.hide_kernel_symbols(not request.node.get_closest_marker("kernel_symbols"))
        booted.provide_module(wants_module, shared=shares_module(request.node, booted.kernel))
        booted.choose_backend(backend if wants_module or backend == "userspace" else "auto")
    except (GuestLost, OSError, SetupError) as error:
        raise pytest.fail.Exception(f"{error}\n{SLOT.check() or ''}", pytrace=False) from None
    yield booted
    # Other fixtures can use the guest after the test, or fail so that the test never runs.
    trouble = SLOT.check()
    if trouble:
        pytest.fail(trouble, pytrace=False)


def on_this_machine(kind, request):
    if reason := local.obstacle(kind.exact_event):
        give_up(reason)
    temporary = request.getfixturevalue("tmp_path_factory").getbasetemp()
    temporary.chmod(0o755)  # The directory above it stays private.
    return kind(temporary)


@pytest.fixture
def host(request):
    """This machine, with no module, for an ordinary user in an empty working directory."""
    with on_this_machine(local.Local, request) as here:
        yield here


@pytest.fixture(scope="session")
def conda_tool():
    """A function that returns the installation prefix of conda-forge packages."""
    def find(*packages):
        return conda.prefix(*packages) or give_up(
            f"{packages[0]} comes from conda-forge: install micromamba")

    return find

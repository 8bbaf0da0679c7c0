# SPDX-License-Identifier: MIT
"""Installs what is committed, as users do. Too slow for every run: `make test-install` runs it.

The tests are the steps of one machine's life, in order.
"""

import contextlib
import shutil

import pytest

from tests.marks import samples
from tests.vm.host import SOURCE, call, make

from .disk import SECOND_KERNEL_DEBS, compiler_cache, pristine
from .machine import Debian

VERSION = (SOURCE / "VERSION").read_text().strip()
PACKAGES = ("perfgate", "perfgate-dkms", "libperfgate0", "libperfgate-dev")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clone")
    call("git", "clone", SOURCE.as_uri(), directory)
    return directory


@pytest.fixture(scope="module")
def archive(clone):
    make("-C", clone, "BUILD=build", "dist")
    return clone / f"build/perfgate-{VERSION}.tar.gz"


@pytest.fixture(scope="module")
def debs(clone):
    make("-C", clone, "BUILD=build", "deb")
    return [next(clone.glob(f"build/deb/{name}_{VERSION}_*.deb")) for name in PACKAGES]


@pytest.fixture(scope="module")
def debian(debs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("debian")
    call("dpkg-deb", "--extract", debs[PACKAGES.index("perfgate-dkms")], directory / "deb")
    image = pristine(second_kernel=True)
    cache = compiler_cache(image, directory / f"deb/usr/src/perfgate-{VERSION}", directory)
    with contextlib.closing(Debian(image, directory)) as machine:
        machine.write(cache.name, cache.read_bytes())
        machine.run("tar", "-xf", cache.name, "-C", "/var/cache")
        yield machine
    shutil.rmtree(directory)


def is_loaded(machine):
    return "perfgate " in machine.read("/proc/modules")


def kernels_with_module(machine):
    lines = machine.run("dkms", "status", "perfgate").stdout.splitlines()
    return [line.split(", ")[1] for line in lines if line.endswith(": installed")]


def leftovers(machine):
    return machine.run("find", "/", "/dev", "-xdev", "-path", "/home", "-prune", "-o",
                       "-name", "*perfgate*", "-print").stdout.split()


def assert_a_user_can_profile(machine, example="./phases"):
    machine.run("perfgate", "doctor", user=1000)
    result = machine.run("perfgate", "record", "-e", "cpu-clock:u", "-o", "perf.data", example,
                         user=1000)
    assert "perfgate:" not in result.stderr
    machine.run("chown", "0", "perf.data")
    symbols = samples(machine, "sym")
    machine.run("rm", "perf.data")
    assert symbols.most_common(1)[0][0] == "phase2_compare_lines"
    assert symbols["phase1_find_repeats"] == 0


def build_example(machine, source):
    flags = machine.run("pkg-config", "--cflags", "perfgate").stdout.split()
    machine.run("gcc", "-O2", *flags, "-o", "phases", source, user=1000)


def test_installing_the_packages_builds_and_loads_the_module(debs, debian):
    for deb in debs:
        debian.write(deb.name, deb.read_bytes())
    debian.run("apt-get", "install", "--yes", *(f"./{deb.name}" for deb in debs))
    assert kernels_with_module(debian) == [debian.release]
    assert is_loaded(debian)


def test_a_user_can_profile_after_the_one_fix_that_doctor_prints(debian):
    report = debian.run("perfgate", "doctor", user=1000, check=False).stdout
    fix, = (line.split("fix: ")[1] for line in report.splitlines() if "fix: " in line)
    assert "perf_event_paranoid" in fix
    debian.run("sh", "-c", fix.replace("sudo ", ""))
    build_example(debian, "/usr/share/doc/libperfgate-dev/examples/phases.c")
    assert_a_user_can_profile(debian)


def test_the_module_is_there_after_a_reboot(debian):
    debian.reboot()
    assert is_loaded(debian)
    assert_a_user_can_profile(debian)


def test_a_second_kernel_gets_the_module_too(debian):
    first = debian.release
    debian.run("dpkg", "--install", "--recursive", SECOND_KERNEL_DEBS)
    second, = set(debian.run("ls", "/lib/modules").stdout.split()) - {first}
    assert set(kernels_with_module(debian)) == {first, second}
    debian.reboot(second)
    assert is_loaded(debian)
    assert_a_user_can_profile(debian)


def test_purging_the_packages_leaves_nothing(debian):
    assert leftovers(debian)
    debian.run("apt-get", "purge", "--yes", *PACKAGES)
    assert not is_loaded(debian)
    assert leftovers(debian) == []


def test_make_install_from_the_archive_works_with_the_source_gone(archive, debian):
    debian.write(archive.name, archive.read_bytes())
    debian.run("tar", "-xf", archive.name)
    # Optimising is slow under emulation.
    debian.run("make", "-j2", "CFLAGS=-O0", "install", cwd=f"perfgate-{VERSION}")
    build_example(debian, f"perfgate-{VERSION}/examples/phases.c")
    debian.run("mv", f"perfgate-{VERSION}", "elsewhere")
    assert kernels_with_module(debian) == [debian.release]
    debian.reboot()
    assert is_loaded(debian)
    assert_a_user_can_profile(debian)


def test_make_uninstall_leaves_nothing(debian):
    assert leftovers(debian)
    debian.run("make", "uninstall", cwd="elsewhere")
    assert not is_loaded(debian)
    assert leftovers(debian) == []

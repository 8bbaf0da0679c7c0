# SPDX-License-Identifier: MIT
"""Installs a clone of what is committed, and uses the result in an ordinary guest."""

import shutil

import pytest

from tests.vm.host import SOURCE, call, make

from .whole_machine import VERSION, assert_a_user_can_profile


@pytest.mark.no_module
def test_an_installation_from_a_clone_works_with_the_clone_gone(guest, tmp_path, monkeypatch):
    checkout, stage = tmp_path / "checkout", tmp_path / "stage"
    call("git", "clone", SOURCE.as_uri(), checkout)
    make("-C", checkout, "BUILD=build", "install", "examples", f"DESTDIR={stage}")
    shutil.copy(checkout / "build/examples/phases", stage / "usr/local/bin")
    shutil.rmtree(checkout)
    source = stage / f"usr/src/perfgate-{VERSION}"
    make("-C", guest.kernel.kdir, f"M={source}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules",
         env=guest.kernel.build_env)

    call("tar", "-cf", tmp_path / "stage.tar", "-C", stage / "usr/local", "bin", "lib")
    guest.write("stage.tar", (tmp_path / "stage.tar").read_bytes())
    guest.run("tar", "-xf", "stage.tar")
    guest.write("perfgate.ko", (source / "perfgate.ko").read_bytes())
    guest.run("insmod", "perfgate.ko")
    monkeypatch.setitem(guest.env, "PATH", f"{guest.cwd}/bin:/usr/sbin:/usr/bin")
    assert_a_user_can_profile(guest, "phases")

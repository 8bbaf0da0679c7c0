# SPDX-License-Identifier: MIT
"""For `make check-deb`: the command's package, in a guest with no module and no headers."""

import json

import pytest

from tests.vm.host import BUILD, SOURCE


@pytest.mark.no_module
@pytest.mark.one_kernel
def test_package_records_reports_and_compares_without_the_module(guest, monkeypatch):
    [package] = BUILD.glob("deb/perfgate_*.deb")
    guest.run("cp", BUILD / "examples/server", package, ".")
    guest.run("dpkg", "--install", "--no-triggers", package.name, timeout=600)
    guest.run("mount", "-t", "tmpfs", "none", SOURCE)
    monkeypatch.setitem(guest.env, "PATH", "/usr/sbin:/usr/bin")
    try:
        for name in ("old.data", "new.data"):
            guest.run("perfgate", "record", "-e", "cpu-clock", "-o", name, "./server", user=1000)
        report, changes = (
            json.loads(guest.run("perfgate", *argv, "--format=json", user=1000).stdout)
            for argv in [("report", "-i", "new.data"), ("diff", "old.data", "new.data")])
    finally:
        guest.run("umount", SOURCE)
    rows = {row["path"][-1]: row for row in report["by_region"]}
    [functions] = rows["search"]["functions"].values()
    assert functions[0]["name"] == "count_matches"
    assert {region["path"][-1]: region["metrics"]["calls"]["new"]
            for region in changes["regions"]} == dict.fromkeys(
        ["request", "parse", "search", "rank", "render"], 500)

# SPDX-License-Identifier: MIT
"""`make picture`: profiles two examples, and photographs their pages. Keep the machine idle."""

import base64
import contextlib
import sys
import tempfile
from pathlib import Path

from tests.browser import Browser
from tests.host_report import fetch
from tests.vm import kernels, module
from tests.vm.guest import Guest
from tests.vm.host import SOURCE
from tests.vm.local import Local
from tests.vm.qemu import Config

WIDTH = 1200
README_WIDTH = 960


def page_of(machine, folder, *argv):
    machine.run("perfgate", "record", "--call-graph=dwarf", "-e", "cpu-clock:u", *argv, timeout=600)
    machine.run("perfgate", "report", "-o", "report.html", timeout=600)
    return fetch(machine, "report.html", folder)


def report(browser, folder):
    with Local() as host:
        page = page_of(host, folder, "server")
    browser.open(page, width=WIDTH)
    end = browser.value("byId('lines').closest('.columns').getBoundingClientRect().bottom")
    browser.open(page, width=WIDTH, height=int(end) + 14)
    browser.driver.save_screenshot(str(SOURCE / "docs/report.png"))


def one_call(browser, folder):
    """Wakers need the module or privileges, so it runs in a guest, on an exact clock."""
    kernel = kernels.find(kernels.DEFAULT)
    module.image(kernel)
    with contextlib.closing(Guest(Config(kernel, cpus=1, icount=True))) as guest:
        guest.load()
        page = page_of(guest, folder, "--waits", "stall")
    browser.open(page, width=README_WIDTH, place="#region=request")
    shot = browser.driver.execute_cdp_cmd("Page.captureScreenshot", {
        "clip": {**browser.find("#call-card").rect, "scale": 1}, "captureBeyondViewport": True})
    (SOURCE / "docs/one-call.png").write_bytes(base64.b64decode(shot["data"]))


def main():
    pictures = {"report": report, "one-call": one_call}
    with contextlib.closing(Browser()) as browser:
        for name in sys.argv[1:] or pictures:
            with tempfile.TemporaryDirectory() as scratch:
                pictures[name](browser, Path(scratch))


main()

# SPDX-License-Identifier: MIT
"""`make picture`: profiles the example server in a guest, and photographs its page."""

import contextlib
import tempfile
from pathlib import Path

from tests.browser import Browser
from tests.host_report import fetch
from tests.vm import kernels, module
from tests.vm.guest import Guest
from tests.vm.host import SOURCE
from tests.vm.qemu import Config


def main():
    kernel = kernels.find(kernels.DEFAULT)
    module.image(kernel)
    # A clock that counts instructions keeps the host's load out of the picture.
    with (contextlib.closing(Guest(Config(kernel, cpus=1, icount=True))) as guest,
          contextlib.closing(Browser()) as browser,
          tempfile.TemporaryDirectory() as scratch):
        guest.load()
        guest.run("perfgate", "record", "--waits", "--call-graph=dwarf", "-e", "cpu-clock",
                  "server")
        guest.run("perfgate", "report", "-o", "report.html")
        browser.open(fetch(guest, "report.html", Path(scratch)), width=1100, height=1300)
        browser.driver.save_screenshot(str(SOURCE / "docs/report.png"))


main()

# SPDX-License-Identifier: MIT
"""`make picture`: profiles the example server, and photographs its page. Keep the machine idle."""

import contextlib
import tempfile
from pathlib import Path

from tests.browser import Browser
from tests.host_report import fetch
from tests.vm.host import SOURCE
from tests.vm.local import Local

WIDTH = 1200


def main():
    with Local() as host, tempfile.TemporaryDirectory() as scratch:
        host.run("perfgate", "record", "--call-graph=dwarf", "-e", "cpu-clock:u", "server")
        host.run("perfgate", "report", "-o", "report.html")
        with contextlib.closing(Browser()) as browser:
            page = fetch(host, "report.html", Path(scratch))
            browser.open(page, width=WIDTH)
            end = browser.value("byId('lines').closest('.columns').getBoundingClientRect().bottom")
            browser.open(page, width=WIDTH, height=int(end) + 14)
            browser.driver.save_screenshot(str(SOURCE / "docs/report.png"))


main()

# SPDX-License-Identifier: MIT
"""Which warnings the tests have seen raised. A whole run must see every one."""

import re

from tests.vm.host import SOURCE

IN_A_REPORT = re.compile(rb'"id": *"([a-z-]+)",\s*"message"')

_seen = set()


def warning_ids():
    table = (SOURCE / "tools/warning/table.c").read_text()
    return set(re.findall(r'^\t{ "([a-z-]+)",', table, re.M))


def note(data):
    """Takes what a test has got from a command, as output or in a file."""
    _seen.update(name.decode() for name in IN_A_REPORT.findall(data))
    return data


def take(test_file):
    """What has been seen since the last call, and is no accident: the test's file names it."""
    expected = sorted(name for name in _seen if f'"{name}"' in test_file.read_text())
    _seen.clear()
    return expected


def never_seen(passed):
    """From the reports of the tests that passed."""
    return sorted(warning_ids().difference(*(getattr(report, "raised", ()) for report in passed)))

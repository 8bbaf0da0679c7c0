# SPDX-License-Identifier: MIT
"""The page of a comparison, in a browser."""

import json

import pytest

from tests.browser import Browser
from tests.host_report import perfgate

HOSTILE = '</script><img src=x onerror="alert(1)">&amp;'


def profile(calls, **functions):
    total = calls * sum(functions.values())
    return {"format": 1, "version": "0.1.0", "warnings": [], "events": {}, "by_region": [{
        "path": [HOSTILE], "calls": calls, "time_ns": {"total": total, "self": total},
        "period": {"cpu-clock": {"total": total, "self": total}},
        "functions": {"cpu-clock": [
            {"name": name, "file": "app", "samples": calls * ns, "period": calls * ns}
            for name, ns in functions.items()]}}]}


@pytest.mark.needs("chromium", "chromium-driver", "python3-selenium")
def test_page_has_the_changes_and_colours_frames_by_their_difference_for_each_call(tmp_path):
    for side, run in [("old", profile(10, grows=200, stays=500, shrinks=200, goes=100)),
                      ("new", profile(20, grows=900, stays=500, shrinks=100))]:
        (tmp_path / side).mkdir()
        for number in range(6):
            (tmp_path / side / str(number)).write_text(json.dumps(run))
    assert perfgate("diff", "--fail-above=5%", "old", "new", "-o", "page.html",
                    cwd=tmp_path).returncode == 1

    def frames():
        """Each one's width in percent, and its colour's strength, which is negative for less."""
        return dict(browser.value(
            "[...document.querySelectorAll('#flame button')].filter(e => !e.hidden).map(e => ["
            "e.textContent, [Math.round(parseFloat(e.style.width)), (e.matches('.more') ? 1 : -1)"
            " * e.style.getPropertyValue('--strength')]])"))

    browser = Browser()
    try:
        browser.open(tmp_path / "page.html")
        assert browser.texts("h1") == ["Regression: 1 region rose by more than 5%."]
        assert browser.lines(".metric")[1] == [HOSTILE, "1.00 us", "1.50 us", "+50.0%",
                                               "+50.0% to +50.0%", "", "REGRESSION"]
        assert browser.texts(".causes p") == [
            "+700 ns cpu-clock in grows", "-100 ns cpu-clock in goes",
            "-100 ns cpu-clock in shrinks"]
        assert frames() == {HOSTILE: [100, 0.71], "grows": [60, 1], "stays": [33, 0],
                            "shrinks": [7, -0.14]}
        browser.find("#widths option[value=old]").click()
        assert frames()["goes"] == [10, -0.14]
        browser.find("#flame .function").click()
        assert list(frames()) == [HOSTILE, "grows"]
        assert browser.texts("#frame") == ["grows: 4.00 us to 18.0 us (+350.0%)"]
        assert (browser.console(), browser.requests()) == ([], [])
    finally:
        browser.close()

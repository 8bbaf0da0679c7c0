# SPDX-License-Identifier: MIT
"""The page of perfgate report --format=html, in Chromium."""

import json

import pytest

from tests.browser import Browser
from tests.host_report import DATA, as_json, export, fetch
from tests.marks import MARK, QUICK, report, rows_in
from tests.vm.host import BUILD, call

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel, pytest.mark.xdist_group("page"),
              pytest.mark.needs("chromium", "chromium-driver", "python3-selenium")]

PROFILE = DATA / "run-1.data"
HOSTILE = "</script><img src=x onerror=console.error(1)><!--"


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    """Opens the page of a file. No test may leave an error in the console, or make a request."""
    def open_page(source, **window):
        page = source if source.suffix == ".html" else export(source, tmp_path / "report.html")
        chromium.open(page, **window)
        return chromium

    yield open_page
    assert (chromium.console(), chromium.requests()) == ([], [])


@pytest.fixture
def nameless(tmp_path):
    """The stored profile with its libc out of reach, so that no machine can name its functions."""
    copy = tmp_path / "nameless.data"
    copy.write_bytes(PROFILE.read_bytes().replace(b"/libc.so.6", b"/gone.so.6"))
    return copy


def table(page):
    """Each region's figures. Times are exact in their titles."""
    headings = page.texts("#regions th")
    lines = page.value("[...document.querySelectorAll('#regions tbody tr')].map(line => "
                       "[...line.cells].map(cell => cell.title || cell.firstChild.textContent))")
    return {line[0]: {heading: float(cell.strip("ns%").replace(",", ""))
                      for heading, cell in zip(headings[1:], line[1:]) if cell != "\u2013"}
            for line in lines}


def click(page, selector, text):
    [element] = [found for found in page.all(selector) if found.text == text]
    element.click()


def durations(row):
    return {"calls": row["calls"],
            **{key: row["time_ns"][key] for key in ("total", "self", "p50", "p99", "max")}}


def test_numbers_of_a_profile_equal_its_json(show):
    page, found = show(PROFILE), as_json(PROFILE)
    assert table(page) == {"(whole profile)": {"samples": 324, "share": 100}} | {
        row["path"][-1]: {**durations(row), "samples": row["samples"][MARK]["total"],
                          "share": round(row["period"][MARK]["total"] / 3.24, 1),
                          "self share": round(row["period"][MARK]["self"] / 3.24, 1)}
        for row in found["by_region"]}
    assert page.find("#command").text.startswith("perfgate record --durations ")
    assert sum(int(calls) for calls, _ in page.lines("#durations tbody")) == 10


def test_numbers_of_a_stat_run_equal_its_json(show):
    page = show(DATA / "report-1.json")
    assert table(page) == {
        row["path"][-1]: {**durations(row), MARK: row["counters"][MARK]["total"]}
        for row in json.loads((DATA / "report-1.json").read_text())["by_region"]}
    page.find("#per-call").click()
    assert table(page)["request"][MARK] == 32


def test_report_with_no_regions_says_how_to_get_them(show):
    assert "stat --by-region" in show(DATA / "report-0.json").find("#regions").text


def test_table_sorts_and_folds(show):
    page = show(PROFILE)
    click(page, "#regions th button", "samples")
    click(page, "#regions th button", "samples")
    assert list(table(page)) == ["reply", "request", "parse", "(whole profile)"]
    page.find("[aria-expanded=true] .fold").click()
    assert list(table(page)) == ["reply", "request", "(whole profile)"]


def test_choosing_zooming_and_searching(show, nameless):
    page = show(nameless)
    click(page, "#regions .name", "reply")
    assert page.texts("#flame div") == ["reply", "[unknown]"]
    click(page, "#regions .name", "request")
    page.find("#search").send_keys("PAR")
    assert page.find("#matches").text == "93.8% of the region, 300 samples"
    assert page.texts("#flame .match") == ["parse"]
    click(page, "#flame div", "parse")
    assert page.texts("#flame div") == ["request", "parse", "[unknown]"]
    assert len({box.size["width"] for box in page.all("#flame div")}) == 1
    page.find("#reset").click()
    assert page.texts("#flame div") == ["request", "parse", "[unknown]", "[unknown]"]


def tab_to(page, selector):
    for _ in range(20):
        page.press(page.keys.TAB)
        if page.value("document.activeElement.matches(arguments[0])", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_keyboard_does_the_same(show, nameless):
    page = show(nameless)
    tab_to(page, "#regions tr")
    page.press(page.keys.DOWN)
    assert page.find("#chosen-name").text == "request \u203a parse"
    page.press(page.keys.LEFT, page.keys.LEFT)
    assert "parse" not in table(page)
    page.press("/", "unkn")
    assert page.find("#matches").text == "100.0% of the region, 320 samples"
    tab_to(page, "#flame")
    page.press(page.keys.DOWN, page.keys.ENTER)
    assert page.texts("#flame .around") == ["request"]
    page.press(page.keys.ESCAPE)
    assert page.texts("#flame .around") == []


def test_narrow_dark_window_does_not_scroll_sideways(show):
    page = show(DATA / "durations-1.data", width=360, scheme="dark")
    assert page.value("document.documentElement.scrollWidth") == 360
    assert page.value("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"


def test_names_and_warnings_show_as_text(show, guest, tmp_path):
    stand_in = "f" * len(HOSTILE)
    call("objcopy", f"--redefine-sym=act={stand_in}", BUILD / "tests/steps", tmp_path / "steps")
    guest.write("steps", (tmp_path / "steps").read_bytes().replace(stand_in.encode(),
                                                                   HOSTILE.encode()), mode=0o755)
    guest.run("perfgate", "record", "--durations", *QUICK, "--call-graph=dwarf,1024", "-c", 1,
              "-e", MARK, "./steps", f"push:{HOSTILE}", "m3", "pop", "pop")
    guest.run("perfgate", "report", "-o", "report.html")
    page = show(fetch(guest, "report.html", tmp_path))
    assert list(table(page)) == [HOSTILE] and HOSTILE in page.find("#command").text
    assert page.texts("#flame .kind-region") == [HOSTILE]
    assert HOSTILE in page.texts("#flame .kind-user")
    assert page.texts("#warning-list .name") == ["stray-pop"] and page.all("img") == []


def test_slow_calls_equal_those_of_slowest_and_follow_the_threshold(show, guest, tmp_path):
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", MARK, "steps",
              *"loop:97 push:a m1 pop end loop:3 push:a burn:90 m40 pop end".split())
    guest.run("perfgate", "report", "-o", "report.html")
    page, seen = show(fetch(guest, "report.html", tmp_path)), set()
    for option in page.all("#threshold option"):
        option.click()
        words = page.find("#slow p").text.split()
        slow = report(guest, "--region=a", f"--slowest={words[0]}%")
        assert int(words[0]) == slow["slow"]["calls"]
        assert words[-4:-1] == [str(slow["slow"]["samples"]), "and",
                                str(slow["typical"]["samples"])]
        seen.add(words[0])
    assert len(seen) > 1


def test_slow_calls_are_those_of_the_chosen_path(show, host, tmp_path):
    host.run("perfgate", "record", "--durations", *QUICK, "-c", 1, "-e", "page-faults:u",
             "slow_calls", "paths")
    host.run("perfgate", "report", "-o", "report.html")
    page, seen = show(fetch(host, "report.html", tmp_path)), {}
    for name in [found for found in page.all("#regions .name") if found.text == "db"]:
        name.click()
        words = page.find("#slow p").text.split()
        seen[page.find("#chosen-name").text] = int(words[0]) + int(words[words.index("other") + 1])
    assert seen == {"get \u203a db": 100, "export \u203a db": 20, "db": 10}


@pytest.mark.needs_module
@pytest.mark.icount
def test_no_threshold_is_offered_that_a_sample_is_enough_to_pass(show, guest, tmp_path):
    guest.run("perfgate", "record", "--durations", *QUICK, "-c", 250_000, "-e", "cpu-clock",
              "slow_calls", "short")
    guest.run("perfgate", "report", "-o", "report.html")
    page = show(fetch(guest, "report.html", tmp_path))
    page.all("#threshold option")[0].click()
    assert page.lines("#slow tbody")[0][3] == "rehash (slow_calls)"
    assert "Lower thresholds are left out" in page.find("#slow").text


def test_figures_that_are_mostly_overhead_are_marked(show, tmp_path):
    found = json.loads((DATA / "report-1.json").read_text())
    found["by_region"][0]["marked"] = ["self", "min", "p50", "blocked"]
    (tmp_path / "run.json").write_text(json.dumps(found))
    page = show(tmp_path / "run.json")
    cells = dict(zip(page.texts("#regions th"), page.lines("#regions tbody")[0]))
    assert [key for key in ("self", "p50", "p99", "max") if "!" in cells[key]] == ["self", "p50"]
    tiles = dict(zip(page.texts("#tiles dt"), page.texts("#tiles dd")))
    assert [key for key in ("min", "p50", "p90", "max") if "!" in tiles[key]] == ["min", "p50"]
    assert ["!" in text for text in page.texts("#waits .legend > span")] == [False, True, False]


def test_waits_are_listed_with_their_stacks(show):
    page = show(DATA / "durations-1.data")
    [wait] = [wait for wait in rows_in(as_json(DATA / "durations-1.data"))["idle"]["waits"]
              if wait["kind"] == "blocked"]
    click(page, "#regions .name", "idle")
    [[_, count, stack]] = [line for line in page.lines("#waits tbody") if "blocked in" in line[2]]
    assert count == "1" and len(wait["stack"]) > 3 and stack.endswith("".join(wait["stack"]))

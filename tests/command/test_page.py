# SPDX-License-Identifier: MIT
"""The page of perfgate report --format=html, in Chromium."""

import json
import re

import pytest

from tests.browser import Browser
from tests.host_report import DATA, as_json, export, fetch, perfgate
from tests.marks import MARK, QUICK, report, rows_in
from tests.vm.host import BUILD, SOURCE, call

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel, pytest.mark.xdist_group("page"),
              pytest.mark.needs("chromium", "chromium-driver", "python3-selenium")]

PROFILE = DATA / "run-1.data"
FAULTS = "page-faults:u"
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


@pytest.fixture(scope="module")
def scenes():
    return {}


@pytest.fixture
def pictured(scenes, host, tmp_path_factory):
    """Returns the page of a scene of pictured.c, and its JSON. Each is recorded once."""
    def record(scene):
        if scene not in scenes:
            folder = tmp_path_factory.mktemp(scene)
            host.run("perfgate", "record", "--durations", *QUICK, "-g", "--user-callchains",
                     "-c", 1, "-e", f"{FAULTS},minor-faults:u,alignment-faults:u",
                     "pictured", scene, check=scene != "crash")
            source = fetch(host, "perf.data", folder)
            scenes[scene] = export(source, folder / "report.html"), as_json(source)
        return scenes[scene]

    return record


@pytest.fixture
def five(show, pictured):
    return show(pictured("five")[0])


@pytest.fixture
def names(show, pictured):
    return show(pictured("names")[0])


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
    assert table(page) == {"(whole profile)": {"samples": 324, "% of profile": 100}} | {
        row["path"][-1]: {**durations(row), "samples": row["samples"][MARK]["total"],
                          "% of profile": round(row["period"][MARK]["total"] / 3.24, 1),
                          "self % of profile": round(row["period"][MARK]["self"] / 3.24, 1)}
        for row in found["by_region"]}
    assert page.find("#command").text.startswith("perfgate record --durations ")
    assert sum(int(calls) for calls, _ in page.lines("#durations tbody")) == 10


def test_numbers_of_a_stat_run_equal_its_json(show):
    page = show(DATA / "report-1.json")
    assert table(page) == {
        row["path"][-1]: {**durations(row), MARK: row["counters"][MARK]["total"]}
        for row in json.loads((DATA / "report-1.json").read_text())["by_region"]}
    page.find("#per-call").click()
    assert table(page)["request"][f"{MARK} per call"] == 32


def test_report_with_no_regions_says_how_to_get_them(show):
    assert "stat --by-region" in show(DATA / "report-0.json").find("#notice").text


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
    assert page.texts("#flame div") == ["(whole profile)", "reply", "[unknown]"]
    click(page, "#regions .name", "request")
    page.find("#search").send_keys("PAR")
    assert page.find("#matches").text == ("1 match: 93.8% of this region (300 samples), "
                                          "92.6% of the profile (300 samples)")
    assert page.texts("#flame .match") == ["parse"]
    page.all("#flame .kind-user")[-1].click()
    assert page.texts("#flame div") == ["(whole profile)", "request", "parse", "[unknown]"]
    assert len({box.size["width"] for box in page.all("#flame div")}) == 1
    page.find("#reset").click()
    assert page.texts("#flame div")[1:] == ["request", "parse", "[unknown]", "[unknown]"]


def tab_to(page, selector):
    for _ in range(30):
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
    assert page.find("#matches").text.startswith("3 matches: 100.0% of this region (320 samples)")
    tab_to(page, "#flame")
    page.press(page.keys.DOWN, page.keys.RIGHT, page.keys.ENTER)
    assert page.texts("#flame .around") == ["(whole profile)", "request"]
    page.press(page.keys.ESCAPE)
    assert page.texts("#flame .around") == ["(whole profile)"]
    page.press(page.keys.DOWN, page.keys.ENTER)
    assert page.find("#chosen-name").text == "request \u203a parse"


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
    page.find("#callers").click()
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
    found["by_region"][0]["marked"] = ["total", "self", "min", "p50", "blocked"]
    counter = found["by_region"][0]["counters"][MARK]
    counter["overhead"] = counter["total"] / 2
    (tmp_path / "run.json").write_text(json.dumps(found))
    page = show(tmp_path / "run.json")
    cells = dict(zip(page.texts("#regions th"), page.lines("#regions tbody")[0]))
    assert [key for key in cells if "!" in cells[key]] == ["total", "self", "p50", MARK]
    assert [key for key, text in tiles(page).items() if "!" in text] == [
        "total", "self", "min", "p50"]
    assert page.lines("#counters tbody")[0][1].endswith("!")
    assert all("! over a tenth" in page.find(part).text
               for part in ("#regions-note", "#tiles-note", "#waits", "#counters"))
    assert ["!" in text for text in page.texts("#waits .legend > span")] == [False, True, False]


def test_waits_are_listed_with_their_stacks(show):
    page = show(DATA / "durations-1.data")
    [wait] = [wait for wait in rows_in(as_json(DATA / "durations-1.data"))["idle"]["waits"]
              if wait["kind"] == "blocked"]
    click(page, "#regions .name", "idle")
    [[_, count, stack]] = [line for line in page.lines("#waits tbody") if "blocked in" in line[2]]
    assert count == "1" and len(wait["stack"]) > 3 and stack.endswith("".join(wait["stack"]))


def shown_names(page):
    """The full name of each line of the table."""
    return page.value("[...document.querySelectorAll('#regions td:first-child')].map(e => e.title)")


def tiles(page):
    return dict(zip(page.texts("#tiles dt"), page.texts("#tiles dd")))


def choose_event(page, name):
    [option] = [found for found in page.all("#event option") if found.text.startswith(name)]
    option.click()


@pytest.mark.lengthy
@pytest.mark.parametrize("width", [1280, 420])
def test_long_names_keep_the_part_that_differs(show, pictured, width):
    page = show(pictured("names")[0], width=width)
    pairs = list(zip(shown_names(page), page.texts("#regions .name")))[1:]
    assert len({short for _, short in pairs}) == 300
    assert all("\u2026" in short and re.search(r"(Table|_)\d+", name)[0] in short
               for name, short in pairs)
    assert page.value("[...document.querySelectorAll('#regions td:first-child')]"
                      ".filter(cell => cell.scrollWidth > cell.clientWidth).length") == 0


@pytest.mark.lengthy
def test_filter_leaves_the_matches_and_the_regions_around_them(names):
    names.find("#fold-all").click()
    names.find("#filter").send_keys("177 COL")
    assert [re.search(r"(Table|_)\d+", name)[0] for name in shown_names(names)] == [
        "Table170", "_177"]
    assert names.find("#region-count").text == "1 of 300"
    names.find("#filter").send_keys("x")
    assert names.find("#regions").text == "No region's name has that."


@pytest.mark.lengthy
def test_all_regions_fold_and_unfold_at_once(names):
    names.find("#fold-all").click()
    assert len(shown_names(names)) == 1 + 30
    names.find("[aria-expanded=false] .fold").click()
    assert len(shown_names(names)) == 1 + 30 + 9
    names.find("#fold-all").click()
    assert len(shown_names(names)) == 1 + 300


@pytest.mark.lengthy
def test_flat_view_ranks_regions_of_all_levels_by_self(names):
    names.find("#flat").click()
    lines = table(names)
    shares = [figures["self % of profile"] for figures in lines.values()]
    assert len(lines) == 300 and shares == sorted(shares, reverse=True)
    assert re.fullmatch(".*Table170.* \u203a .*read_block_177", next(iter(lines)))


@pytest.mark.lengthy
def test_search_leads_to_each_match_in_the_whole_profile(five):
    click(five, "#regions .name", "reply")
    five.find("#search").send_keys("scan")
    assert five.find("#matches").text.startswith("4 matches: none in this region, ")
    assert set(five.texts("#regions .found .name")) == {"request", "parse", "search", "rank"}
    visited = []
    for _ in range(5):
        five.press(five.keys.ENTER)
        assert five.texts("#flame .match.cursor") == ["scan"]
        visited.append(re.match(r"(\d) of 4 .*: (\d+) samples",
                                " ".join(five.texts("#matches, #frame"))).groups())
    assert visited == [("1", "160"), ("2", "80"), ("3", "40"), ("4", "20"), ("1", "160")]
    five.find("#previous").click()
    assert five.find("#matches").text.startswith("4 of 4 ")


@pytest.mark.lengthy
def test_match_that_is_too_narrow_to_draw_shows_in_its_caller(five):
    five.find("#search").send_keys("check_once")
    assert (five.texts("#flame .match"), five.texts("#flame .holds")) == ([], ["parse_request"])
    five.find("#next").click()
    assert five.texts("#flame .match") == ["check_once"]


@pytest.mark.lengthy
def test_frame_of_a_region_chooses_it(five):
    five.find("#fold-all").click()
    click(five, "#flame .kind-region", "rank")
    assert five.find("#chosen-name").text == "request \u203a search \u203a rank"
    assert five.texts("[aria-selected=true] .name") == ["rank"] and tiles(five)["samples"] == "80"
    click(five, "#flame .around", "request")
    assert five.find("#chosen-name").text == "request"


def seen(page):
    """All that the page shows, once its address has caught up."""
    page.driver.execute_async_script("const wait = () => addressTimer ? setTimeout(wait, 20)"
                                     " : arguments[0](); wait()")
    return ((page.value("document.body.innerText"), *page.texts("[aria-sort]")),
            page.value("[...document.querySelectorAll('input, select')]"
                       ".map(control => [control.value, control.checked])"))


@pytest.mark.lengthy
def test_back_reload_and_a_link_lead_to_the_same_place(five, pictured):
    steps = [seen(five)]
    for step in (lambda: choose_event(five, "minor"), lambda: five.find("#per-call").click(),
                 lambda: click(five, "#regions .name", "parse"),
                 lambda: click(five, "#flame div", "decode"),
                 lambda: click(five, "#regions th button", "max"),
                 lambda: five.find("#flat").click()):
        step()
        five.value("tellOf(flame.zoom)")
        steps.append(seen(five))
    assert len({text for text, _ in steps}) == len(steps)
    five.find("#filter").send_keys("r")
    five.find("#search").send_keys("touch")
    last, link = seen(five), five.driver.current_url
    five.driver.refresh()
    assert seen(five) == last
    five.open(pictured("crash")[0])
    five.driver.back()
    assert seen(five) == last
    for step in reversed(steps[:-1]):
        five.driver.back()
        assert seen(five) == step
    five.driver.get("about:blank")
    five.driver.get(link)
    assert seen(five) == last


@pytest.mark.lengthy
def test_link_to_what_the_profile_lacks_opens_its_first_place(show, pictured):
    first = seen(show(pictured("five")[0]))
    assert seen(show(pictured("five")[0], place="#region=gone&event=constructor&sort=%zz&zoom=99.x"
                                                "&except=-1.y&slow=no&thread=q")) == first


@pytest.mark.lengthy
def test_per_call_changes_the_table_the_tiles_and_the_lists_alike(five):
    click(five, "#regions .name", "reply")
    whole = tiles(five)
    five.find("#per-call").click()
    each = tiles(five)
    line = dict(zip(five.texts("#regions th"), five.texts("[aria-selected=true] td")))
    assert (whole["samples"], each["samples per call"]) == ("400", "20")
    assert all(each[key] == line[key]
               for key in ("total per call", "self per call", "samples per call"))
    assert each["total per call"] != whole["total"] and each["p50"] == whole["p50"]
    assert five.lines("#functions tbody")[0][2:] == ["20", "compress (pictured)"]


def assert_says_what_the_terminal_says(page, source):
    said = perfgate("report", "-i", source).stderr.splitlines()
    text = page.find("body").text
    assert said and all(re.sub("perfgate: (warning: )?", "", line).lower() in text.lower()
                        for line in said)
    assert "Choose a region" not in text and not page.find("#regions-card").is_displayed()
    return text


@pytest.mark.lengthy
def test_profile_with_no_samples_says_what_the_terminal_says(show, pictured):
    file, _ = pictured("unmarked")
    text = assert_says_what_the_terminal_says(show(file), file.with_name("perf.data"))
    assert text.count("--durations") == 1 and "--by-region" not in text


@pytest.mark.lengthy
def test_profile_with_no_labels_says_what_the_terminal_says(show, host, tmp_path):
    host.run("perf", "record", *QUICK, "-c", 1, "-e", FAULTS, "pictured")
    source = fetch(host, "perf.data", tmp_path)
    page = show(source)
    assert_says_what_the_terminal_says(page, source)
    assert page.lines("#functions tbody")[0][1:] == ["400", "compress (pictured)"]


def test_run_that_entered_no_region_is_not_advised_its_own_flag(show, host, tmp_path):
    host.run("perfgate", "stat", "--by-region", "--gate-report=run.json", "-e", FAULTS,
             "pictured", "unmarked")
    page = show(fetch(host, "run.json", tmp_path))
    assert page.find("#notice").text == "No region was entered."
    assert "--by-region" not in page.find("main").text


@pytest.mark.lengthy
def test_event_with_no_samples_is_listed(five):
    assert five.texts("#event option")[2:] == ["alignment-faults:u (no samples)"]
    choose_event(five, "alignment")
    assert {figures["samples"] for figures in table(five).values()} == {0}
    assert five.find("#frame").text == "alignment-faults:u: 0 samples here."


@pytest.mark.lengthy
def test_each_share_says_what_it_is_of(five, pictured):
    found = pictured("five")[1]
    region, profile = rows_in(found)["request>parse"]["samples"][FAULTS], found["events"][FAULTS]
    shares = f"{200 / region['total']:.1%}", f"{200 / profile['samples']:.1%}"
    click(five, "#regions .name", "parse")
    assert five.lines("#functions")[:2] == [["% of region", "% of profile", "samples", "function"],
                                            [*shares, "200", "decode (pictured)"]]
    click(five, "#flame div", "decode")
    assert five.find("#frame").text.endswith("%s of this region, %s of the profile" % shares)


@pytest.mark.lengthy
def test_crash_is_the_first_thing_on_the_page(show, pictured):
    assert not show(pictured("five")[0]).find("#end").is_displayed()
    assert show(pictured("crash")[0]).find("main").text.splitlines()[:2] == [
        "The program crashed with SIGSEGV",
        "These figures are of the run up to then. Still open at the end: shutdown \u203a flush."]


def test_crash_under_stat_is_shown_too(show, host, tmp_path):
    host.run("perfgate", "stat", "--by-region", "--gate-report=run.json", "-e", FAULTS,
             "pictured", "crash", check=False)
    text = show(fetch(host, "run.json", tmp_path)).find("#end").text
    assert text.startswith("The program ") and text.endswith("shutdown \u203a flush.")


@pytest.mark.lengthy
def test_share_outside_regions_is_the_terminals(show, pictured):
    file, found = pictured("five")
    line = show(file).find("#outside").text
    assert line.startswith(f"{found['outside_share']:.1%} of the samples were outside regions")
    assert line in perfgate("report", "-i", file.with_name("perf.data")).stdout.splitlines()


@pytest.mark.lengthy
def test_broken_stacks_get_their_fix_above_the_flame_graph(show, host, pictured, tmp_path):
    assert not show(pictured("five")[0]).find("#stack-advice").is_displayed()
    host.run("perfgate", "record", *QUICK, "--call-graph=dwarf,8", "-c", 20, "-e", FAULTS,
             "pictured")
    advice = show(fetch(host, "perf.data", tmp_path)).find("#stack-advice").text
    assert advice.endswith("record with --call-graph=dwarf,65528.")


@pytest.mark.parametrize("status, signal, heading", [
    (3, None, "The run failed with exit status 3"), (None, 9, "The program was killed by SIGKILL"),
    (None, 2, "")])
def test_other_ends_are_told_from_a_crash(show, tmp_path, status, signal, heading):
    found = json.loads((DATA / "report-1.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps({**found, "exit_status": status,
                                                   "signal": signal}))
    assert show(tmp_path / "run.json").find("#end-heading").text == heading


@pytest.mark.lengthy
def test_top_source_line_is_named_with_its_region(five):
    source = (SOURCE / "tests/programs/pictured.c").read_text().splitlines()
    [hot] = [number for number, line in enumerate(source, 1) if "the hot line" in line]
    assert five.lines("#lines tbody")[0][1:] == [
        "400", f"pictured.c:{hot} in touch, inlined in compress reply"]
    assert len(five.lines("#lines tbody")) == 5
    five.find("#lines button").click()
    assert five.find("#chosen-name").text == "request \u203a reply"


def first_functions(page):
    """For each region, the functions that its flame graph starts with."""
    found = {}
    for name in page.texts("#regions .name"):
        click(page, "#regions .name", name)
        found[name] = page.value("flame.root.inner.filter(frame => !isRegion(frame))"
                                 ".map(frame => frame.name)")
        assert found[name][0] in page.texts("#flame div") or name == "request"
    return found


@pytest.mark.lengthy
def test_flame_graph_starts_at_the_function_that_opened_the_region(five):
    assert first_functions(five) == {"request": ["answer"], "parse": ["parse_request"],
                                     "search": ["find_documents"], "rank": ["find_documents"],
                                     "reply": ["answer"]}
    click(five, "#regions .name", "reply")
    assert five.texts("#flame .kind-user") == ["answer", "compress", "touch"]
    click(five, "#flame div", "touch")
    assert "400 samples (400 self)" in five.find("#frame").text
    five.find("#callers").click()
    assert {"main", "serve", "retry"} <= set(five.texts("#flame .kind-user"))


@pytest.mark.lengthy
def test_with_no_debug_information_it_starts_at_the_last_shared_caller(show, pictured, tmp_path):
    source = pictured("crash")[0].with_name("perf.data")
    page = show(export(source, tmp_path / "plain.html", "--no-inline"))
    click(page, "#regions .name", "parse")
    assert page.texts("#flame .kind-user")[:2] == ["parse_request", "decode"]
    click(page, "#regions .name", "reply")
    assert page.texts("#flame .kind-user") == ["answer", "compress"]


@pytest.fixture
def awaits(scenes, host, tmp_path_factory):
    """The page of 24 spans, and its profile. The slowest awaits an inner span, and has a note."""
    if "awaits" not in scenes:
        folder = tmp_path_factory.mktemp("awaits")
        host.run("perfgate", "record", "--waits", *QUICK, "spans",
                 *"*22( b0:get e0 s1 l0 x0 ) b0:get s150 x0 b0:get".split(), f"n0:{HOSTILE}\x1b",
                 "e0", f"b1:{HOSTILE}", *"l0 s400 x1 p( e0 +log s5 - l0 ) x0".split())
        source = fetch(host, "perf.data", folder)
        scenes["awaits"] = export(source, folder / "report.html"), source
    return scenes["awaits"]


@pytest.mark.needs_module
@pytest.mark.icount
def test_wakers_are_summed_by_region_and_have_a_lane(show, guest, tmp_path):
    guest.run("perfgate", "record", "--waits", *QUICK, "-e", "cpu-clock", "held_up", "lock")
    guest.run("perfgate", "report", "-o", "report.html")
    page = show(fetch(guest, "report.html", tmp_path), place="#region=lock&slow=0.1")
    assert "who ended the waits, per call" in page.texts("#slow th")
    assert any(line[3].startswith("woken by flusher in flush") for line in page.lines("#slow"))
    assert page.texts(".lane-name .faint")[:2] == ["made the call", "ended a wait"]
    assert page.texts(".track .kind-region")[:2] == ["lock", "flush"]


def rank_shown(page):
    return int(re.match(r"Rank (\d+)", page.find("#call .hint").text)[1])


def test_timeline_has_a_lane_for_spans_and_for_each_thread_and_keeps_notes_as_text(show, awaits):
    page, found = show(awaits[0]), as_json(awaits[1], "--call=1")
    assert page.find("#call-cause").text.endswith(f" suspended, in the region {HOSTILE}")
    assert page.texts(".note .name") == 2 * [HOSTILE + r"\x1b"]
    assert page.texts(".lane-name .name") == [
        f"spans {thread['tid']}" for thread in found["threads"]]
    assert page.texts(".track .kind-region") == ["get", HOSTILE, "log"]
    [step] = [step for step in found["steps"] if step.get("name") == HOSTILE]
    whole, inner, _ = (box.rect for box in page.all(".track .kind-region"))
    assert inner["width"] == pytest.approx(
        whole["width"] * step["duration_ns"] / found["duration_ns"], abs=2)
    row = rows_in(as_json(awaits[1]))["get"]
    assert table(page)["get"]["suspended"] == row["wait_ns"]["suspended"]


def test_bar_and_worst_call_open_a_call_which_the_address_keeps(show, awaits):
    page = show(awaits[0])
    page.all(".histogram button")[-2].click()
    assert (rank_shown(page), page.value("location.hash")) == (2, "#call=2")
    page.driver.refresh()
    assert rank_shown(page) == 2
    page.find("#slow .link").click()
    assert (rank_shown(page), page.value("location.hash")) == (1, "")
    page.driver.back()
    assert rank_shown(page) == 2


def test_call_is_opened_and_read_with_the_keyboard(show, awaits):
    page = show(awaits[0])
    [stop] = page.all(".histogram [tabindex='0']")
    stop.send_keys(page.keys.END)
    page.press(page.keys.LEFT, page.keys.ENTER)
    assert rank_shown(page) == 2
    page.press(page.keys.TAB, page.keys.ENTER)
    assert rank_shown(page) == 1
    page.press(page.keys.TAB, page.keys.TAB, page.keys.DOWN, page.keys.DOWN)
    assert page.find("#step").text.startswith(f"{HOSTILE}: 4")


def test_call_that_held_the_loop_is_named(show, host, tmp_path):
    host.run("perfgate", "record", *QUICK, "spans",
             *"*20( b0:get x0 ) b0:get e0 b1:db l0 +log s100 - x1 x0".split())
    page = show(fetch(host, "perf.data", tmp_path))
    click(page, "#regions .name", "get")
    text = page.texts("body")[0]
    assert "suspended in db, while its thread was in log" in text
    assert "suspended, in the region db, while its thread was in log" in text

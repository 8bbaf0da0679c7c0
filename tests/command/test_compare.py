# SPDX-License-Identifier: MIT
"""perfgate compare, on page faults, which are exact however busy the machine is."""

import json
import re
import signal

import pytest

from tests.vm.host import BUILD, SOURCE, call

FAULTS = "--metric=page-faults:u"
PROGRAM = """#include <sys/mman.h>
#include <perfgate/region.h>
#define TOUCH(pages) for (volatile char *p = fresh(pages), *end = p + (pages) * 65536L; p < end; \\
                          p += 65536) *p = 1
static char *fresh(long pages)
{
    char *p = mmap(0, pages * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(p, pages * 65536, MADV_NOHUGEPAGE);
    return p;
}
PADDING
void parse(void)
{
    TOUCH(900);
    TOUCH(SECOND);
}
int main(void)
{
    { PERFGATE_REGION("parse"); parse(); }
    { PERFGATE_REGION("reply"); TOUCH(300); }
}
"""


@pytest.fixture
def builds(host):
    """The new build's second loop is longer, but is not its dearest, and its lines have moved."""
    for name, padding, second in [("old", "", 100), ("new", "\n\n", 600)]:
        host.write("app.c", PROGRAM.replace("PADDING", padding))
        host.run("gcc", "-g", "-I", BUILD / "include", f"-DSECOND={second}", "app.c", "-o",
                 name)


def compare(host, *argv, **options):
    return host.run("perfgate", "compare", *argv, check=False, **options)


@pytest.mark.lengthy
def test_regression_fails_early_and_has_its_function_and_line(host, builds):
    host.run("mkdir", "tmp")
    result = compare(host, FAULTS, "--format=json", "--keep=runs", "--max-time=1h", "./old",
                     "./new", env={"TMPDIR": f"{host.cwd}/tmp"})
    found = json.loads(result.stdout)
    [region] = [region for region in found["regions"] if region["regressed"]]
    assert (result.returncode, region["path"], found["new"]["runs"]) == (1, ["parse"], 8)
    assert [(cause["name"], cause["source"], cause["line"]) for cause in region["causes"]] == [
        ("parse", f"{host.cwd}/app.c", 17)]
    assert "8 runs a side" in result.stderr and host.run("ls", "tmp").stdout == ""

    kept = host.run("perfgate", "diff", FAULTS, "--fail-above=5%", "runs/old", "runs/new",
                    check=False)
    assert kept.returncode == 1 and "the median of 8 runs" in kept.stdout
    again = compare(host, "--keep=runs", "./old", "./new")
    assert again.returncode == 125 and "'runs/old' is there already" in again.stderr


@pytest.mark.lengthy
def test_equal_builds_pass_after_a_warm_up_and_pairs_of_runs(host, builds):
    result = compare(host, FAULTS, "--max-time=1h", "echo o >>log; ./old", "echo n >>log; ./old")
    order = host.read("log").split()
    assert result.returncode == 0 and "Pass: a rise of more than 5% is ruled out" in result.stdout
    assert [sorted(order[at:at + 2]) for at in range(0, len(order), 2)] == [["n", "o"]] * 9


@pytest.mark.lengthy
def test_caller_that_only_waits_has_the_function_and_line_of_its_worker(host):
    host.write("app.c", """#include <pthread.h>
        #include <perfgate/region.h>
        void *work(void *unused) { for (volatile int i = 0; i < ROUNDS; i++); return unused; }
        int main(void)
        {
            pthread_t worker;
            PERFGATE_REGION("job");
            pthread_create(&worker, 0, work, 0);
            pthread_join(worker, 0);
        }""")
    for name, rounds in [("old", 1000), ("new", 30_000_000)]:
        host.run("gcc", "-g", "-pthread", "-I", BUILD / "include", f"-DROUNDS={rounds}", "app.c",
                 "-o", name)
    result = compare(host, "--format=json", "--max-time=1h", "./old", "./new")
    [job] = json.loads(result.stdout)["regions"]
    assert ("work", 3) in [(cause.get("name"), cause.get("line")) for cause in job["causes"]]


def test_time_that_is_spent_gives_no_verdict_and_the_page_still_has_its_flame_graph(host):
    result = compare(host, "--max-time=0.001s", "-o", "page.html", "pipeline", "pipeline_slower")
    assert result.returncode == 2 and "more runs a side: raise --max-time" in result.stderr
    assert ">parse</button>" in host.read("page.html"), result.stderr


def test_command_that_fails_stops_it_with_its_output(host, builds):
    result = compare(host, "./old", "echo out; echo trouble >&2; exit 7")
    assert (result.returncode, result.stdout) == (125, "")
    assert "out\ntrouble\n" in result.stderr
    assert "the new command failed with status 7" in result.stderr


def test_signal_ends_the_run_and_leaves_no_file(host):
    host.run("mkdir", "tmp")
    host.run("mkfifo", "started")
    process = host.spawn("perfgate", "compare", "echo >started; exec sleep 600", "true",
                         env={"TMPDIR": f"{host.cwd}/tmp"})
    host.run("cat", "started")
    process.kill(signal.SIGTERM)
    assert process.wait_exit() == -signal.SIGTERM and host.run("ls", "tmp").stdout == ""


@pytest.mark.parametrize("argv, words", [
    (["./old"], "Quote each"), (["./old", " "], "new command is empty"),
    (["--max-time=3 days", "a", "b"], "=90s"), (["-o", "absent/file", "a", "b"], "absent"),
    (["true", "true"], "--from-main"), (["./absent", "true"], "status 127"),
    (["--metric=p95", "true", "true"], "events of -e and --metric")])
def test_bad_arguments_name_the_fix(host, argv, words):
    result = compare(host, *argv)
    assert (result.returncode, result.stdout) == (125, "") and words in result.stderr


def test_workflow_in_the_manual_passes_actionlint_and_installs_what_the_build_needs(conda_tool):
    [workflow] = re.findall(r"```yaml\n(.*?)```", (SOURCE / "docs/diff.md").read_text(), re.S)
    call(conda_tool("actionlint") / "bin/actionlint", "-", input=workflow)
    packages = (SOURCE / "scripts/packages.txt").read_text()
    needed = re.search(r"\n\[build\]\n(.*?)\n\n", packages, re.S)
    assert set(needed[1].split()) - set(workflow.split()) - {"gcc", "libc6-dev", "python3"} == {
        "linux-perf"}

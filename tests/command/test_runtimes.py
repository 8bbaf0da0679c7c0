# SPDX-License-Identifier: MIT
"""With no flag, a profile of Python, Node or Java has the language's own functions."""

import re

import pytest

from tests.marks import report

pytestmark = pytest.mark.lengthy

QUICK = ("--no-bpf-event", "--no-buildid-cache")

PYTHON = """
import os
class Solver:
    def hot(self):
        total = 0
        for i in range(3_000_000):
            total = (total * 31 + i) % 1_000_003
print(os.getpid(), flush=True)
Solver().hot()
"""

JAVASCRIPT = """
function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
console.log(`${process.pid} ${process.env.NODE_OPTIONS}`);
for (let i = 0; i < 150; i++) globalThis.total = hot(1e6);
"""

JAVA = """
public class Hot {
    static long total;
    static void spin() { for (int i = 0; i < 100_000; i++) total = total * 31 + i ^ total >> 7; }
    public static void main(String[] args) {
        System.out.println(ProcessHandle.current().pid() + " " + System.getProperty("own"));
        for (int i = 0; i < 3000; i++) spin();
    }
}
"""


def record(host, *argv, **options):
    """Also puts another process's map in the place of the program's, for the report to ignore."""
    result = host.run("perfgate", "record", *QUICK, *argv, **options)
    path = f"/tmp/perf-{result.stdout.split()[0]}.map"
    host.run("sh", "-c", f"echo '0 7fffffffffff stranger' >{path}")
    try:
        [event] = report(host, "--top=1000")["events"].values()
        shown = host.run("perfgate", "report")
    finally:
        host.run("rm", path)
    assert shown.stderr == ""
    return result, [function["name"] for function in event["functions"]], shown.stdout


@pytest.fixture
def new_python(conda_tool):
    return conda_tool("python=3.14=*_cp314") / "bin/python"


def test_python_has_its_hot_function_in_place_of_the_interpreters(host, new_python):
    host.write("hot.py", PYTHON)
    result, names, text = record(host, new_python, "hot.py")
    assert "PYTHONPERFSUPPORT=1" in result.stderr and "the whole run is measured" in result.stderr
    assert names[0] == "Solver.hot" and "stranger" not in names and "Solver.hot (hot.py)" in text


def test_python_that_may_have_regions_is_measured_only_in_those(host, new_python):
    host.write("hot.py", f"import ctypes; c = ctypes.CDLL(None); c.prctl(32){PYTHON}c.prctl(31)")
    result, names, _ = record(host, new_python, "hot.py")
    assert "whole run" not in result.stderr and names[0] == "Solver.hot"
    assert not [name for name in names if "_find_and_load" in name]
    host.run("mkdir", "-p", "site/perfgate")
    assert "whole run" not in host.run("perfgate", "record", *QUICK, new_python, "-c",
                                       "pass", env={"PYTHONPATH": "site"}).stderr


@pytest.mark.parametrize("flags, env", [(["--no-perf-maps"], {}), ([], {"PYTHONPERFSUPPORT": 0})])
def test_python_is_left_alone_on_request(host, new_python, flags, env):
    result = host.run("perfgate", "record", *QUICK, *flags, new_python, "-c",
                      "import sys; print(sys.is_stack_trampoline_active())", env=env)
    assert result.stdout == "False\n" and "naming" not in result.stderr


def test_older_python_is_told_what_it_takes(host, conda_tool):
    result = host.run("perfgate", "record", *QUICK,
                      conda_tool("python=3.9") / "bin/python", "-c", "pass")
    assert "That takes Python 3.12 or later" in result.stderr


@pytest.mark.needs("nodejs")
def test_node_has_its_hot_function_and_keeps_its_options(host):
    host.write("hot.js", "#!/usr/bin/env node" + JAVASCRIPT, mode=0o755)
    result, names, text = record(host, "./hot.js", env={"NODE_OPTIONS": "--no-warnings"})
    assert result.stdout.split()[1:] == ["--perf-basic-prof-only-functions", "--no-warnings"]
    assert "naming JavaScript functions" in result.stderr
    assert names[0] == "hot" and names.count("hot") == 1 and "hot (hot.js)" in text


@pytest.mark.needs("openjdk-17-jdk-headless")
def test_java_has_its_hot_method_and_keeps_its_options(host):
    host.write("Hot.java", JAVA)
    host.run("javac", "-J-XX:TieredStopAtLevel=1", "Hot.java")
    result, names, _ = record(host, "java", "-XX:-Inline", "Hot",
                              env={"JAVA_TOOL_OPTIONS": "-Down=kept"})
    assert result.stdout.split()[1] == "kept" and "naming Java methods" in result.stderr
    assert names[0] == "Hot.spin()"
    silent = host.run("perfgate", "record", *QUICK, "java", "-XX:-DumpPerfMapAtExit",
                      "-version")
    assert re.search("the JVM wrote no perf map.* Java 17", silent.stderr)

# SPDX-License-Identifier: MIT
"""perfgate top: its screen, driven in tmux, and its printed intervals."""

import re
import signal
import statistics
import unicodedata

import pytest

from tests import bridged, raw

COLUMNS = ("calls/s", "p50", "p99", "CPU", "waiting")
ROW = re.compile(r"^[ +-]*(\S+) +([\d.]+) +(-|[\d.]+ \w+)!? +(-|[\d.]+ \w+)!?"
                 r" +([\d.]+)%!? +([\d.]+)%!?$", re.M)


def rows(text):
    return {name: dict(zip(COLUMNS, figures)) for name, *figures in ROW.findall(text)}


def median(text, name, column):
    return statistics.median(float(row[1 + COLUMNS.index(column)])
                             for row in ROW.findall(text) if row[0] == name)


class Window:
    """A shell that leaves the terminal's modes alone, so that it cannot repair them for top."""

    def __init__(self, host):
        self.host = host
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", 100, "-y", 24,
                  "env", "PS1=ready> ", "dash", "-i")
        self.type("ulimit -c 0; stty -g >before")
        assert raw.eventually(lambda: (host.cwd / "before").exists() and host.read("before"))
        self.modes = self.state()

    def tmux(self, *words):
        return self.host.run("tmux", "-u", "-S", "socket", *words).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, line):
        self.press(line, "Enter")

    def text(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, condition):
        """Takes a pattern, or a function of the text. Returns the text that satisfied it."""
        def holds():
            nonlocal text
            text = text if met(text) else self.text()
            return met(text)

        def met(text):
            return text and (condition(text) if callable(condition) else
                             re.search(condition, text, re.M))

        text = None
        assert raw.eventually(holds), text
        return text

    def state(self):
        terminal, *flags = self.tmux("display-message", "-p", "#{pane_tty} #{alternate_on} "
                                     "#{cursor_flag} #{keypad_cursor_flag}").split()
        return flags, self.host.run("stty", "-g", "-F", terminal).stdout

    def start(self, arguments="metronome 100"):
        """Returns the program's pid, which it prints."""
        self.type(f"perfgate top -I 200 {arguments}")
        text = self.wait_for(r"(?s)half.*^pid \d+")
        assert self.state() != self.modes
        return int(re.search(r"^pid (\d+)", text, re.M)[1])

    def wait_until_restored(self):
        raw.eventually(lambda: self.state() == self.modes)
        assert self.state() == self.modes
        assert "stty -g >before" in self.text() and "calls/s" not in self.text()

    def status(self):
        self.type("echo status $?")
        return int(re.search(r"status (\d+)", self.wait_for(r"status \d+"))[1])


@pytest.fixture
def window(host):
    yield Window(host)
    host.run("tmux", "-S", "socket", "kill-server")


def status_of(host, pid, field):
    return re.search(rf"^{field}:\t(\S+)", host.read(f"/proc/{pid}/status"), re.M)[1]


def send(host, number, pid):
    host.run("sh", "-c", f"kill -{int(number)} {pid}")


@pytest.mark.needs("tmux")
def test_screen_shows_the_rate_and_sorts_folds_pauses_and_follows_the_size(window):
    def has_rates(text):
        shown = [float(rows(text).get(name, {}).get("calls/s", 0)) for name in ("beat", "half")]
        return shown == pytest.approx([100, 200], rel=0.05)

    def shows(*names):
        window.wait_for(lambda text: tuple(rows(text)) == names)

    window.start("--sort=calls metronome 100 extra")
    window.wait_for(has_rates)
    shows("beat", "half", "extra", "asleep")
    window.press("p")
    paused = rows(window.wait_for("PAUSED"))
    window.press("Enter")
    shows("beat", "asleep")
    window.press("+", "<")
    shows("asleep", "beat", "extra", "half")
    window.press("r")
    shows("beat", "half", "extra", "asleep")
    window.tmux("resize-window", "-x", 70, "-y", 12)
    text = window.wait_for(r"^.{62}waiting$")
    assert text.splitlines()[11].startswith("q quit") and rows(text) == paused
    window.tmux("resize-window", "-x", 3, "-y", 2)
    window.tmux("resize-window", "-x", 90, "-y", 20)
    window.press("p")
    window.wait_for(lambda text: "PAUSED" not in text and rows(text) not in ({}, paused))


@pytest.mark.needs("tmux")
@pytest.mark.parametrize("end, killer, status", [
    ("q", signal.SIGTERM, 0), ("C-c", signal.SIGINT, 130), ("crash", signal.SIGSEGV, 139),
    ("terminate", signal.SIGTERM, 143)])
def test_terminal_is_restored_and_the_programs_output_and_end_are_told(host, window, end, killer,
                                                                       status):
    pid = window.start()
    if end in ("q", "C-c"):
        window.press(end)
    else:
        send(host, killer, pid if end == "crash" else status_of(host, pid, "PPid"))
    window.wait_for(rf"^pid {pid}\nperfgate: metronome was killed by signal {int(killer)} ")
    window.wait_until_restored()
    assert ("In the whole run" in window.text()) == (end == "crash")
    assert window.status() == status


@pytest.mark.needs("tmux")
def test_job_stops_with_its_program_and_even_sigkill_restores_the_terminal(host, window):
    pid = window.start()
    window.press("C-z")
    window.wait_until_restored()
    assert raw.eventually(lambda: status_of(host, pid, "State") == "T")
    window.wait_for("Stopped")
    window.type("fg")
    window.wait_for("calls/s")
    assert raw.eventually(lambda: status_of(host, pid, "State") != "T")
    assert window.state()[1] != window.modes[1]
    send(host, signal.SIGKILL, status_of(host, pid, "PPid"))
    window.wait_until_restored()
    send(host, signal.SIGKILL, pid)


@pytest.mark.needs("tmux")
def test_stopped_program_runs_on_and_can_print_when_perfgate_is_killed(host, window):
    host.write("talker", "trap 'echo lost && echo wrote >after; kill $!; exit' USR1\n"
               "metronome 100 & echo $$ >pid; wait")
    window.start("sh talker")
    window.press("C-z")
    window.wait_for("Stopped")
    pid = int(host.read("pid"))
    send(host, signal.SIGKILL, status_of(host, pid, "PPid"))
    assert raw.eventually(lambda: status_of(host, pid, "State") != "T")
    send(host, signal.SIGUSR1, pid)
    assert raw.eventually(lambda: host.run("cat", "after", check=False).stdout == "wrote\n")


@pytest.mark.needs("tmux")
def test_second_q_kills_a_program_that_ignores_the_first_and_keys_are_not_its_input(host, window):
    host.write("deaf", "trap '' TERM; cat; exec metronome 100")
    window.start("sh deaf")
    window.press("q")
    window.wait_for("Press q again")
    window.press("q")
    window.wait_for("sh was killed by signal 9")
    assert window.status() == 0


@pytest.mark.needs("tmux")
def test_names_and_output_stay_text_and_wide_characters_line_up(host, window):
    host.write("odd", "printf '\\033]2;owned\\007\\033[31mred\\n'\n"
               f"exec metronome 100 \"$(printf '\\033[2J')\" 日本語 {'長' * 30}")
    window.start("sh odd")
    text = window.wait_for(lambda text: len(rows(text)) == 6)
    assert {r"\x1b[2J", "日本語", "長" * 22 + "~"} < set(rows(text))
    assert r"\x1b]2;owned\x07red" in text
    widths = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in row[0].rstrip("!"))
              for row in ROW.finditer(text)}
    assert widths == {99}


@pytest.mark.lengthy
def test_with_no_terminal_intervals_are_printed_and_a_long_wait_is_not_taken_for_cpu(host):
    result = host.run("perfgate", "top", "-I", 200, "-n", 7, "metronome", 100)
    assert result.stdout.count("In the interval to") == 7 and "\x1b" not in result.stdout
    assert median(result.stdout, "half", "calls/s") == pytest.approx(200, rel=0.1)
    assert median(result.stdout, "asleep", "CPU") == 0
    assert median(result.stdout, "asleep", "waiting") == pytest.approx(100, abs=5)
    assert result.stderr == "perfgate: metronome was killed by signal 15 (Terminated)\n"


@pytest.mark.needs("tmux")
def test_open_span_with_no_thread_in_it_is_suspended_and_takes_no_cpu(window):
    window.type("perfgate top -I 200 --sort=suspended spans b0:request s60000")
    text = window.wait_for(r"request +0 +- +- +0\.0% +0\.0% +(99|100)\.\d%$")
    assert "waiting  v suspended" in text


def test_input_and_exit_status_are_the_programs(host):
    result = host.run("perfgate", "top", "--gate-quiet", "sh", "-c", "cat; exit 7", input="data\n",
                      check=False)
    assert (result.returncode, result.stdout) == (7, "data\n")
    assert result.stderr == "perfgate: sh exited with status 7\n"


@pytest.mark.parametrize("arguments, message", [
    ("", "either a program or -p"), ("-p 1 true", "either a program or -p"),
    ("-p x", "-p cannot be 'x'"), ("-I 5 true", "from 100 to"), ("--sort=size true", "Use name,"),
    ("--function=main true", "needs the module"), ("--cuont=1 true", "Did you mean --count?")])
def test_bad_command_line_is_refused(host, arguments, message):
    result = host.run("perfgate", "top", *arguments.split(), check=False)
    assert result.returncode == 125 and message in result.stderr


def watch_function(guest, intervals, *target):
    """Ends top once so many intervals have had the function. Returns those, and the result."""
    top = guest.spawn("perfgate", "top", "-I", 400, "--function=strike", *target)
    text = ""
    while text.count(" strike ") < intervals:
        line = top.readline()
        assert line, top.wait()
        text += line
    top.kill(signal.SIGTERM)
    return text, top.wait()


@pytest.mark.one_kernel
def test_function_of_a_running_process_is_watched_and_the_process_runs_on(guest):
    server = guest.spawn("metronome", 20)
    server.readline()
    text, result = watch_function(guest, 5, "-p", server.pid)
    assert median(text, "strike", "calls/s") == pytest.approx(40, rel=0.2)
    assert (result.returncode, result.stderr) == (0, f"perfgate: process {server.pid} runs on\n")
    server.kill(signal.SIGUSR1)
    assert server.wait().returncode == -signal.SIGUSR1


@pytest.mark.one_kernel
@pytest.mark.x86
@pytest.mark.needs("systemtap-sdt-dev")
def test_usdt_pairs_of_a_running_process_are_rows(guest):
    program = guest.spawn(bridged.program("probes"), *"wait job( task( ) ) wait".split())
    program.readline()
    top = guest.spawn("perfgate", "top", "-I", 200, "--usdt=shop", "-p", program.pid)

    def read_until(text):
        lines = []
        while not lines or text not in lines[-1]:
            lines.append(top.readline())
            assert lines[-1], top.wait()
        return "".join(lines)

    read_until("In the interval to")
    program.write("\n")
    assert list(rows(read_until(" task "))) == ["job", "task"]


@pytest.mark.one_kernel
def test_module_too_tells_how_a_started_program_ended(guest):
    _, result = watch_function(guest, 1, "metronome", 20)
    assert result.returncode == -signal.SIGTERM
    assert result.stderr == "perfgate: metronome was killed by signal 15 (Terminated)\n"

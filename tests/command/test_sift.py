# SPDX-License-Identifier: MIT
"""Stock perf reads what the sift makes of a stream. programs/sifter.c keeps every third sample."""

import collections
import re
import stat
import struct

import pytest

from tests.marks import MARK, by_path, steps

EVENT = "page-faults:u"
RECORD = ("perf", "record", "--no-bpf-event", "--user-callchains", "-c1")
SAMPLE, ABOUT_TASKS = 9, {3, 4, 7, 10}  # Names, exits, forks and maps.
NEXT_ROUND = struct.pack("IHH", 68, 0, 8)
SAMPLE_TIME = 24  # After the header, the address and the thread.


def totals_of(result):
    return {name: int(count) for name, count in
            re.findall(r"(kept|dropped|lost|begun) (\d+)", result.stderr)}


def sift(machine, *options, modes="labels", event=EVENT, program=("sifted", "1"), before=(),
         **keywords):
    """The result has the totals too."""
    result = machine.run(*before, "sifter", *modes.split(), "--", *RECORD, "-e", event, *options,
                         *program, **keywords)
    return result, totals_of(result)


def kept(machine, *options, **keywords):
    return sift(machine, *options, **keywords)[1]["kept"]


def script(machine, fields, *options, path="perf.data"):
    result = machine.run("perf", "script", "-i", path, "-F", fields, *options)
    assert "out of order" not in result.stderr and "WARNING" not in result.stderr
    return [line.split() for line in result.stdout.splitlines() if line.strip()]


def header_of(host):
    return host.run("perf", "report", "-i", "perf.data", "--header-only").stdout


def files(host):
    return sorted(host.cwd.glob("perf.data.2*"))


@pytest.mark.parametrize("options", ["", "-g", "-z", "--call-graph=dwarf,512", "-gz3",
                                     "--sample-identifier", "-k CLOCK_MONOTONIC"])
def test_file_has_just_the_kept_samples_each_with_its_label(host, options):
    count = kept(host, *options.split())
    assert count > 200 // 3 and by_path(host, event=EVENT) == {"outer>inner": count}


def perfs_stream(host):
    """Its start, its records about tasks, and a list of its samples."""
    host.run("sh", "-c", '"$@" >stream', "sh", *RECORD, "-e", EVENT, "-o", "-", "sifted", "1")
    stream, at = host.read_bytes("stream"), 16
    start, about_tasks, samples = stream[:at], b"", {}
    while at < len(stream):
        kind, _, size = struct.unpack_from("IHH", stream, at)
        record, at = stream[at:at + size], at + size
        if kind == SAMPLE:
            samples[record] = None
        elif kind in ABOUT_TASKS:
            about_tasks += record
        elif not samples and record != NEXT_ROUND:
            start += record
    return start, about_tasks, list(samples)


def sift_stream(host, parts, *options):
    """Returns the totals."""
    host.write("stream", b"".join(parts))
    host.write("perf", "#!/bin/sh\ncat stream\n", mode=0o755)
    return totals_of(host.run("sifter", "labels", "--", "./perf", *RECORD[1:], *options, "true"))


def test_sample_that_perf_writes_again_in_its_next_round_counts_once(host):
    start, about_tasks, samples = perfs_stream(host)
    totals = sift_stream(host, [start, about_tasks, *samples, NEXT_ROUND, samples[-1]])
    assert totals["kept"] + totals["dropped"] == len(samples)


def test_file_has_no_raw_data_unless_labels_are_wanted(host):
    count = kept(host, modes="")
    assert len(script(host, "tid")) == count
    assert "RAW" not in host.run("perf", "evlist", "-v", "-i", "perf.data").stdout


def test_largest_stack_dump_makes_room_for_the_label_and_still_unwinds(host):
    count = kept(host, "--call-graph=dwarf,65528", "-c20", "-m128")
    assert by_path(host, event=EVENT) == {"outer>inner": count}
    assert "take_faults" in [line[-1] for line in script(host, "ip,sym", "--no-inline")]


@pytest.mark.parametrize("options", ["", "-e minor-faults/call-graph=fp/u"])
def test_calls_and_waits_are_events_of_their_own(host, options):
    count = kept(host, *options.split(), modes="timed waits")
    lines = collections.Counter(map(" ".join, script(host, "period,event")))
    assert [lines["1000 gate-calls:"], lines["7 blocked:"], lines["7 preempted:"]] == [count] * 3


def test_header_has_perfs_features_and_the_times_of_the_kept_samples(host):
    sift(host)
    times = sorted((line[0].rstrip(":") for line in script(host, "time")), key=float)
    header = header_of(host)
    assert re.findall(r"time of \w+ sample : (\S+)", header) == [times[0], times[-1]]
    for words in ("os release : ", f"name = {EVENT}", "clockid: monotonic", "sifted 1"):
        assert words in header


def test_command_line_too_long_for_the_stream_is_whole_in_the_file(host):
    count = kept(host, program=("sh", "-c", "exec sifted 1", *["word"] * 1500))
    assert header_of(host).count("word") == 1500
    assert by_path(host, event=EVENT) == {"outer>inner": count}


def test_rounds_let_perf_sort_a_long_profile(host):
    count = kept(host, "-m4", modes="timed", program=("sifted", "30"))
    assert len(script(host, "tid")) == 2 * count
    assert "FINISHED_ROUND" in host.run("perf", "report", "-i", "perf.data", "--stats").stdout


def test_counts_of_a_group_gain_only_in_the_kept_samples(host):
    count = kept(host, "--no-inherit", event="{page-faults,minor-faults}:uS",
                 before=("taskset", "-c", "0"))
    periods = [int(period) for period, event in script(host, "period,event")
               if event.startswith("page-faults")]
    assert periods == [1] * count


@pytest.mark.parametrize("options", ["", "-z"])
def test_killed_sift_leaves_a_whole_profile(host, options):
    sift(host, *options.split(), modes="labels killed", check=False)
    assert by_path(host, event=EVENT)["outer>inner"] > 200 // 3
    assert "touch" in [line[-1] for line in script(host, "ip,sym")]


def test_full_disk_leaves_a_whole_shorter_profile(host):
    result, totals = sift(host, program=("sifted", "10"), before=("prlimit", "--fsize=40000"),
                          check=False)
    assert result.returncode == 1 and "The profile ends here" in result.stderr
    assert 0 < by_path(host, event=EVENT)["outer>inner"] <= totals["kept"] < 2000 // 3


def test_max_size_counts_what_is_kept(host):
    result, totals = sift(host, "--max-size=32K", program=("sifted", "10"))
    assert "size limit reached (32 KB)" in result.stderr
    assert by_path(host, event=EVENT) == {"outer>inner": totals["kept"]}
    assert totals["kept"] < 2000 // 3


def test_older_profile_is_kept_and_a_failing_perf_leaves_it_alone(host):
    sift(host)
    older = host.read_bytes("perf.data")
    assert sift(host, event="no-such-event", check=False)[1]["begun"] == 0
    assert host.read_bytes("perf.data") == older
    sift(host)
    assert host.read_bytes("perf.data.old") == older
    assert stat.S_IMODE((host.cwd / "perf.data").stat().st_mode) == 0o600


def assert_files_have_their_symbols(host, count):
    found = [script(host, "comm,ip,dso", path=path) for path in files(host)]
    assert len(found) > 1 and sum(map(len, found)) == count
    assert not [line for lines in found for line in lines
                if line[0] != "sifted" or "unknown" in line[-1]]


@pytest.mark.parametrize("options, modes", [("--switch-output=8K", "labels"),
                                            ("--switch-output -z", "labels switches")])
def test_each_switched_file_has_its_symbols_and_no_sample_is_lost(host, options, modes):
    """The buffer holds the whole run, so that a perf which is kept waiting loses no fork."""
    count = kept(host, "-m32", *options.split(), modes=modes, program=("sifted", "12"))
    assert_files_have_their_symbols(host, count)


@pytest.mark.parametrize("end", [NEXT_ROUND, b""], ids=["round", "exit"])
def test_switched_file_waits_for_maps_that_come_a_round_after_their_samples(host, end):
    start, about_tasks, samples = perfs_stream(host)
    totals = sift_stream(host, [start, *samples[:-30], NEXT_ROUND, *samples[-30:], about_tasks,
                                end], "--switch-output=1K")
    assert_files_have_their_symbols(host, totals["kept"])


def test_switched_file_knows_a_process_whose_samples_come_a_round_after_its_exit(host):
    start, about_tasks, samples = perfs_stream(host)
    samples.sort(key=lambda sample: struct.unpack_from("Q", sample, SAMPLE_TIME))
    filler = samples[-1:] * 200  # So that the sifter has passed the exit when the round ends.
    totals = sift_stream(host, [start, about_tasks, *filler, NEXT_ROUND, *samples[:-1],
                                NEXT_ROUND], "--switch-output=1K")
    assert_files_have_their_symbols(host, totals["kept"])


def test_switched_files_forget_processes_that_have_gone(host):
    sift(host, "-m8", "--switch-output=8K", "--switch-max-files=2", program=("sifted", "60"))
    assert len(files(host)) == 2
    tasks = script(host, "tid", "--show-task-events", path=files(host)[-1])
    assert sum("PERF_RECORD_FORK" in line[-1] for line in tasks) < 50


def test_timestamp_filename_and_dev_null_leave_no_perf_data(host):
    count = kept(host, "--timestamp-filename")
    assert [len(script(host, "tid", path=path)) for path in files(host)] == [count]
    assert kept(host, "-o", "/dev/null") and not (host.cwd / "perf.data").exists()


@pytest.mark.parametrize("options", ["", "-z"])
def test_stream_goes_down_a_pipe(host, options):
    result = host.run("sh", "-c", f"sifter timed -- {' '.join(RECORD)} -e {EVENT} {options} -o - "
                      "sifted 1 | perf script -i - -F event")
    count = int(re.search(r"kept (\d+)", result.stderr)[1])
    assert collections.Counter(result.stdout.split()) == {f"{EVENT}:": count, "gate-calls:": count}


def test_programs_that_were_hit_get_build_ids_and_outlive_their_files(host):
    host.run("sh", "-c", 'rm -f .perfconfig; cp "$(command -v sifted)" copy')
    sift(host, program=("./copy", "12"))
    host.run("rm", "copy")
    listed = host.run("perf", "buildid-list", "-i", "perf.data").stdout
    names = dict(line.split()[::-1] for line in listed.splitlines())
    assert str(host.cwd / "copy") in names
    for digits in names.values():
        assert (host.cwd / ".debug/.build-id" / digits[:2] / digits[2:]).exists()
    assert "touch" in [line[-1] for line in script(host, "ip,sym")]


@pytest.mark.parametrize("option, has_ids", [("-qB", False), ("-qN", True)])
def test_options_turn_off_the_closing_line_the_cache_and_build_ids(host, option, has_ids):
    host.run("rm", "-f", ".perfconfig")
    assert "Captured" not in sift(host, option)[0].stderr and not list(host.cwd.glob(".debug/*"))
    assert ("BUILD_ID" not in header_of(host)) == has_ids


def test_perf_inject_names_generated_code_and_keeps_the_labels(host):
    count = kept(host, "-o", "raw.data", program=("sifted", "0", "jit"),
                 before=("taskset", "-c", "0"))
    host.run("perf", "inject", "--jit", "-i", "raw.data", "-o", "perf.data")
    assert by_path(host, event=EVENT) == {"outer>inner": count}
    assert [line[-1] for line in script(host, "ip,sym")].count("jitted!") == 100
    printed = host.run("perfgate", "report")
    assert (" 100  jitted! (" in printed.stdout, "warning" in printed.stderr) == (True, False)


@pytest.mark.parametrize("options, words", [
    ("--overwrite", "--overwrite needs the module"),
    ("--threads", "--threads needs the module"),
    ("--tail-synthesize", "--tail-synthesize needs the module"),
    ("--no-timestamp", "sifted by their time"),
    ("-k realtime", "CLOCK_MONOTONIC"),
    ("--max-size=3", "a size such as 100M"),
    ("--switch-output=soon", "a time such as 30s"),
    ("--switch-output -o -", "Give -o a file"),
    ("-zmost", "a level from 1 to 22"),
    ("-o nowhere/perf.data", "No such file or directory")])
def test_option_that_cannot_work_names_the_cause(host, options, words):
    result, totals = sift(host, *options.split(), check=False)
    assert (result.returncode, totals) == (125, {}) and words in result.stderr


def test_tracepoint_keeps_its_own_data_before_the_label(guest):
    count = kept(guest, event=MARK, program=steps("m30"))
    assert count == 10 and by_path(guest) == {"outer>inner": 10}
    assert len(script(guest, "event,trace")) == 10


def test_wait_gets_the_stack_with_which_its_thread_left_the_cpu(guest):
    count = kept(guest, modes="timed waits", program=("sifted", "2"), before=("taskset", "-c", "0"))
    text = guest.run("perf", "script", "-i", "perf.data", "-F", "period,event,ip,sym").stdout
    for event in ("blocked", "preempted"):
        assert re.findall(rf"(\d+) +{event}:", text) == ["7"] * count
        assert re.search(rf"{event}: *\n(\t.*\n)*\t.*wait4\n", text)

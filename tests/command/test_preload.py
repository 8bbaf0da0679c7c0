# SPDX-License-Identifier: MIT
"""--from-main and --markers give regions to programs through preloaded libraries."""

import json
import subprocess

import pytest

from tests.command.test_command_warnings import STAT, warnings
from tests.command.test_triggers import NEST, REPORT, refusal, reported
from tests.marks import MARK, counted, counts, sampled
from tests.vm.host import BUILD, SOURCE

pytestmark = [pytest.mark.both_backends, pytest.mark.one_kernel]

MMAP = "syscalls:sys_enter_mmap"
PLAIN_LIBRARY = BUILD / "tests/libplain.so"

ITT_PROGRAM = r"""
#include <ittnotify.h>
#include <pthread.h>
#include "work.h"

static void *resume(void *unused) { __itt_resume(); return unused; }

int main(int argc, char **argv)
{
    clock_t end = clock() + CLOCKS_PER_SEC / 3;
    pthread_t thread;

    make_marks(1);
    while (argc > 1 && clock() < end)
        spin(1000000);
    __itt_pause();
    make_marks(10);
    pthread_create(&thread, NULL, resume, NULL);
    pthread_join(thread, NULL);
    make_marks(60);
    __itt_pause_scoped(__itt_collection_scope_offload);
    make_marks(30);
    __itt_pause_scoped(__itt_collection_scope_all);
    __itt_resume_scoped(__itt_collection_scope_offload);
    make_marks(500);
    __itt_resume_scoped(__itt_collection_scope_host);
    make_marks(10);
    __itt_detach();
    __itt_resume_scoped(__itt_collection_scope_all);
    __itt_resume();
    make_marks(1000);
    return 0;
}
"""


@pytest.mark.in_guest
def test_from_main_leaves_out_the_loader(guest):
    def mmaps(*gate):
        return counted(guest, "/bin/true", gate=gate, event=[MMAP])

    assert mmaps("--start=open") > 0
    assert mmaps("--from-main", "--require-region") == 0


# The shell that system() starts makes one mark of its own, to set $PPID.
@pytest.mark.parametrize("ending, marks", [("return", 111), ("exit", 111), ("errx", 111),
                                           ("system", 117)])
@pytest.mark.in_guest
def test_from_main_holds_all_of_main_and_no_constructor_or_destructor(guest, ending, marks):
    result = guest.run("perfgate", "stat", "--from-main", REPORT, *STAT, "-e", MMAP,
                       "lifetime", ending)
    assert counts(result.stderr)[MARK] == marks and reported(guest) == {}
    assert ending == "system" or counts(result.stderr)[MMAP] == 0


@pytest.mark.needs_module
def test_from_main_needs_no_privilege_keeps_ld_preload_and_spares_the_profiler(guest):
    result = guest.run("perfgate", "stat", "--from-main", "--require-region", "-e", "task-clock:u",
                       "bash", "-c", 'echo "$LD_PRELOAD"; grep -c libplain /proc/$$/maps',
                       user=1000, env={"LD_PRELOAD": PLAIN_LIBRARY})
    assert result.stdout.splitlines()[0] == str(PLAIN_LIBRARY)
    guest.run("perfgate", "run", "--from-main", "--scope=all", REPORT, "true")
    assert '"calls":0' in "".join(guest.read("report").split())


@pytest.mark.needs_module
def test_from_main_points_static_and_setuid_programs_to_function_main(guest):
    guest.run("install", "-m", "4755", NEST, "setuid")
    for program, cause in [("nest_static", "statically"), ("./setuid", "setuid")]:
        message = refusal(guest, "--from-main", program)
        assert cause in message and "--function main" in message
    assert counted(guest, "nest_static", "m5", gate=["--function", "main"]) == 5
    assert "profiler starts" in refusal(guest, "--from-main", "-p", "1")
    assert "--descendants" in refusal(guest, "--from-main", "--descendants", "true")


@pytest.mark.needs("g++")
def test_libraries_are_found_in_an_installation_with_an_awkward_path(guest):
    guest.run("install", "-D", "-t", "a b:c/bin", BUILD / "bin/perfgate")
    moved = "./a b:c/bin/perfgate"
    assert "installed whole" in guest.run(moved, "stat", "--markers", "true", check=False).stderr
    guest.run("install", "-D", "-t", "a b:c/lib/perfgate", *(BUILD / "lib/perfgate").iterdir())
    assert counted(guest, "lifetime", gate=["--from-main"], tool=moved) == 111


@pytest.mark.needs_module
@pytest.mark.x86
def test_itt_markers_act_on_the_whole_process(guest, conda_tool, tmp_path):
    prefix = conda_tool("ittapi")
    subprocess.run(["gcc", "-O2", "-pthread", f"-I{prefix}/include", f"-I{SOURCE}/tests/programs",
                    "-o", tmp_path / "itt", "-x", "c", "-", "-x", "none",
                    prefix / "lib/libittnotify.a"], input=ITT_PROGRAM, text=True, check=True)
    guest.write("itt", (tmp_path / "itt").read_bytes(), mode=0o755)
    assert sampled(guest, "./itt", gate=["--markers", REPORT]) == 100 and reported(guest) == {}
    assert counted(guest, "./itt", gate=["--markers", "--start=open"]) == 101
    assert counted(guest, "./itt", gate=["--markers", "--scope=thread"]) == 10
    assert warnings(guest, "stat", "--markers", *STAT, "./itt", "slow").only("idle-first-call",
                                                                             "--start=open")


@pytest.mark.needs_module
@pytest.mark.x86
@pytest.mark.needs("mpich", "libmpich-dev")
def test_mpi_pcontrol_is_exact_and_reaches_the_next_tool(guest):
    result = guest.run("perfgate", "stat", "--markers", *STAT, "mpirun.mpich", "-launcher", "fork",
                       "-hosts", "localhost", "-n", "2", "mpi_pcontrol",
                       env={"LD_PRELOAD": PLAIN_LIBRARY})
    assert counts(result.stderr)[MARK] == 200
    assert sorted(result.stdout.splitlines()) == [f"level {level}" for level in "0000112222"]


@pytest.mark.kernels("6.12")
@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
@pytest.mark.in_guest
@pytest.mark.needs("mpich", "libmpich-dev", "gfortran")
def test_mpi_pcontrol_works_from_every_fortran_binding(guest, conda_tool, tmp_path, mpi):
    compiler = ["mpif90.mpich"]
    if mpi == "openmpi":
        # Debian's would take over mpirun and mpicc from MPICH.
        prefix = conda_tool(mpi)
        compiler = ["gfortran", f"-I{prefix}/include", f"-L{prefix}/lib",
                    f"-Wl,-rpath,{prefix}/lib"]
    libraries = ["-lmpi_usempif08", "-lmpi_mpifh"] * (mpi == "openmpi")
    for flag in ["-DBINDING=mpi_f08", "-DBINDING=mpi", "-funderscoring", "-fno-underscoring",
                 "-fsecond-underscore"]:
        subprocess.run([*compiler, flag, "-o", "app", SOURCE / "tests/programs/pcontrol.F90",
                        *libraries], cwd=tmp_path, check=True)
        guest.write("app", (tmp_path / "app").read_bytes(), mode=0o755)
        assert counted(guest, "./app", gate=["--markers", REPORT]) == 100, flag
        assert reported(guest) == {} and json.loads(guest.read("report"))["calls"] == 2, flag


@pytest.mark.x86
@pytest.mark.needs("libomp-dev")
def test_libomp_loads_the_collector_and_runs_correctly(guest):
    result = guest.run("perfgate", "stat", "--markers", *STAT,
                       "env", "LD_DEBUG=files", "openmp_llvm")
    assert counts(result.stderr)[MARK] == 1000
    assert "opening file=" + str(BUILD / "lib/perfgate/markers.so") in result.stderr


@pytest.mark.x86
def test_programs_call_with_one_argument_is_not_taken_for_a_markers(guest, tmp_path):
    subprocess.run(["gcc", "-O2", "-xc", "-", "-I", SOURCE / "tests/programs", "-o",
                    tmp_path / "mixed", "-Wl,-z,now"], check=True, text=True, input="""
        #include <dlfcn.h>
        #include <sys/prctl.h>
        #include "work.h"
        int main(void)
        {
            ((void (*)(void))dlsym(0, "__itt_resume"))();
            prctl(PR_TASK_PERF_EVENTS_DISABLE);
            make_marks(20);
        }""")
    guest.write("mixed", (tmp_path / "mixed").read_bytes(), mode=0o755)
    assert counted(guest, "./mixed", gate=["--markers", "--gate-by=triggers"]) == 20

# SPDX-License-Identifier: MIT
"""Builds the programs of programs/bridged/ on other projects' real libraries, when first wanted."""

import functools
import os

from tests.vm import conda
from tests.vm.host import BUILD, SOURCE, call, locked, make

SOURCES = SOURCE / "tests/programs/bridged"
CRATE = SOURCE / "userlib/rust"
DEBIAN_FIRST = {**os.environ, "PATH": f"/usr/bin:{os.environ['PATH']}"}
# Cargo looks for the crate's optional dependencies even where they are not used.
RUST = ("cargo", "rustc", "librust-tracing-subscriber-dev")

# For each program: its source, its package from conda-forge, and flags, where {} is the prefix.
PROGRAMS = {
    "nvtx": ("nvtx.c", "cuda-nvtx-dev", "-I{}/targets/x86_64-linux/include"),
    "itt": ("itt.c", "ittapi", "-I{0}/include {0}/lib/libittnotify.a"),
    "dnnl": ("dnnl.c", None, "-ldnnl"),
    "kokkos": ("kokkos.cpp", None, "-isystem /usr/include/trilinos -ltrilinos_kokkoscore"),
    "likwid": ("likwid.c", None, "-llikwid"),
    "likwid.so": ("likwid.c", None, "-llikwid -shared -fPIC"),
    "benchmarks-1.7": ("benchmarks.cpp", None, "-lbenchmark"),
    "benchmarks-1.9": ("benchmarks.cpp", "benchmark",
                       "-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lbenchmark"),
    "tracy": ("tracy.cpp", "tracy-profiler-client", "-DTRACY_ENABLE -I{0}/include/tracy "
              "-L{0}/lib -Wl,-rpath,{0}/lib -lTracyClient"),
    "probes": ("probes.c", None, ""),
    "noted": ("noted.c", None, ""),
    "probes32": ("probes32.c", None, "-m32 -static -nostdlib -ffreestanding -fno-pie "
                 "-fno-stack-protector -idirafter /usr/include/x86_64-linux-gnu"),
}


@functools.cache
def program(name, find=conda.prefix):
    """find(package) gives a prefix."""
    source, package, flags = PROGRAMS[name]
    flags = [flag.format(package and find(package)) for flag in flags.split()]
    path = BUILD / "bridged" / name
    inputs = [SOURCES / source, *SOURCES.glob("*.h"), *SOURCES.parent.glob("*.h"),
              *(BUILD / "include/perfgate").iterdir()]
    with locked(path):
        if not path.exists() or any(each.stat().st_mtime > path.stat().st_mtime for each in inputs):
            call("g++" if source.endswith(".cpp") else "gcc", "-O2", "-pthread", "-D_GNU_SOURCE",
                 "-I", BUILD / "include", "-o", path, SOURCES / source, *flags)
    return path


def cargo(command, *args, crate=CRATE):
    return call("cargo", command, "--config", SOURCE / "scripts/debian-crates.toml", *args,
                "--offline", "--manifest-path", crate / "Cargo.toml",
                env={**DEBIAN_FIRST, "CARGO_TARGET_DIR": str(BUILD / "cargo")})


@functools.cache
def rust_program():
    path = BUILD / "bridged/regions"
    with locked(path):
        cargo("build", "--release")
        call("rustc", "--edition=2021", "-O", "-o", path, SOURCES / "regions.rs", "--extern",
             f"perfgate={BUILD}/cargo/release/libperfgate.rlib", env=DEBIAN_FIRST)
    return path


def tokio_service():
    cargo("build", crate=SOURCES / "service")
    return BUILD / "cargo/debug/service"


@functools.cache
def python_path():
    with locked(BUILD / "python"):
        make("--silent", "-C", SOURCE, f"BUILD={os.path.relpath(BUILD, SOURCE)}", "python")
    return BUILD / "python"


def python(*argv, site=""):
    """The command that runs programs/bridged/regions.py, with further packages from a site."""
    return ["env", f"PYTHONPATH={python_path()}:{site}", "python3", "-S", SOURCES / "regions.py",
            *argv]

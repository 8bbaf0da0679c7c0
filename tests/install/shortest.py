# SPDX-License-Identifier: MIT
"""The first steps of whole_machine.py, cut down for CI: `make test-install-brief`."""

import contextlib
import shutil

from tests.marks import counted, steps
from tests.vm.host import BUILD, call

from .disk import build_module, pristine
from .machine import Debian
from .whole_machine import VERSION, is_loaded, kernels_with_module

# Even with every object in a cache, Kbuild takes minutes under emulation.
MAKE = """#!/bin/sh
case " $* " in *" clean "*) ;; *) cp /root/perfgate.ko . ;; esac
"""


def test_dkms_installs_the_module_which_loads_and_counts_a_region(tmp_path):
    [command], [module] = (BUILD.glob(f"deb/{name}_{VERSION}_*.deb")
                           for name in ("perfgate", "perfgate-dkms"))
    call("dpkg-deb", "--extract", module, tmp_path / "deb")
    built = build_module(pristine(), tmp_path / f"deb/usr/src/perfgate-{VERSION}", tmp_path)
    call("strip", "--strip-debug", built)
    with contextlib.closing(Debian(pristine(), tmp_path, take_turns=True)) as debian:
        debian.write("/root/perfgate.ko", built.read_bytes())
        debian.write("/usr/sbin/make", MAKE, mode=0o755)
        for file in (command, module):
            debian.write(file.name, file.read_bytes())
        debian.run("dpkg", "--install", "--no-triggers", command.name, module.name)
        assert kernels_with_module(debian) == [debian.release]
        assert is_loaded(debian)
        debian.write("/usr/local/bin/steps", (BUILD / "tests/steps").read_bytes(), mode=0o755)
        assert counted(debian, *steps("m5 on m100 off m7"), gate=["--backend=module"]) == 100
    shutil.rmtree(tmp_path)

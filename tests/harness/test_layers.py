# SPDX-License-Identifier: MIT
"""scripts/layers finds each kind of use that runs the wrong way."""

import subprocess

import pytest

from tests.vm.host import SOURCE

SOUND = {
    "core/task.h": "",
    "core/task.c": '#include "task.h"\nvoid task(void) {}',
    "gate/call.h": "",
    "gate/call.c": '#include "core/task.h"\nvoid task(void);\nvoid call(void) { task(); }',
    "sample/filter.h": "",
    "compat/perf.h": "static int id(struct perf_event *event)\n{\n\treturn event->id;\n}",
}


def findings(directory, changes):
    for name, text in {**SOUND, **changes}.items():
        path = directory / "module" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    for path in directory.glob("module/**/*.c"):
        subprocess.run(["gcc", "-c", "-I", directory / "module", path], cwd=path.parent, check=True)
    done = subprocess.run([SOURCE / "scripts/layers", "module", "."], cwd=directory, text=True,
                          stdout=subprocess.PIPE)
    assert done.returncode == bool(done.stdout)
    return done.stdout


def test_uses_that_run_downwards_pass(tmp_path):
    assert findings(tmp_path, {}) == ""


@pytest.mark.parametrize("changes, expected", [
    ({"core/pool.h": '#include "gate/call.h"'}, "module/core/pool: includes gate/call.h"),
    ({"core/pool.h": '#include "../gate/call.h"'}, "module/core/pool: includes ../gate/call.h"),
    ({"core/pool.c": "void call(void);\nvoid pool(void) { call(); }"}, "core/pool: uses call"),
    ({"switch/kick.h": '#include "sample/filter.h"'}, "switch/kick: includes sample/filter.h"),
    ({"core/task.c": "void pool(void);\nvoid task(void) { pool(); }",
      "core/pool.c": '#include "task.h"\nvoid pool(void) {}'}, "a cycle: "),
    ({"extra/new.h": ""}, "module/extra: this folder has no layer"),
    ({f"top{number}.c": "" for number in range(11)}, "more than 10 sources"),
    ({"gate/id.h": SOUND["compat/perf.h"]}, "event->id is private"),
], ids=["include", "relative include", "call", "sideways", "cycle", "folder", "top", "field"])
def test_each_kind_of_fault_is_found(tmp_path, changes, expected):
    found = findings(tmp_path, changes).splitlines()
    assert len(found) == 1 and expected in found[0]

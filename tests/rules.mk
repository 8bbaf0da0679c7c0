# SPDX-License-Identifier: MIT
# tests/programs/NAME.c or NAME.cpp becomes $(BUILD)/tests/NAME, and libNAME.c becomes libNAME.so.
# A fragment tests/programs/*.mk can set flags for one program, or add to TEST_PROGRAMS.
# It adds to X86_PROGRAMS what the build for arm64 guests, which sets CROSS, must leave out.

# Debian's pytest is installed for Debian's Python, whichever comes first on PATH.
PYTHON ?= /usr/bin/python3

TEST_SOURCES := $(notdir $(basename $(wildcard tests/programs/*.c tests/programs/*.cpp)))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(filter-out lib%,$(TEST_SOURCES)) \
	$(addsuffix .so,$(filter lib%,$(TEST_SOURCES))))
TEST_FLAGS = $(WARNINGS) -pthread -fno-omit-frame-pointer -D_GNU_SOURCE -I$(BUILD)/include \
	-MMD -MP -MF $@.d $(CPPFLAGS)
X86_PROGRAMS := %32 $(BUILD)/tests/mpi_%

include $(wildcard tests/programs/*.mk)
-include $(wildcard $(BUILD)/tests/*.d)

.PHONY: test-programs check test-packages test test-all test-sanitized demo lint

# Programs that take a heavy package to build are left out unless it is in HAVE.
HEAVY := g++ gcc-i686-linux-gnu golang-go libmpich-dev libomp-dev
HAVE ?= $(HEAVY)
BUILT_WITH_g++ += $(patsubst tests/programs/%,$(BUILD)/tests/%,$(patsubst %.cpp,%,\
	$(patsubst tests/programs/lib%.cpp,tests/programs/lib%.so,$(wildcard tests/programs/*.cpp))))
BUILT_WITH_gcc-i686-linux-gnu := %32
BUILT_WITH_golang-go := $(GO_PROGRAMS)
BUILT_WITH_libmpich-dev := $(BUILD)/tests/mpi_%
BUILT_WITH_libomp-dev := $(BUILD)/tests/openmp_llvm $(BUILD)/tests/pools_llvm
LEFT_OUT := $(if $(CROSS),$(X86_PROGRAMS)) \
	$(foreach package,$(filter-out $(HAVE),$(HEAVY)),$(BUILT_WITH_$(package)))

test-programs: $(filter-out $(LEFT_OUT),$(TEST_PROGRAMS))

# `all` provides $(BUILD)/include and the library.
$(TEST_PROGRAMS): | all $(BUILD)/tests

$(BUILD)/tests:
	mkdir -p $@

$(BUILD)/tests/%: tests/programs/%.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

$(BUILD)/tests/%: tests/programs/%.cpp
	$(CXX) $(filter-out -Werror=implicit-%,$(TEST_FLAGS)) $(CXXFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

$(BUILD)/tests/lib%.so: tests/programs/lib%.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $< $(LDLIBS)

# These build in a second make, which starts once the packages that the build needs are there.
check test-packages test demo lint: export BUILD := $(BUILD)
check test-packages test demo lint: export PYTHON := $(PYTHON)
BUILD_QUIETLY = echo '==> Building in $(BUILD)' && $(MAKE) --silent --no-print-directory \
	$(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# `check` asks for no more than pytest, but is faster with pytest-xdist.
WORKERS = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && echo --numprocesses auto --dist loadgroup)

check:
	@scripts/setup check
	@+$(BUILD_QUIETLY) all examples test-programs HAVE=
	$(PYTHON) -m pytest $(WORKERS) --quiet -m 'not (guest or needs or lengthy)' $(PYTEST_ARGS)

CHOICE = --kernel='$(KERNELS)' $(if $(MAIN_JOB),--main-job='$(MAIN_JOB)') $(PYTEST_ARGS)

test-packages:
	@scripts/setup test
	@mkdir -p $(BUILD)
	@$(PYTHON) -m pytest --collect-only --list-needs=$(BUILD)/needs $(CHOICE) -n0 \
		>$(BUILD)/needs.log || { tail -n 40 $(BUILD)/needs.log; exit 1; }
	@scripts/setup test $$(cat $(BUILD)/needs/packages)

test: test-packages
	@+$(BUILD_QUIETLY) all examples test-programs HAVE="g++ $$(cat $(BUILD)/needs/packages)"
	@xargs --no-run-if-empty $(PYTHON) -m tests.vm prepare <$(BUILD)/needs/kernels
	$(PYTHON) -m pytest --numprocesses auto --dist loadgroup $(if $(MAIN_JOB),--by-kernel) \
		$(if $(KERNELS)$(PYTEST_ARGS),,--every-warning) $(TABLE) $(CHOICE)

# Undefined behaviour traps, so that the preloaded libraries need no runtime. ASan reports the trap.
ifdef SANITIZE
UBSAN := -fsanitize=undefined -fsanitize-undefined-trap-on-error
$(BUILD)/obj/userlib/preload/%.o $(BRIDGE_OBJECTS): private override CFLAGS += $(UBSAN)
$(LIBRARY_OBJECTS) $(BUILD)/obj/tools/%.o $(BUILD)/obj/examples/profiler.o: \
	private override CFLAGS += $(UBSAN) -fsanitize=address
$(BUILD)/bin/perfgate $(BUILD)/lib/$(SHARED_LIBRARY) $(BUILD)/examples/profiler \
	$(addprefix $(BUILD)/tests/,api_calls crowd racer): \
	private override LDFLAGS += -fsanitize=address
# The leak checker can misread the bounds of a loaded library's thread-local data, and crash.
export ASAN_OPTIONS := handle_sigill=1:verify_asan_link_order=0:intercept_tls_get_addr=0
endif

USER_SPACE_TESTS := tests/abi/test_contexts.py tests/library tests/packaging \
	$(patsubst %,tests/command/test_%.py,command command_signals command_warnings doctor \
		doctor_hardware perf_choices preload report symbols triggers stored_durations \
		baselines compare diff exports userspace) \
	$(addprefix tests/command/test_usdt.py::test_,bad_usdt_names_its_cause \
		commands_that_list_prints_work_as_they_stand) \
	tests/command/test_counting.py::test_user_gets_a_table_of_the_example_whose_selves_add_up_to_perfs_total

# Those of `check`, the flight recorder's on the host, and with the module the main job and the library.
BRIEF_TESTS := tests/library tests/packaging tests/command \
	-k "(not (guest or needs) and (not lengthy or test_stalls.py)) or \
		(not (userspace or 2cpu) and (main_job or test_library.py))"

test-sanitized:
	@+$(MAKE) --no-print-directory test SANITIZE=1 BUILD=$(BUILD)/sanitized \
		KERNELS=$(or $(KERNELS),6.12) \
		PYTEST_ARGS='$(if $(BRIEF),$(BRIEF_TESTS),$(USER_SPACE_TESTS)) $(PYTEST_ARGS)'

.PHONY: test-install-brief
test-install-brief: export BUILD := $(BUILD)
test-install-brief:
	@scripts/setup test deb install
	@+$(BUILD_QUIETLY) all test-programs HAVE= $(if $(KEEP_DEBS),,deb)
	$(PYTHON) -m pytest tests/install/shortest.py

test-all: KERNELS := matrix
test-all: TABLE := --by-kernel
test-all: test

# The user's text travels in the environment, so that neither make nor a shell expands it.
unexport CMD
demo: export DEMO_COMMAND := $(value CMD)
demo: export DEMO_DIRECTORY := $(value PWD)
demo:
	@scripts/setup build
	@+$(BUILD_QUIETLY) all examples
	@$(PYTHON) -m tests.vm demo --directory="$$DEMO_DIRECTORY" --command="$$DEMO_COMMAND" \
		$(if $(GUEST),--guest)

lint:
	@scripts/setup lint $(if $(KERNELS),arm64)
	@scripts/lint

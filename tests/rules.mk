# SPDX-License-Identifier: MIT
# tests/programs/NAME.c or NAME.cpp becomes $(BUILD)/tests/NAME, and libNAME.c becomes libNAME.so.
# A fragment tests/programs/*.mk can set flags for one program, or add to TEST_PROGRAMS.

# Debian's pytest is installed for Debian's Python, whichever comes first on PATH.
PYTHON ?= /usr/bin/python3

TEST_SOURCES := $(notdir $(basename $(wildcard tests/programs/*.c tests/programs/*.cpp)))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(filter-out lib%,$(TEST_SOURCES)) \
	$(addsuffix .so,$(filter lib%,$(TEST_SOURCES))))
TEST_FLAGS = $(WARNINGS) -pthread -fno-omit-frame-pointer -D_GNU_SOURCE -Iuapi -I$(BUILD)/include \
	-MMD -MP -MF $@.d $(CPPFLAGS)

include $(wildcard tests/programs/*.mk)
-include $(wildcard $(BUILD)/tests/*.d)

.PHONY: test-programs test

test-programs: $(TEST_PROGRAMS)

# `all` provides $(BUILD)/include and the library.
$(TEST_PROGRAMS): | all $(BUILD)/tests

$(BUILD)/tests:
	mkdir -p $@

$(BUILD)/tests/%: tests/programs/%.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

$(BUILD)/tests/%: tests/programs/%.cpp
	$(CXX) $(TEST_FLAGS) $(CXXFLAGS) $(LDFLAGS) -o $@ $< $(LDLIBS)

$(BUILD)/tests/lib%.so: tests/programs/lib%.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $< $(LDLIBS)

test: export BUILD := $(BUILD)
test: all examples test-programs
	@$(PYTHON) -m tests.vm prepare $(KERNELS)
	$(PYTHON) -m pytest --kernel '$(KERNELS)' $(PYTEST_ARGS)

# SPDX-License-Identifier: MIT
TEST_PROGRAMS += $(BUILD)/tests/nest_static $(BUILD)/tests/openmp_llvm
X86_PROGRAMS += $(BUILD)/tests/openmp_llvm

$(BUILD)/tests/nest: private LDFLAGS += -Wl,-rpath,'$$ORIGIN'

# It never calls dlopen, which the linker would warn of.
$(BUILD)/tests/nest_static: tests/programs/nest.c
	$(CC) $(TEST_FLAGS) -O2 -static -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort -o $@ $<

# LLVM's runtime also has the entry points that gcc calls.
$(BUILD)/tests/openmp_llvm: tests/programs/openmp_team.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) -fopenmp -Wl,--as-needed -o $@ $< -l:libomp.so.5

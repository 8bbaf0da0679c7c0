# SPDX-License-Identifier: MIT
TEST_PROGRAMS += $(BUILD)/tests/pools_static $(BUILD)/tests/pools_llvm
X86_PROGRAMS += $(BUILD)/tests/pools_llvm

$(BUILD)/tests/pools: private override CFLAGS += -fopenmp

# It never calls dlopen, which the linker would warn of.
$(BUILD)/tests/pools_static: tests/programs/pools.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -fopenmp -static -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=abort -o $@ $<

$(BUILD)/tests/pools_llvm: tests/programs/pools.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) -fopenmp -Wl,--as-needed -o $@ $< -l:libomp.so.5

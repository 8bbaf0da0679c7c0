# SPDX-License-Identifier: MIT
# NAME32 is the 32-bit build of NAME.c. It is static, since a guest has no 32-bit loader.
CC32 ?= i686-linux-gnu-gcc
TEST_PROGRAMS += $(BUILD)/tests/steps32 $(BUILD)/tests/syscalls32

$(BUILD)/tests/%32: tests/programs/%.c
	$(CC32) $(TEST_FLAGS) -O2 -static -o $@ $<

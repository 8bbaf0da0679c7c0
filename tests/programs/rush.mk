# SPDX-License-Identifier: MIT
TEST_PROGRAMS += $(BUILD)/tests/rush_static

$(BUILD)/tests/rush_static: tests/programs/rush.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -static -o $@ $<

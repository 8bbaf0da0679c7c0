# SPDX-License-Identifier: MIT

TEST_PROGRAMS += $(BUILD)/tests/pipeline_slower

$(BUILD)/tests/pipeline_slower: tests/programs/pipeline.c
	$(CC) $(TEST_FLAGS) $(CFLAGS) $(LDFLAGS) -DMORE_ROUNDS=80000 -o $@ $<

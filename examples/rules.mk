# SPDX-License-Identifier: MIT

.PHONY: examples

examples: $(BUILD)/examples/phases $(BUILD)/examples/server $(BUILD)/examples/profiler

# A profiled program links nothing.
$(BUILD)/examples/phases $(BUILD)/examples/server: $(BUILD)/examples/%: $(BUILD)/obj/examples/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(BUILD)/examples/profiler: $(BUILD)/obj/examples/profiler.o $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

# SPDX-License-Identifier: MIT

.PHONY: examples

PROFILED_EXAMPLES := $(addprefix $(BUILD)/examples/,event_loop phases server stall)

examples: $(PROFILED_EXAMPLES) $(BUILD)/examples/profiler

# A profiled program links nothing.
$(PROFILED_EXAMPLES): $(BUILD)/examples/%: $(BUILD)/obj/examples/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

$(BUILD)/examples/profiler: $(BUILD)/obj/examples/profiler.o $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

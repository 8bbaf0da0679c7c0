# SPDX-License-Identifier: MIT
X86_PROGRAMS += $(BUILD)/tests/verdicts

# From an archive, the linker takes only what the verdicts use.
$(BUILD)/tests/verdicts: tests/programs/verdicts.c $(filter-out %/main.o,$(TOOL_OBJECTS))
	rm -f $@.a && $(AR) rcT $@.a $(filter %.o,$^)
	$(CC) $(TEST_FLAGS) -iquote tools $(CFLAGS) $(LDFLAGS) $(if $(SANITIZE),-fsanitize=address) \
		-o $@ $< $@.a $(STATIC_LIBRARY) $(TOOL_LIBRARIES)

# SPDX-License-Identifier: MIT
# These drive one part of the command. From an archive, the linker takes only what that part uses.
TOOL_PARTS := $(addprefix $(BUILD)/tests/,notable sifter verdicts)
X86_PROGRAMS += $(TOOL_PARTS) $(BUILD)/tests/sifted

$(TOOL_PARTS): $(BUILD)/tests/%: tests/programs/%.c $(filter-out %/main.o,$(TOOL_OBJECTS))
	rm -f $@.a && $(AR) rcT $@.a $(filter %.o,$^)
	$(CC) $(TEST_FLAGS) -iquote tools $(CFLAGS) $(LDFLAGS) $(if $(SANITIZE),-fsanitize=address) \
		-o $@ $< $@.a $(STATIC_LIBRARY) $(TOOL_LIBRARIES)

# SPDX-License-Identifier: MIT
X86_PROGRAMS += $(BUILD)/tests/sifter $(BUILD)/tests/sifted

# From an archive, the linker takes only what the sift uses.
$(BUILD)/tests/sifter: tests/programs/sifter.c $(filter-out %/main.o,$(TOOL_OBJECTS))
	rm -f $@.a && $(AR) rcT $@.a $(filter %.o,$^)
	$(CC) $(TEST_FLAGS) -iquote tools $(CFLAGS) $(LDFLAGS) $(if $(SANITIZE),-fsanitize=address) \
		-o $@ $< $@.a $(STATIC_LIBRARY) $(TOOL_LIBRARIES)

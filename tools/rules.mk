# SPDX-License-Identifier: MIT
# The perfgate command.

BINDIR ?= $(PREFIX)/bin

.PHONY: install-tools

all: $(BUILD)/bin/perfgate

$(BUILD)/bin/perfgate: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/*.c)) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

install-tools: all install-library
	$(INSTALL) -D -m 755 $(BUILD)/bin/perfgate "$(DESTDIR)$(BINDIR)/perfgate"

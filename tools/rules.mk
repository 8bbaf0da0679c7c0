# SPDX-License-Identifier: MIT
# The perfgate command.

BINDIR ?= $(PREFIX)/bin
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/*.c tools/*/*.c))

.PHONY: install-tools

all: $(BUILD)/bin/perfgate

$(TOOL_OBJECTS): OBJECT_FLAGS = -iquote tools

$(BUILD)/bin/perfgate: $(TOOL_OBJECTS) $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM) -ljansson -lm -pthread

install-tools: all install-library
	$(INSTALL) -D -m 755 $(BUILD)/bin/perfgate "$(DESTDIR)$(BINDIR)/perfgate"

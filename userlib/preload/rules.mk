# SPDX-License-Identifier: MIT
# The libraries that the command preloads. It looks for them in ../lib/perfgate from where it is,
# whatever LIBDIR says.

PRELOADS := $(patsubst userlib/preload/%.c,$(BUILD)/lib/perfgate/%.so,$(wildcard userlib/preload/*.c))

.PHONY: install-preloads

all: $(PRELOADS)

$(BUILD)/lib/perfgate/%.so: userlib/preload/%.c userlib/preload/preload.h $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE -I$(BUILD)/include $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
		-shared -fPIC -Wl,-z,now -o $@ $< -ldl

install-tools: install-preloads

install-preloads: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(PRELOADS)

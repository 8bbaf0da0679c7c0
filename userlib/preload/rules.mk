# SPDX-License-Identifier: MIT
# The libraries that the command preloads. It looks for them in ../lib/perfgate from where it is,
# whatever LIBDIR says.

PRELOADS := $(patsubst userlib/preload/%.c,$(BUILD)/lib/perfgate/%.so,$(wildcard userlib/preload/*.c))

.PHONY: install-preloads

all: $(PRELOADS)

$(BUILD)/obj/preload/%.o: userlib/preload/%.c userlib/preload/preload.h $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE -I$(BUILD)/include $(CPPFLAGS) $(CFLAGS) -fPIC -c -o $@ $<

$(PRELOADS): $(BUILD)/lib/perfgate/%.so: $(BUILD)/obj/preload/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $< -ldl

install-tools: install-preloads

install-preloads: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(PRELOADS)

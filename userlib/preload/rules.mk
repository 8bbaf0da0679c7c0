# SPDX-License-Identifier: MIT
# The libraries that the command preloads. It looks for them in ../lib/perfgate from where it is,
# whatever LIBDIR says.

PRELOADS := $(patsubst userlib/preload/%.c,$(BUILD)/lib/perfgate/%.so,$(wildcard userlib/preload/*.c))

.PHONY: install-preloads

all: $(PRELOADS)

$(BUILD)/obj/userlib/preload/%.o: OBJECT_FLAGS = -fPIC

$(PRELOADS): $(BUILD)/lib/perfgate/%.so: $(BUILD)/obj/userlib/preload/%.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $< -ldl

install-tools: install-preloads

install-preloads: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(PRELOADS)

# SPDX-License-Identifier: MIT
# The library that the command preloads into perf itself.

IN_PERF := $(BUILD)/lib/perfgate/in_perf.so

.PHONY: install-in-perf

all: $(IN_PERF)

$(BUILD)/obj/userlib/in_perf/%.o: OBJECT_FLAGS = -fPIC

$(IN_PERF): $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard userlib/in_perf/*.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now -o $@ $^ -ldl

install-tools: install-in-perf

install-in-perf: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(IN_PERF)

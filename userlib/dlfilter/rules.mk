# SPDX-License-Identifier: MIT
# The library that perfgate report has perf load. It is installed with the preloaded ones.

DLFILTER := $(BUILD)/lib/perfgate/samples.so

.PHONY: install-dlfilter

all: $(DLFILTER)

# From the sources, since the library's objects may be built for a sanitizer that perf lacks.
$(DLFILTER): userlib/dlfilter/samples.c userlib/label.c userlib/error.c userlib/dlfilter/samples.h $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE -I$(BUILD)/include $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared \
		-o $@ $(filter %.c,$^)

install-tools: install-dlfilter

install-dlfilter: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(DLFILTER)

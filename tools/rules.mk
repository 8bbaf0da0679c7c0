# SPDX-License-Identifier: MIT
# The perfgate command.

BINDIR ?= $(PREFIX)/bin
TOOL_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/*.c tools/*/*.c))
TOOL_LIBRARIES := -lelf -liberty -ljansson -lncursesw -lprotobuf-c -lseccomp -lsmartcols -lz -lzstd -lm -pthread
PAGE := $(BUILD)/generated/page.html
PPROF := $(BUILD)/generated/pprof.pb-c

.PHONY: install-tools

all: $(BUILD)/bin/perfgate

$(TOOL_OBJECTS): OBJECT_FLAGS = -iquote tools -iquote userlib

# stb's hash function shifts a byte into the sign bit of an int.
$(BUILD)/obj/tools/util/containers.o: OBJECT_FLAGS += -fwrapv

# The page's style and scripts take the places of the lines that name them.
$(PAGE): $(wildcard tools/report/page/*.*)
	@mkdir -p $(@D)
	awk -F '"' -v folder=tools/report/page/ ' \
		/^ *<link rel="stylesheet" href=/ { embed("style", $$4); next } \
		/^ *<script src=/ { embed("script", $$2); next } \
		{ print } \
		function embed(tag, file, line) { \
			print "<" tag ">"; \
			while ((getline line <(folder file)) > 0) print line; \
			print "</" tag ">" }' tools/report/page/page.html >$@

$(BUILD)/obj/tools/report/html.o: $(PAGE)
$(BUILD)/obj/tools/report/html.o: OBJECT_FLAGS += -DPAGE_FILE='"$(PAGE)"'

$(BUILD)/obj/tools/diff/html.o: $(wildcard tools/diff/page/*.*)

$(PPROF).c $(PPROF).h &: tools/report/pprof.proto | $(HEADERS)
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF).o: $(PPROF).c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/tools/report/pprof.o: $(PPROF).h
$(BUILD)/obj/tools/report/pprof.o: OBJECT_FLAGS += -isystem $(dir $(PPROF))

$(BUILD)/bin/perfgate: $(TOOL_OBJECTS) $(PPROF).o $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM) $(TOOL_LIBRARIES)

install-tools: all install-library
	$(INSTALL) -D -m 755 $(BUILD)/bin/perfgate "$(DESTDIR)$(BINDIR)/perfgate"

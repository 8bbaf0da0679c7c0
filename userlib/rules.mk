# SPDX-License-Identifier: MIT
# libperfgate, its headers and its pkg-config file.

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
INSTALL ?= install
PKG_CONFIG ?= pkg-config

SONAME := libperfgate.so.0
SHARED_LIBRARY := libperfgate.so.$(VERSION)
HEADER_NAMES := perfgate.h perfgate/region.h perfgate/iterations.h linux/perfgate.h
HEADERS := $(addprefix $(BUILD)/include/,$(HEADER_NAMES))
LIBRARY_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard userlib/*.c))

# The command and the examples link statically: they start faster, and run from anywhere.
STATIC_LIBRARY := $(BUILD)/lib/libperfgate.a
LINK_PROGRAM = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -ldl $(LDLIBS)

# $(call pkg_config_file,INCLUDE DIRECTORY RELATIVE TO THE FILE)
pkg_config_file = sed -e 's|@VERSION@|$(VERSION)|' -e "s|@INCLUDEDIR@|$(1)|" userlib/perfgate.pc.in

.PHONY: all install-library

all: $(HEADERS) $(STATIC_LIBRARY) $(BUILD)/lib/libperfgate.so $(BUILD)/lib/pkgconfig/perfgate.pc

$(BUILD)/include/linux/perfgate.h: uapi/perfgate.h
	$(INSTALL) -D -m 644 $< $@

$(BUILD)/include/%.h: userlib/include/%.h
	$(INSTALL) -D -m 644 $< $@

$(BUILD)/obj/%.o: %.c VERSION | $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE -DPERFGATE_VERSION='"$(VERSION)"' -I$(BUILD)/include \
		-MMD -MP $(CPPFLAGS) $(CFLAGS) $(OBJECT_FLAGS) -c -o $@ $<

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)

$(LIBRARY_OBJECTS): OBJECT_FLAGS = -fPIC -fvisibility=hidden
$(BUILD)/obj/userlib/load.o: OBJECT_FLAGS += $(shell $(PKG_CONFIG) --cflags libkmod)

$(STATIC_LIBRARY): $(LIBRARY_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/lib/$(SHARED_LIBRARY): $(LIBRARY_OBJECTS) userlib/libperfgate.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=userlib/libperfgate.map -o $@ $(LIBRARY_OBJECTS) -ldl

$(BUILD)/lib/libperfgate.so: $(BUILD)/lib/$(SHARED_LIBRARY)
	ln -sf $(SHARED_LIBRARY) $(@D)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/lib/pkgconfig/perfgate.pc: userlib/perfgate.pc.in VERSION
	@mkdir -p $(@D)
	$(call pkg_config_file,../../include) >$@

install-library: all
	for header in $(HEADER_NAMES); do \
		$(INSTALL) -D -m 644 $(BUILD)/include/$$header "$(DESTDIR)$(INCLUDEDIR)/$$header" || \
			exit; \
	done
	$(INSTALL) -d "$(DESTDIR)$(LIBDIR)/pkgconfig"
	$(INSTALL) -m 644 $(STATIC_LIBRARY) $(BUILD)/lib/$(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libperfgate.so"
	$(call pkg_config_file,$$(realpath -ms --relative-to="$(LIBDIR)/pkgconfig" "$(INCLUDEDIR)")) \
		>"$(DESTDIR)$(LIBDIR)/pkgconfig/perfgate.pc"
	chmod 644 "$(DESTDIR)$(LIBDIR)/pkgconfig/perfgate.pc"

# SPDX-License-Identifier: MIT
# Installation, the source archive and the Debian packages.

DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions

# dkms, udev and the boot scripts look in fixed places, whatever the prefix.
DKMSDIR := /usr/src/perfgate-$(VERSION)
SYSTEMDIR := $(if $(filter /usr /usr/,$(PREFIX)),/usr/lib,/etc)
UDEVDIR ?= $(SYSTEMDIR)/udev/rules.d
MODULESLOADDIR ?= $(SYSTEMDIR)/modules-load.d

MODULE_SOURCES = Kbuild VERSION uapi/perfgate.h \
	$(shell find module -name '*.[ch]' ! -name '*.mod.c' ! -name features.h)
LIBRARY_CALLS = $(shell sed -n 's/^\t\(perfgate_.*\);/\1/p' userlib/libperfgate.map)
DIST := $(BUILD)/perfgate-$(VERSION).tar.gz

# A staged installation only copies files.
ON_THIS_MACHINE = $(if $(DESTDIR),:,packaging/activate)

.PHONY: install install-files install-module install-manual uninstall dist deb check-deb \
	test-install kernel-headers

$(HEADERS): | $(BUILD)/.can-build

$(BUILD)/.can-build:
	@packaging/require libraries $(CC) $(CPPFLAGS) $(CFLAGS) \
		$$($(PKG_CONFIG) --cflags libkmod 2>/dev/null)
	@mkdir -p $(@D) && touch $@

module: kernel-headers

kernel-headers:
	@packaging/require kernel-headers "$(KDIR)"

install: all
	@$(ON_THIS_MACHINE) prepare $(VERSION)
	@$(MAKE) --no-print-directory install-module
	@$(ON_THIS_MACHINE) build $(VERSION)
	@$(MAKE) --no-print-directory install-files
	@$(ON_THIS_MACHINE) load

install-files: install-tools
	$(INSTALL) -D -m 644 packaging/udev.rules "$(DESTDIR)$(UDEVDIR)/60-perfgate.rules"
	$(INSTALL) -D -m 644 packaging/modules-load.conf "$(DESTDIR)$(MODULESLOADDIR)/perfgate.conf"

install-module:
	@for file in $(MODULE_SOURCES); do \
		$(INSTALL) -D -m 644 $$file "$(DESTDIR)$(DKMSDIR)/$$file" || exit; \
	done
	sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' dkms.conf | \
		$(INSTALL) -m 644 /dev/stdin "$(DESTDIR)$(DKMSDIR)/dkms.conf"

install-tools: install-manual

install-manual:
	for page in $(notdir $(wildcard man/*.[1-8])); do \
		sed 's/@VERSION@/$(VERSION)/' man/$$page | $(INSTALL) -D -m 644 /dev/stdin \
			"$(DESTDIR)$(MANDIR)/man$${page##*.}/$$page" || exit; \
	done
	@for call in $(LIBRARY_CALLS); do \
		ln -sf libperfgate.3 "$(DESTDIR)$(MANDIR)/man3/$$call.3" || exit; \
	done
	$(INSTALL) -D -m 644 packaging/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/perfgate"

# A trial installation says which files there are, so no second list can fall behind.
uninstall:
	@$(ON_THIS_MACHINE) remove
	@trial=$$(mktemp -d) && trap 'rm -rf "$$trial"' EXIT && \
		$(MAKE) --silent --no-print-directory install-module install-files DESTDIR="$$trial" && \
		packaging/remove-files "$$trial" "$(DESTDIR)"
	@$(ON_THIS_MACHINE) refresh

dist:
	@packaging/archive perfgate-$(VERSION) $(DIST)
	@echo $(DIST)

deb: dist
	@packaging/build-debs $(VERSION) $(DIST) $(BUILD)/deb

check-deb:
	@scripts/setup deb
	@$(MAKE) --no-print-directory deb
	lintian --allow-root --fail-on error $(BUILD)/deb/*.changes
	@+$(MAKE) --no-print-directory test KERNELS=6.12 PYTEST_ARGS='-n0 tests/install/packaged.py'

test-install: export BUILD := $(BUILD)
test-install:
	@scripts/setup test deb install
	@+$(BUILD_QUIETLY) all
	$(PYTHON) -m pytest --verbose --durations=0 --kernel=6.12 \
		tests/install/whole_machine.py tests/install/from_clone.py $(PYTEST_ARGS)

# SPDX-License-Identifier: MIT
# The Python package as tests and linters use it, in $(BUILD)/python. Users install it with pip.

PYTHON_PACKAGE := $(BUILD)/python/perfgate
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

.PHONY: python

python: $(PYTHON_PACKAGE)/__init__.py $(PYTHON_PACKAGE)/_markers.so

$(BUILD)/obj/userlib/python/markers.o: OBJECT_FLAGS = -fPIC -isystem $(PYTHON_INCLUDE)

$(PYTHON_PACKAGE)/__init__.py: userlib/python/perfgate/__init__.py
	$(INSTALL) -D -m 644 $< $@

$(PYTHON_PACKAGE)/_markers.so: $(BUILD)/obj/userlib/python/markers.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $<

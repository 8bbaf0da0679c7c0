# SPDX-License-Identifier: MIT
# The Python package as tests and linters use it, in $(BUILD)/python. Users install it with pip.

PYTHON_PACKAGE := $(BUILD)/python/perfgate
PYTHON_INCLUDE = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
PYTHON_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard userlib/python/*.c))
PYTHON_MODULES := $(patsubst userlib/%,$(BUILD)/%,$(wildcard userlib/python/perfgate/*.py))

.PHONY: python

python: $(PYTHON_MODULES) $(PYTHON_PACKAGE)/_markers.so

$(PYTHON_OBJECTS): OBJECT_FLAGS = -fPIC -isystem $(PYTHON_INCLUDE)

$(PYTHON_PACKAGE)/%.py: userlib/python/perfgate/%.py
	$(INSTALL) -D -m 644 $< $@

$(PYTHON_PACKAGE)/_markers.so: $(PYTHON_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^

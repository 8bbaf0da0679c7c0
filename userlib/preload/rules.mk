# SPDX-License-Identifier: MIT
# The libraries that the command preloads, and its launcher. It looks for them in ../lib/perfgate from where it is,
# whatever LIBDIR says.

PRELOADS := $(patsubst %,$(BUILD)/lib/perfgate/%.so,from_main markers bridges)
BRIDGE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard userlib/bridge/*.c))
LAUNCHER := $(BUILD)/lib/perfgate/launch
ITT_CONTROL := $(BUILD)/obj/userlib/preload/itt_control.o

.PHONY: install-preloads

all: $(PRELOADS) $(LAUNCHER)

# It has no C library, which the usual flags for hardening would need.
$(LAUNCHER): userlib/launch/launch.c userlib/launch/launch.h userlib/syscall.h
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE $(CPPFLAGS) -O2 -g -ffreestanding -fno-stack-protector -fno-pie \
		-nostdlib -static -no-pie -o $@ $<

$(BUILD)/obj/userlib/preload/%.o: OBJECT_FLAGS = -fPIC
$(BRIDGE_OBJECTS): OBJECT_FLAGS = -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt

$(BUILD)/lib/perfgate/from_main.so: $(BUILD)/obj/userlib/preload/from_main.o
$(BUILD)/lib/perfgate/markers.so: $(BUILD)/obj/userlib/preload/pcontrol.o $(ITT_CONTROL)
# ITT takes only one collector, so this one has the pauses too.
$(BUILD)/lib/perfgate/bridges.so: $(BRIDGE_OBJECTS) $(ITT_CONTROL)

# A path may still hold their names when a program closes them.
$(PRELOADS):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now,-z,nodelete -o $@ $^ -ldl -pthread

install-tools: install-preloads

install-preloads: all
	$(INSTALL) -D -m 644 -t "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate" $(PRELOADS)
	$(INSTALL) -m 755 $(LAUNCHER) "$(DESTDIR)$$(dirname "$(BINDIR)")/lib/perfgate"

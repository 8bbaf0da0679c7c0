# SPDX-License-Identifier: MIT
# The recorder, which the command embeds. It has no C library, which the usual flags for hardening would need.

RECORDER := $(BUILD)/generated/recorder.bin
RECORDER_SOURCES := $(wildcard userlib/recorder/*.c)
# perfgate passes boundaries for threads that cannot.
RECORDER_OBJECTS := $(patsubst %,$(BUILD)/obj/userlib/recorder/%.o,arena boundary inherit span)

$(RECORDER): $(RECORDER_SOURCES) $(wildcard userlib/recorder/*.h) userlib/recorder/recorder.lds \
		userlib/syscall.h $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -D_GNU_SOURCE -U_FORTIFY_SOURCE -I$(BUILD)/include -O2 -ffreestanding -fpie \
		-include userlib/recorder/hidden.h -fno-stack-protector -fno-tree-vectorize \
		$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mno-outline-atomics) \
		-nostdlib -static -no-pie -Wl,--build-id=none,-T,userlib/recorder/recorder.lds \
		-o $(@:.bin=.elf) $(RECORDER_SOURCES)
	$$($(CC) -print-prog-name=objcopy) -O binary -j .text $(@:.bin=.elf) $@

$(BUILD)/obj/tools/recording/memory.o: $(RECORDER)
$(BUILD)/obj/tools/recording/memory.o: private override CPPFLAGS += -DRECORDER_CODE='"$(RECORDER)"'
$(BUILD)/bin/perfgate: $(RECORDER_OBJECTS)

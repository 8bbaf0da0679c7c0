# SPDX-License-Identifier: MIT
# The shapes of code that these are about need an optimiser.
EXITS := $(addprefix $(BUILD)/tests/exits,_stripped _static _hardened)
THROWS := $(addprefix $(BUILD)/tests/throws,_static _hidden)
TEST_PROGRAMS += $(EXITS) $(THROWS) $(BUILD)/tests/exits32
BUILT_WITH_g++ += $(THROWS)
BRANCH_PROTECTION = $(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mbranch-protection=standard,-fcf-protection)

$(BUILD)/tests/exits: private override CFLAGS += -O2
$(BUILD)/tests/exits_stripped: private VARIANT = -rdynamic -s
$(BUILD)/tests/exits_static: private VARIANT = -static -fno-pie
$(BUILD)/tests/exits_hardened: private VARIANT = $(BRANCH_PROTECTION) -fno-plt -D_FORTIFY_SOURCE=2
$(BUILD)/tests/throws_static: private VARIANT = -static
$(BUILD)/tests/throws_hidden: private VARIANT = -static-libstdc++ -static-libgcc -s \
	-Wl,--export-dynamic-symbol=handle

$(EXITS): tests/programs/exits.c
	$(CC) $(TEST_FLAGS) -O2 $(VARIANT) -o $@ $<

$(THROWS): tests/programs/throws.cpp
	$(CXX) $(filter-out -Werror=implicit-%,$(TEST_FLAGS)) -O2 $(VARIANT) -o $@ $<

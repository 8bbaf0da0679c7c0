# SPDX-License-Identifier: MIT
# Here <perfgate.h> is the library's header, not the one in uapi/.
$(BUILD)/tests/api_calls: private TEST_FLAGS := $(filter-out -Iuapi -MMD -MP -MF %.d,$(TEST_FLAGS))
$(BUILD)/tests/api_calls: private LDLIBS += -L$(BUILD)/lib -lperfgate -Wl,-rpath,'$$ORIGIN/../lib'
$(BUILD)/tests/api_calls: $(BUILD)/lib/libperfgate.so

# SPDX-License-Identifier: MIT
$(BUILD)/tests/api_calls: private LDLIBS += -L$(BUILD)/lib -lperfgate -Wl,-rpath,'$$ORIGIN/../lib'
$(BUILD)/tests/api_calls: $(BUILD)/lib/libperfgate.so

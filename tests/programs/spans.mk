# SPDX-License-Identifier: MIT
TEST_PROGRAMS += $(BUILD)/tests/spans32

$(BUILD)/tests/coroutines: private override CXXFLAGS += -std=c++20

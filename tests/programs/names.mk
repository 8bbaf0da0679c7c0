# SPDX-License-Identifier: MIT
$(BUILD)/tests/named_host: $(BUILD)/tests/libnamed.so $(BUILD)/tests/libnamed_plugin.so
$(BUILD)/tests/named_host: private LDLIBS += -L$(BUILD)/tests -Wl,--no-as-needed,-rpath,'$$ORIGIN' -lnamed

$(BUILD)/tests/libnamed_plugin.so: $(BUILD)/tests/libnamed.so
	cp $< $@

$(BUILD)/tests/bench_markers: private LDFLAGS += -Wl,-rpath,'$$ORIGIN'

# SPDX-License-Identifier: MIT
GO_PROGRAMS := $(patsubst tests/programs/%.go,$(BUILD)/tests/%,$(wildcard tests/programs/*.go))
TEST_PROGRAMS += $(GO_PROGRAMS)
X86_PROGRAMS += $(GO_PROGRAMS)

$(BUILD)/tests/plugin_host: private LDFLAGS += -Wl,-rpath,'$$ORIGIN'
$(BUILD)/tests/openmp_team $(BUILD)/tests/openmp_styles: private CFLAGS += -fopenmp
$(BUILD)/tests/mpi_%: private CC := mpicc.mpich

$(GO_PROGRAMS): $(BUILD)/tests/%: tests/programs/%.go
	GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=0 go build -o $@ $<

$(BUILD)/tests/racer $(BUILD)/tests/crowd: $(BUILD)/lib/libperfgate.a
$(BUILD)/tests/racer $(BUILD)/tests/crowd: private LDLIBS += $(BUILD)/lib/libperfgate.a

# Their tests read DWARF.
$(BUILD)/tests/inlining: private override CFLAGS += -g
$(BUILD)/tests/templates: private override CXXFLAGS += -g

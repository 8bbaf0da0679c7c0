# SPDX-License-Identifier: MIT
TEST_PROGRAMS += $(BUILD)/tests/goroutine

$(BUILD)/tests/plugin_host: private LDFLAGS += -Wl,-rpath,'$$ORIGIN'
$(BUILD)/tests/openmp_team: private CFLAGS += -fopenmp
$(BUILD)/tests/mpi_%: private CC := mpicc.mpich

$(BUILD)/tests/goroutine: tests/programs/goroutine.go
	GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=0 go build -o $@ $<

$(BUILD)/tests/racer $(BUILD)/tests/crowd: $(BUILD)/lib/libperfgate.a
$(BUILD)/tests/racer $(BUILD)/tests/crowd: private LDLIBS += $(BUILD)/lib/libperfgate.a

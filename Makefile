# SPDX-License-Identifier: MIT
# Everything is built under $(BUILD), laid out like an installation: bin/, lib/, include/.

VERSION := $(shell cat VERSION)
BUILD ?= build
PREFIX ?= /usr/local
KDIR ?= /lib/modules/$(shell uname -r)/build

CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror=implicit-function-declaration

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all module clean

-include userlib/rules.mk userlib/preload/rules.mk userlib/in_perf/rules.mk \
	userlib/recorder/rules.mk userlib/dlfilter/rules.mk tools/rules.mk userlib/python/rules.mk examples/rules.mk \
	tests/rules.mk packaging/rules.mk

module:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	rm -rf $(BUILD) Module.symvers modules.order module/compat/features.h
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' \) -exec rm -f {} +

BROWSER_PACKAGES := chromium chromium-driver python3-selenium

.PHONY: bench
bench: export BUILD := $(BUILD)
bench:
	@scripts/setup test $(BROWSER_PACKAGES) cargo librust-tracing-subscriber-dev \
		libbenchmark-dev libtrilinos-kokkos-dev likwid
	@+$(BUILD_QUIETLY) all test-programs HAVE=g++
	@$(PYTHON) -m tests.bench $(if $(HERE),--here) $(BENCH_ARGS)

.PHONY: picture
picture: export BUILD := $(BUILD)
picture:
	@scripts/setup test $(BROWSER_PACKAGES)
	@+$(BUILD_QUIETLY) all examples
	@$(PYTHON) -m tests.picture

.PHONY: stress
stress:
	@+STRESS_SECONDS=$(or $(DURATION),1800) $(MAKE) --no-print-directory test \
		KERNELS=$(or $(KERNELS),debug) PYTEST_ARGS='-o python_functions=stress_ tests/abi/test_safety.py'

# SPDX-License-Identifier: GPL-2.0-only

obj-m := perfgate.o
perfgate-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/module/*.c $(src)/module/*/*.c)))

ccflags-y := -I$(src)/module -I$(src) -I$(obj) -DPERFGATE_VERSION='"$(shell cat $(src)/VERSION)"'

# Each file in module/compat/probes that compiles defines PG_HAVE_<its name> in features.h.
probes := $(sort $(wildcard $(src)/module/compat/probes/*.c))
probe_flags = $(filter-out -Wp$(comma)-M%,$(c_flags)) -Werror=incompatible-pointer-types -fsyntax-only

quiet_cmd_features = PROBE   $@
      cmd_features = \
	$(CC) $(probe_flags) $(src)/module/compat/probes/baseline.c || { \
		echo 'perfgate: $(CC) cannot compile against these kernel headers.' \
			'Install the compiler that built the kernel.' >&2; exit 1; }; \
	mkdir -p $(@D); \
	for probe in $(probes); do \
		if $(CC) $(probe_flags) $$probe 2>/dev/null; then \
			echo "$(pound)define PG_HAVE_$$(basename $$probe .c | tr a-z A-Z) 1"; \
		fi; \
	done > $@; : $(KERNELRELEASE)

$(obj)/module/compat/features.h: $(probes) FORCE
	$(call if_changed,features)

$(addprefix $(obj)/,$(perfgate-y)): $(obj)/module/compat/features.h

targets += module/compat/features.h
clean-files += module/compat/features.h

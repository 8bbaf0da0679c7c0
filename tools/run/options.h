/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_OPTIONS_H
#define TOOLS_RUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "trigger/triggers.h"

/* What can move a gate. */
enum source {
	SOURCE_CALLS,
	SOURCE_TRIGGERS,
	SOURCE_NAMES,
	SOURCE_COUNT,
};

enum backend_kind {
	BACKEND_AUTO,
	BACKEND_MODULE,
	BACKEND_USERSPACE,
};

struct gate_options {
	enum backend_kind backend;
	uint32_t start;
	uint32_t scope;
	bool start_given;
	bool scope_given;
	bool from_main;
	bool markers; /* the family "control" is chosen */
	bool markers_unlisted; /* --markers was given with no list */
	uint32_t families; /* a mask of all that are chosen */
	struct trigger_options triggers;
	struct words regions;
	uint32_t gate_by; /* a mask of sources; 0 if not given */
	uint32_t contexts; /* a mask; 0 for all */
	uint32_t sampling; /* the PERFGATE_SAMPLING_* flags that need helper events */
	bool timings;
	bool by_region;
	bool no_labels; /* by_region is not to be turned on unasked */
	bool no_perf_maps;
	bool per_call;
	bool durations;
	bool waits;
	uint64_t save_ns; /* --save-slower-than, or 0 */
	bool light_waits; /* that alone asks for waits, so they get only the stacks that cost little */
	unsigned int max_saves;
	bool descendants;
	bool any_process;
	bool require_region;
	bool quiet;
	const char *report_path;
};

/* Applies the gate options at the front of args, and returns the rest; NULL if that asks for help. */
char **options_parse(struct gate_options *options, char **args);

/* What the environment asks for. */
enum backend_kind options_usual_backend(void);

void options_free(struct gate_options *options);

/* How many words at the front of args make one gate option; 0 if they are none. */
int options_length(char **args);

/* The option that a word may be a misspelling of, or NULL. */
const char *options_closest(const char *word);

void options_help_for_record(void);
void options_help_for_stat(void);
void options_help_for_run(void);

bool options_shape_samples(const struct gate_options *options);

/* Whether there is a --function or a --usdt. */
bool options_have_probes(const struct gate_options *options);

/* The same, or an --open-on or a --close-on. */
bool options_have_kernel_triggers(const struct gate_options *options);

/* Whether they open the gate, or say that the program has regions. */
bool options_give_regions(const struct gate_options *options);

/* The PERFGATE_CONFIG_* flags that they ask for. */
uint32_t options_config_flags(const struct gate_options *options);

const char *backend_name(enum backend_kind backend);
const char *source_name(enum source source);
const char *context_name(uint32_t context);
const char *scope_name(uint32_t scope);
const char *start_name(uint32_t start);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_CALL_OUTPUT_H
#define TOOLS_REPORT_CALL_OUTPUT_H

#include "report/one_call.h"
#include "util/json.h"

/* Each prints to stdout. top is how many causes, and in text a third of how many steps. */
void print_text_of_call(const struct one_call *call, size_t top);
void print_json_of_call(const struct one_call *call, size_t top);
json_t *one_call_json(const struct one_call *call, size_t top);

/* For a line of the worst calls: its main cause and its note. The caller frees the text. JSON takes NULL. */
char *worst_call_text(const struct one_call *call);

/* A sentence, if its main cause is a recorded block whose stack --waits would have given; or NULL. */
const char *call_stack_advice(const struct one_call *call);
void worst_call_add_json(json_t *object, const struct one_call *call);

#endif

/* SPDX-License-Identifier: MIT */
/* The checks of perfgate doctor, by file: module.c, session.c, gate.c, hooks.c, backend.c and hardware.c. */
#ifndef TOOLS_DOCTOR_CHECKS_H
#define TOOLS_DOCTOR_CHECKS_H

#include "doctor/check.h"

enum verdict check_kernel(struct doctor *doctor);
enum verdict check_headers(struct doctor *doctor);
enum verdict check_built(struct doctor *doctor);
enum verdict check_secure_boot(struct doctor *doctor);
enum verdict check_lockdown(struct doctor *doctor);
enum verdict check_loaded(struct doctor *doctor);

enum verdict check_device(struct doctor *doctor);
enum verdict check_abi(struct doctor *doctor);
enum verdict check_perf(struct doctor *doctor);
enum verdict check_probes(struct doctor *doctor);

enum verdict check_paranoid(struct doctor *doctor);
enum verdict check_gate(struct doctor *doctor);

enum verdict check_call(struct doctor *doctor);
enum verdict check_adoption(struct doctor *doctor);
enum verdict check_exec(struct doctor *doctor);
enum verdict check_names(struct doctor *doctor);
enum verdict check_wish(struct doctor *doctor);
enum verdict check_veto(struct doctor *doctor);
enum verdict check_close(struct doctor *doctor);

enum verdict check_backend(struct doctor *doctor);

enum verdict check_hardware(struct doctor *doctor);

/* For any kernel. False in a container, whose files say nothing of its host. */
bool module_is_installed(const struct doctor *doctor);

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* A session's settings: what may be asked for, and when. Task context, under session->mutex. */
#include <linux/capability.h>

#include "gate/override.h"
#include "gate/scope.h"
#include "gate/scope_all.h"
#include "gate/watching.h"
#include "region/table.h"
#include "attach/settings.h"

#define CONFIG_FLAGS                                                     \
	(PERFGATE_CONFIG_ANY_PROCESS | PERFGATE_CONFIG_IGNORE_CALLS |    \
	 PERFGATE_CONFIG_IGNORE_TRIGGERS | PERFGATE_CONFIG_PROXY_CALLS | \
	 PERFGATE_CONFIG_IGNORE_NAMES | PERFGATE_CONFIG_STRICT_PATHS)
#define SAMPLING_FLAGS \
	(PERFGATE_SAMPLING_SPLIT | PERFGATE_SAMPLING_EXTRAPOLATE | PERFGATE_SAMPLING_LABEL)

static int check(const struct perfgate_config *config)
{
	if ((config->flags & ~CONFIG_FLAGS) || !pg_scope_exists(config->scope) ||
	    config->start > PERFGATE_START_CLOSED)
		return -EINVAL;
	if ((config->flags & PERFGATE_CONFIG_STRICT_PATHS) && config->scope != PERFGATE_SCOPE_TEAM)
		return -EINVAL;
	/* A proxy is a real call too, which moves the gate that every session sees. */
	if ((config->flags & PERFGATE_CONFIG_PROXY_CALLS) &&
	    (config->flags & PERFGATE_CONFIG_IGNORE_TRIGGERS))
		return -EINVAL;
	if (config->flags & PERFGATE_CONFIG_ANY_PROCESS) {
		if (!pg_scope_describe(config->scope).one_gate)
			return -EINVAL;
		if (!perfmon_capable())
			return -EPERM;
	}
	return 0;
}

static void apply(struct pg_session *session, const struct perfgate_config *config)
{
	struct pg_scope scope = pg_scope_describe(config->scope);
	struct pg_settings *settings = &session->settings;

	settings->scope = config->scope;
	settings->has_followers = scope.has_followers;
	settings->per_process = scope.per_process;
	settings->one_gate = scope.one_gate;
	settings->start_open = config->start == PERFGATE_START_OPEN;
	settings->any_process = config->flags & PERFGATE_CONFIG_ANY_PROCESS;
	settings->ignores_calls = config->flags & PERFGATE_CONFIG_IGNORE_CALLS;
	settings->ignores_triggers = config->flags & PERFGATE_CONFIG_IGNORE_TRIGGERS;
	settings->ignores_names = config->flags & PERFGATE_CONFIG_IGNORE_NAMES;
	settings->has_proxies = config->flags & PERFGATE_CONFIG_PROXY_CALLS;
	settings->is_strict = config->flags & PERFGATE_CONFIG_STRICT_PATHS;
	pg_override_allow(session, settings->has_proxies && settings->ignores_calls);
	pg_all_reset(session);
}

void pg_settings_reset(struct pg_session *session)
{
	static const struct perfgate_config defaults;

	apply(session, &defaults);
}

void pg_settings_freeze(struct pg_session *session)
{
	session->settings.frozen = true;
}

int pg_settings_configure(struct pg_session *session, const struct perfgate_config *config)
{
	int err = check(config);

	lockdep_assert_held(&session->mutex);
	if (err || session->settings.frozen)
		return err ?: -EBUSY;
	apply(session, config);
	if (session->settings.one_gate)
		err = pg_watch_broadly(session, session->settings.any_process);
	if (err) {
		pg_watch_undo(session);
		pg_settings_reset(session);
	}
	session->settings.frozen = !err;
	return err;
}

static void update_refines(struct pg_settings *settings)
{
	WRITE_ONCE(settings->refines,
		   settings->sampling || settings->contexts || settings->nr_selected);
}

int pg_settings_select(struct pg_session *session, const char *name)
{
	int err = session->settings.frozen ? -EBUSY : pg_table_add_selected(session, name);

	if (!err) {
		session->settings.nr_selected++;
		update_refines(&session->settings);
	}
	return err;
}

int pg_settings_set_sampling(struct pg_session *session, const struct perfgate_sampling *sampling)
{
	if ((sampling->flags & ~SAMPLING_FLAGS) ||
	    sampling->contexts >= BIT(PERFGATE_NR_CONTEXTS) || sampling->pad)
		return -EINVAL;
	if (session->nr_events)
		return -EBUSY;
	WRITE_ONCE(session->settings.sampling, sampling->flags);
	WRITE_ONCE(session->settings.contexts, sampling->contexts);
	update_refines(&session->settings);
	return 0;
}

void pg_settings_report(struct pg_session *session, struct perfgate_stats *out)
{
	out->config_flags =
		(session->settings.any_process ? PERFGATE_CONFIG_ANY_PROCESS : 0) |
		(session->settings.ignores_calls ? PERFGATE_CONFIG_IGNORE_CALLS : 0) |
		(session->settings.ignores_triggers ? PERFGATE_CONFIG_IGNORE_TRIGGERS : 0) |
		(session->settings.ignores_names ? PERFGATE_CONFIG_IGNORE_NAMES : 0) |
		(session->settings.is_strict ? PERFGATE_CONFIG_STRICT_PATHS : 0) |
		(session->settings.has_proxies ? PERFGATE_CONFIG_PROXY_CALLS : 0);
	out->sampling_flags = session->settings.sampling;
	out->sampling_contexts = session->settings.contexts;
	out->selected = session->settings.nr_selected;
	out->scope = session->settings.scope;
	out->start = session->settings.start_open ? PERFGATE_START_OPEN : PERFGATE_START_CLOSED;
}

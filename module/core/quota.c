// SPDX-License-Identifier: GPL-2.0-only
/* How many sessions and weak events, and how much memory for tallies, each user holds. Task context, under quotas_mutex. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "core/quota.h"

static unsigned int max_sessions = 4096;
module_param(max_sessions, uint, 0644);
MODULE_PARM_DESC(max_sessions, "Most sessions that one user may have open");

static unsigned int max_events = 1048576;
module_param(max_events, uint, 0644);
MODULE_PARM_DESC(max_events, "Most events in all the sessions of one user");

#define SHARE_OF_MEMORY 16

static unsigned long max_tally_bytes;
module_param(max_tally_bytes, ulong, 0644);
MODULE_PARM_DESC(max_tally_bytes, "Most memory in the tallies of one user (0: 1/16 of all)");

struct pg_quota {
	struct list_head in_quotas;
	kuid_t uid;
	unsigned int sessions;
	unsigned int events;
	atomic_long_t bytes;
};

static LIST_HEAD(quotas);
static DEFINE_MUTEX(quotas_mutex);

static struct pg_quota *add_session(kuid_t uid)
{
	unsigned int limit = READ_ONCE(max_sessions);
	struct pg_quota *quota;

	list_for_each_entry(quota, &quotas, in_quotas) {
		if (!uid_eq(quota->uid, uid))
			continue;
		if (quota->sessions >= limit)
			return ERR_PTR(-EDQUOT);
		quota->sessions++;
		return quota;
	}

	if (!limit)
		return ERR_PTR(-EDQUOT);
	quota = kzalloc(sizeof(*quota), GFP_KERNEL_ACCOUNT);
	if (!quota)
		return ERR_PTR(-ENOMEM);
	quota->uid = uid;
	quota->sessions = 1;
	list_add(&quota->in_quotas, &quotas);
	return quota;
}

struct pg_quota *pg_quota_add_session(void)
{
	struct pg_quota *quota;

	mutex_lock(&quotas_mutex);
	quota = add_session(current_uid());
	mutex_unlock(&quotas_mutex);
	return quota;
}

void pg_quota_remove_session(struct pg_quota *quota)
{
	mutex_lock(&quotas_mutex);
	if (!--quota->sessions) {
		list_del(&quota->in_quotas);
		kfree(quota);
	}
	mutex_unlock(&quotas_mutex);
}

int pg_quota_add_event(struct pg_quota *quota)
{
	int err = 0;

	mutex_lock(&quotas_mutex);
	if (quota->events < READ_ONCE(max_events))
		quota->events++;
	else
		err = -EDQUOT;
	mutex_unlock(&quotas_mutex);
	return err;
}

void pg_quota_remove_event(struct pg_quota *quota)
{
	mutex_lock(&quotas_mutex);
	quota->events--;
	mutex_unlock(&quotas_mutex);
}

bool pg_quota_add_bytes(struct pg_quota *quota, size_t bytes)
{
	unsigned long limit =
		READ_ONCE(max_tally_bytes) ?: totalram_pages() / SHARE_OF_MEMORY * PAGE_SIZE;

	if (atomic_long_add_return(bytes, &quota->bytes) <= limit)
		return true;
	pg_quota_remove_bytes(quota, bytes);
	return false;
}

void pg_quota_remove_bytes(struct pg_quota *quota, size_t bytes)
{
	atomic_long_sub(bytes, &quota->bytes);
}

void pg_quota_describe(struct perfgate_info *info)
{
	info->max_sessions = READ_ONCE(max_sessions);
	info->max_events = READ_ONCE(max_events);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events join and leave a session as whole groups, and each member's mode depends on the others.
 * Task context, under session->mutex.
 */
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/slab.h>

#include "core/review_queue.h"
#include "core/stamp.h"
#include "gate/trigger.h"
#include "gate/watching.h"
#include "switch/needed.h"
#include "switch/switch.h"
#include "core/running.h"
#include "sample/sink.h"
#include "attach/group.h"
#include "attach/mode.h"
#include "attach/settings.h"
#include "attach/totals.h"

static struct pg_event *next_member(struct pg_event *member)
{
	member = list_next_entry(member, in_group);
	return member == member->leader ? NULL : member;
}

#define for_each_in_group(member, first) \
	for (member = (first); member; member = next_member(member))

/* Once a group has needed a switch it keeps it. */
static bool needs_switch(struct pg_event *leader)
{
	struct pg_event *member;

	for_each_in_group(member, leader) {
		if (member->mode != PG_MODE_NONE && member->mode != PG_MODE_FILTER)
			return true;
		if (!pg_is_passive(member->root) && pg_needs_switch(member->root))
			return true;
	}
	return false;
}

static bool can_be_switched(struct pg_event *weak)
{
	return pg_is_task_bound(weak->root) || weak->session->settings.one_gate;
}

/* A dummy is left running, for its side-band records, unless a sibling cannot start without it. */
static bool dummy_must_switch(struct pg_event *dummy)
{
	struct pg_event *member;

	if (dummy != dummy->leader || !can_be_switched(dummy))
		return false;
	for_each_in_group(member, dummy) {
		if (pg_starts_only_with_leader(member->root, dummy->root))
			return true;
	}
	return false;
}

static enum pg_mode pick_mode(struct pg_event *weak, bool switched)
{
	struct pg_event *leader = weak->leader;
	struct perf_event *root = weak->root;

	if (weak->role != PERFGATE_ROLE_WEAK)
		return PG_MODE_TRIGGER;
	if (pg_is_passive(root))
		return switched && dummy_must_switch(weak) ? PG_MODE_SWITCH : PG_MODE_NONE;
	/* A program on a tracepoint runs whether or not its event is enabled. */
	if (weak->mode == PG_MODE_UNGATED_BPF || (pg_is_tracepoint(root) && pg_has_bpf(root)))
		return PG_MODE_UNGATED_BPF;
	if (!switched)
		return PG_MODE_FILTER;
	if (!can_be_switched(weak))
		return pg_has_bpf(root) ? PG_MODE_UNGATED_BPF : PG_MODE_UNGATED_CPU_WIDE;
	if (leader != weak && leader->mode == PG_MODE_SWITCH &&
	    !pg_is_removed_on_exec(leader->root))
		return PG_MODE_SIBLING;
	return PG_MODE_SWITCH;
}

static void set_modes(struct pg_event *leader)
{
	bool switched = needs_switch(leader);
	struct pg_event *member;

	for_each_in_group(member, leader)
		pg_mode_set(member, pick_mode(member, switched));
}

static bool can_be_gated(struct pg_event *leader)
{
	bool switched = needs_switch(leader);
	struct pg_event *member;

	for_each_in_group(member, leader) {
		if (pick_mode(member, switched) >= PG_MODE_UNGATED_CPU_WIDE)
			return false;
	}
	return true;
}

/* Makes it an ordinary event again. */
static void remove_member(struct pg_event *weak)
{
	pg_totals_keep(weak);
	pg_mode_set(weak, PG_MODE_NONE);
	pg_sink_unlink(weak);
	list_del(&weak->in_group);
	if (weak->role != PERFGATE_ROLE_WEAK)
		pg_trigger_count(-1);
	pg_event_destroy(weak);
}

static void destroy_group(struct pg_event *leader)
{
	while (!list_empty(&leader->in_group))
		remove_member(list_last_entry(&leader->in_group, struct pg_event, in_group));
	remove_member(leader);
}

static struct pg_event *add_member(struct pg_session *session, struct pg_event *leader,
				   struct file *file, u32 role, bool adopted)
{
	struct pg_event *weak = pg_event_create(session, file, role, adopted);

	if (IS_ERR(weak))
		return weak;
	if (role != PERFGATE_ROLE_WEAK)
		pg_trigger_count(1);
	if (leader) {
		weak->leader = leader;
		list_add_tail(&weak->in_group, &leader->in_group);
	}
	return weak;
}

static void set_copies_apart(struct perf_event *root)
{
	struct perf_event *copy;

	pg_lock_copies(root);
	rcu_read_lock();
	for_each_copy(copy, root)
		pg_ctx_set_apart(pg_ctx_of(copy), pg_stamp());
	rcu_read_unlock();
	pg_unlock_copies(root);
}

static int watch_carriers(struct pg_event *weak)
{
	if (weak->role == PERFGATE_ROLE_WEAK && !pg_is_passive(weak->root))
		return pg_watch_copies(weak->session, weak->root, weak->adopted);
	/* Triggers and helpers need no watch, but must stay with their tasks too. */
	if (pg_is_task_bound(weak->root))
		set_copies_apart(weak->root);
	return 0;
}

/* The files of a group's members, the leader's first. */
struct members {
	struct perf_event *leader;
	unsigned int size;
	unsigned int found;
	struct file *files[];
};

/* Returns 1 when the group is complete. */
static int collect(const void *data, struct file *file, unsigned int fd)
{
	struct members *members = (struct members *)data;
	struct perf_event *root = pg_file_event(file);
	unsigned int i;

	if (!root || pg_leader_of(root) != members->leader)
		return 0;
	for (i = 0; i < members->found; i++) {
		if (members->files[i] == file)
			return 0;
	}
	members->files[members->found++] = get_file(file);
	if (root == members->leader)
		swap(members->files[0], members->files[i]);
	return members->found == members->size;
}

static void put_members(struct members *members)
{
	while (members->found)
		fput(members->files[--members->found]);
	kfree(members);
}

/* Holding a member's file is what keeps it safe to touch, and only a descriptor leads to one. */
static struct members *get_members(struct file *file, int fd)
{
	struct perf_event *root = file->private_data;
	struct perf_event *leader;
	struct members *members;
	unsigned int size;

	rcu_read_lock();
	leader = pg_leader_of(root);
	size = pg_nr_siblings(leader) + 1;
	rcu_read_unlock();

	members = kzalloc(struct_size(members, files, size), GFP_KERNEL_ACCOUNT);
	if (!members)
		return ERR_PTR(-ENOMEM);
	members->leader = leader;
	members->size = size;
	if (!collect(members, file, fd) && !iterate_fd(current->files, fd, collect, members))
		iterate_fd(current->files, 0, collect, members);
	if (members->found == size && members->files[0]->private_data == leader)
		return members;
	put_members(members);
	return ERR_PTR(-ENXIO);
}

static int join_whole(struct pg_session *session, struct members *members, u32 role, bool adopted)
{
	struct pg_event *leader, *member;
	unsigned int i;
	int err = 0;

	leader = add_member(session, NULL, members->files[0], role, adopted);
	if (IS_ERR(leader))
		return PTR_ERR(leader);
	for (i = 1; i < members->size && !err; i++)
		err = PTR_ERR_OR_ZERO(
			add_member(session, leader, members->files[i], role, adopted));
	/* Pairs with get_leaders_session(): a new sibling finds its leader weak, or this finds it. */
	smp_mb();
	if (!err && pg_nr_siblings(leader->root) >= members->size)
		err = -ENXIO;
	if (!err && !adopted && !can_be_gated(leader))
		err = -EOPNOTSUPP;
	for_each_in_group(member, leader)
		err = err ?: watch_carriers(member);

	if (err) {
		destroy_group(leader);
		return err;
	}
	for_each_in_group(member, leader)
		pg_sink_link(member);
	set_modes(leader);
	return 0;
}

static int join_sibling(struct pg_event *leader, struct file *file, bool adopted)
{
	struct pg_event *weak;
	int err;

	if (leader->role != PERFGATE_ROLE_WEAK)
		return -EOPNOTSUPP;
	weak = add_member(leader->session, leader, file, PERFGATE_ROLE_WEAK, adopted);
	if (IS_ERR(weak))
		return PTR_ERR(weak);
	err = watch_carriers(weak);
	if (err) {
		remove_member(weak);
		return err;
	}
	pg_sink_link(weak);
	set_modes(leader);
	if (!is_software_event(weak->root)) {
		for_each_in_group(weak, leader)
			pg_switch_correct(weak);
	}
	return 0;
}

struct pg_event *pg_group_find_leader(struct pg_session *session, struct perf_event *root)
{
	u64 id;

	rcu_read_lock();
	id = pg_id_of(pg_leader_of(root));
	rcu_read_unlock();
	return pg_event_find_in(session, id);
}

/* An adopted event that cannot be gated joins all the same, to be reported if it is no trial. */
int pg_group_join(struct pg_session *session, struct file *file, int fd, u32 role, bool adopted)
{
	struct perf_event *root = file->private_data;
	struct pg_event *leader = pg_group_find_leader(session, root);
	struct members *members;
	int err;

	if (pg_event_find_in(session, pg_id_of(root)))
		return -EEXIST;
	if (pg_event_is_weak(root))
		return -EBUSY;
	if (role == PERFGATE_ROLE_WEAK && pg_watches_its_owner(root))
		return -ELOOP;
	if (role != PERFGATE_ROLE_WEAK && !pg_trigger_fits(root, role))
		return -EOPNOTSUPP;

	if (leader) {
		err = join_sibling(leader, file, adopted);
	} else {
		members = get_members(file, fd);
		if (IS_ERR(members))
			return PTR_ERR(members);
		err = join_whole(session, members, role, adopted);
		put_members(members);
	}
	if (!err)
		pg_settings_freeze(session);
	else if (!session->settings.frozen)
		pg_watch_undo(session);
	return err;
}

int pg_group_leave(struct pg_session *session, struct perf_event *root)
{
	struct pg_event *weak = pg_event_find_in(session, pg_id_of(root));

	if (!weak)
		return -ENOENT;
	destroy_group(weak->leader);
	return 0;
}

void pg_group_leave_all(struct pg_session *session)
{
	while (!list_empty(&session->events)) {
		destroy_group(
			list_first_entry(&session->events, struct pg_event, in_session)->leader);
		cond_resched();
	}
}

/* When a leader is closed, the kernel makes each of its siblings a group of one. */
static void disband(struct pg_event *leader)
{
	while (!list_empty(&leader->in_group)) {
		struct pg_event *sibling = list_next_entry(leader, in_group);

		list_del_init(&sibling->in_group);
		sibling->leader = sibling;
		if (READ_ONCE(leader->used))
			pg_event_mark_used(sibling);
		set_modes(sibling);
	}
}

static void review(struct pg_event *weak)
{
	pg_switch_follow_migration(weak);
	pg_switch_follow_modify(weak);
	if (pg_event_is_closed(weak)) {
		if (weak->leader == weak)
			disband(weak);
		remove_member(weak);
	} else if (pg_has_outgrown_mode(weak)) {
		set_modes(weak->leader);
	}
}

/* Backwards, so that closed siblings go before their leader would set them up on their own. */
void pg_group_review_all(struct pg_session *session)
{
	struct pg_event *weak, *previous;

	lockdep_assert_held(&session->mutex);
	list_for_each_entry_safe_reverse(weak, previous, &session->events, in_session) {
		review(weak);
		cond_resched();
	}
}

void pg_group_review_queued(struct pg_task *t)
{
	struct pg_event *weak;

	while ((weak = pg_review_queue_take(t))) {
		mutex_lock(&weak->session->mutex);
		if (weak->file)
			review(weak);
		mutex_unlock(&weak->session->mutex);
		pg_event_put(weak);
	}
}

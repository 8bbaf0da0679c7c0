// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events that join a session as they are opened: those of a process that asked, and new siblings.
 * A probe notices the system call and the task's work does the rest. Requests are under pg_tasks_lock.
 */
#include <linux/file.h>
#include <linux/sched/task_stack.h>
#include <linux/user_namespace.h>
#include <asm/syscall.h>

#include "core/work.h"
#include "gate/call.h"
#include "core/running.h"
#include "attach/adopt.h"
#include "attach/group.h"
#include "attach/settings.h"
#include "attach/sweep.h"

static void replace(struct pg_session **slot, struct pg_session *session)
{
	struct pg_session *old = *slot;

	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(*slot, pg_session_get(session));
	pg_session_put(old);
}

int pg_adopt_request(struct file *file, bool descendants)
{
	struct pg_session *session = file->private_data;
	struct file *old = NULL;
	struct pg_task *t;

	lockdep_assert_held(&session->mutex);
	rcu_read_lock();
	t = pg_task_find(current);
	if (t) {
		raw_spin_lock_irq(&pg_tasks_lock);
		old = t->process->request;
		WRITE_ONCE(t->process->request, get_file(file));
		replace(&t->process->adopter, session);
		if (descendants)
			replace(&t->process->child_adopter, session);
		raw_spin_unlock_irq(&pg_tasks_lock);
		pg_call_forget_history(t);
		pg_settings_freeze(session);
		session->adopting = true;
	}
	rcu_read_unlock();
	if (old)
		fput(old);
	return t ? 0 : -ENOMEM;
}

void pg_adopt_inherit(struct pg_process *process, struct pg_process *parent)
{
	if (parent->child_adopter) {
		replace(&process->adopter, parent->child_adopter);
		replace(&process->child_adopter, parent->child_adopter);
	}
}

/* Returns the file that the request held, for the caller to put outside the lock. */
struct file *pg_adopt_end(struct pg_process *process)
{
	struct file *request = process->request;

	WRITE_ONCE(process->request, NULL);
	replace(&process->adopter, NULL);
	replace(&process->child_adopter, NULL);
	return request;
}

/* The current process is ending. perf stat exits with 0 when a signal kills its program. Needs RCU. */
void pg_adopt_note_death(void)
{
	bool as_group = READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT;
	int code = as_group ? READ_ONCE(current->signal->group_exit_code) : current->exit_code;
	int signal = code & 0x7f;
	struct pg_task *parent;

	lockdep_assert_held(&pg_tasks_lock);
	if (!signal || signal == SIGINT || signal == SIGTERM)
		return;
	parent = pg_task_find(rcu_dereference(current->real_parent));
	if (parent && parent->process->request)
		WRITE_ONCE(parent->process->adopter->child_killed, true);
}

/* Any event could be a new sibling of one that becomes weak before the call returns. Needs RCU. */
void pg_adopt_opening(void)
{
	struct pg_task *t = pg_task_find(current);

	if (t)
		pg_work_defer(t, PG_TODO_ADOPT);
}

/* Stricter than the right to signal, which a setuid program leaves to the user who started it. */
static bool may_adopt_from_current(struct pg_session *session)
{
	const struct cred *creator = session->cred;
	const struct cred *cred = current_cred();

	if (uid_eq(cred->uid, creator->uid) && uid_eq(cred->euid, creator->euid))
		return true;
	return session->may_kill && current_in_userns(creator->user_ns);
}

static void adopt(struct pg_session *session, struct file *file, int fd, bool sibling)
{
	int err = -EPERM;

	if (session->ended)
		return;
	if (sibling || may_adopt_from_current(session))
		err = pg_group_join(session, file, fd, PERFGATE_ROLE_WEAK, true);
	if (!err)
		pg_sweep_start(session);
	if (!err || err == -EEXIST || pg_is_passive(file->private_data))
		return;
	if (err == -EPERM)
		pg_count(session, ungated_foreign);
	else if (err == -EDQUOT || err == -ENOMEM)
		pg_count(session, ungated_limit);
	else
		pg_count(session, ungated_group);
}

static struct pg_session *get_leaders_session(struct perf_event *root)
{
	struct pg_session *session;

	/* Pairs with join_whole(). */
	smp_mb();
	rcu_read_lock();
	session = pg_event_get_session(pg_leader_of(root));
	rcu_read_unlock();
	return session;
}

static struct pg_session *get_adopter(struct pg_process *process)
{
	struct pg_session *session;

	if (!READ_ONCE(process->adopter))
		return NULL;
	raw_spin_lock_irq(&pg_tasks_lock);
	session = pg_session_get(process->adopter);
	raw_spin_unlock_irq(&pg_tasks_lock);
	return session;
}

/* False if the leader is in no session. It can leave one until that is locked. */
static bool adopt_as_sibling(struct file *file, int fd)
{
	struct pg_session *session = get_leaders_session(file->private_data);
	bool found;

	if (!session)
		return false;
	mutex_lock(&session->mutex);
	found = pg_group_find_leader(session, file->private_data);
	if (found)
		adopt(session, file, fd, true);
	mutex_unlock(&session->mutex);
	pg_session_put(session);
	return found;
}

static void adopt_as_asked(struct pg_process *process, struct file *file, int fd)
{
	struct pg_session *session = get_adopter(process);

	if (!session)
		return;
	mutex_lock(&session->mutex);
	adopt(session, file, fd, false);
	mutex_unlock(&session->mutex);
	pg_session_put(session);
}

void pg_adopt_returned_event(struct pg_task *t)
{
	int fd = syscall_get_return_value(current, task_pt_regs(current));
	struct perf_event *root;
	struct file *file;

	/* A task that is killed on its way out runs its works after its files are gone. */
	file = fd >= 0 && current->files ? fget(fd) : NULL;
	if (!file)
		return;
	/* Another thread may have put something else under that number already. */
	root = pg_file_event(file);
	if (root && pg_owner_of(root) == current && !pg_watches_its_owner(root) &&
	    !adopt_as_sibling(file, fd))
		adopt_as_asked(t->process, file, fd);
	fput(file);
}

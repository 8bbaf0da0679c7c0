// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/perfgate: checks each ioctl's input and hands it on. Task context. User memory is never
 * touched under session->mutex, since a program's call can wait for that mutex.
 */
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/pmu.h"
#include "gate/moves.h"
#include "gate/trigger.h"
#include "region/table.h"
#include "tally/enrol.h"
#include "tally/open_calls.h"
#include "tally/rows.h"
#include "attach/adopt.h"
#include "attach/group.h"
#include "attach/lifetime.h"
#include "attach/settings.h"
#include "attach/sweep.h"
#include "device.h"
#include "report.h"

union argument {
	u32 size;
	struct perfgate_info info;
	struct perfgate_config config;
	struct perfgate_event event;
	struct perfgate_adopt adopt;
	struct perfgate_sampling sampling;
	struct perfgate_name name;
	struct perfgate_stats stats;
	struct perfgate_openers openers;
	struct perfgate_tallies tallies;
	struct perfgate_counter counter;
	struct perfgate_path path;
	struct perfgate_row row;
	struct perfgate_probe probe;
	struct perfgate_open_calls open_calls;
};

static int get_info(struct file *file, union argument *arg)
{
	arg->info = (struct perfgate_info){
		.abi_version = PERFGATE_ABI_VERSION,
		.features = PERFGATE_FEATURE_FILTER | PERFGATE_FEATURE_SWITCH |
			    PERFGATE_FEATURE_ADOPT | PERFGATE_FEATURE_TRIGGERS |
			    PERFGATE_FEATURE_SAMPLING | PERFGATE_FEATURE_SOURCES |
			    PERFGATE_FEATURE_NAMES | PERFGATE_FEATURE_TALLIES |
			    PERFGATE_FEATURE_PAIRS | PERFGATE_FEATURE_EXITS |
			    PERFGATE_FEATURE_SPANS | PERFGATE_FEATURE_WAKERS |
			    PERFGATE_FEATURE_OPEN_CALLS | PERFGATE_FEATURE_STRICT_PATHS |
			    (PG_CAN_PROBE_SPINLOCKS ? PERFGATE_FEATURE_LOCK_ACQUIRE : 0),
		.version = PERFGATE_VERSION,
		.tasks = pg_pool_in_use(&pg_task_pool),
		.task_bytes = pg_pools_bytes(),
	};
	pg_quota_describe(&arg->info);
	return 0;
}

static int configure(struct file *file, union argument *arg)
{
	return pg_settings_configure(file->private_data, &arg->config);
}

static int set_sampling(struct file *file, union argument *arg)
{
	return pg_settings_set_sampling(file->private_data, &arg->sampling);
}

static struct file *get_perf_file(int fd)
{
	struct file *file = fget(fd);

	if (!file)
		return ERR_PTR(-EBADF);
	if (pg_file_event(file))
		return file;
	fput(file);
	return ERR_PTR(-EBADFD);
}

/* @name is that of a trigger's function or pair, or NULL. */
static int join(struct pg_session *session, int fd, u32 role, const char *name, u32 note_offset)
{
	struct file *perf_file = get_perf_file(fd);
	int function, err;

	if (IS_ERR(perf_file))
		return PTR_ERR(perf_file);
	function = name ? pg_table_add_function(session, name) : 0;
	err = function < 0 ? function : pg_group_join(session, perf_file, fd, role, false);
	if (!err && function)
		pg_table_name_trigger(pg_event_find_in(session, pg_id_of(perf_file->private_data)),
				      function, note_offset);
	if (!err)
		pg_sweep_start(session);
	fput(perf_file);
	return err;
}

static int add_event(struct file *file, union argument *arg)
{
	if (arg->event.flags || arg->event.role > PERFGATE_ROLE_REENTER ||
	    pg_is_pair_role(arg->event.role))
		return -EINVAL;
	return join(file->private_data, arg->event.fd, arg->event.role, NULL, 0);
}

static bool is_terminated(const struct perfgate_name *name)
{
	return memchr(name->name, 0, sizeof(name->name));
}

static int add_function(struct file *file, union argument *arg)
{
	if (!is_terminated(&arg->name))
		return -EINVAL;
	return join(file->private_data, arg->name.fd, PERFGATE_ROLE_ENTER, arg->name.name, 0);
}

static int add_probe(struct file *file, union argument *arg)
{
	const struct perfgate_probe *probe = &arg->probe;

	if (probe->pad || !memchr(probe->name, 0, sizeof(probe->name)) ||
	    (!pg_is_pair_role(probe->role) && probe->role != PERFGATE_ROLE_REENTER) ||
	    (probe->note_offset && probe->role != PERFGATE_ROLE_BEGIN))
		return -EINVAL;
	return join(file->private_data, probe->fd, probe->role, probe->name, probe->note_offset);
}

static int select_region(struct file *file, union argument *arg)
{
	if (!is_terminated(&arg->name) || arg->name.fd)
		return -EINVAL;
	return pg_settings_select(file->private_data, arg->name.name);
}

static int remove_event(struct file *file, union argument *arg)
{
	struct file *perf_file;
	int err;

	if (arg->event.flags || arg->event.role)
		return -EINVAL;
	perf_file = get_perf_file(arg->event.fd);
	if (IS_ERR(perf_file))
		return PTR_ERR(perf_file);
	err = pg_group_leave(file->private_data, perf_file->private_data);
	fput(perf_file);
	return err;
}

static int adopt(struct file *file, union argument *arg)
{
	if (arg->adopt.flags & ~PERFGATE_ADOPT_DESCENDANTS)
		return -EINVAL;
	return pg_adopt_request(file, arg->adopt.flags & PERFGATE_ADOPT_DESCENDANTS);
}

static int get_stats(struct file *file, union argument *arg)
{
	struct pg_session *session = file->private_data;

	pg_sweep_now(session);
	memset(&arg->stats, 0, sizeof(arg->stats));
	pg_report_stats(session, &arg->stats);
	return 0;
}

static int describe_other(struct pg_session *session, struct perfgate_stats *stats)
{
	int err = -ENOENT;

	if (!uid_eq(session->cred->uid, current_uid()) &&
	    !ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		return -ENOENT;
	if (mutex_lock_killable(&session->mutex))
		return -EINTR;
	if (session->settings.frozen && !session->ended) {
		pg_report_stats(session, stats);
		err = 0;
	}
	mutex_unlock(&session->mutex);
	return err;
}

static int next_session(struct file *file, union argument *arg)
{
	struct pg_session *session;
	u64 id = arg->stats.id;
	int err = -ENOENT;

	memset(&arg->stats, 0, sizeof(arg->stats));
	while (err == -ENOENT && (session = pg_session_next(id))) {
		id = session->id;
		if (session != file->private_data)
			err = describe_other(session, &arg->stats);
		pg_session_put(session);
		cond_resched();
	}
	return err;
}

static int get_openers(struct file *file, union argument *arg)
{
	arg->openers.pad = 0;
	pg_moves_report_openers(file->private_data, &arg->openers);
	return 0;
}

static int set_tallies(struct file *file, union argument *arg)
{
	return pg_enrol_begin(file->private_data, &arg->tallies);
}

static int get_counter(struct file *file, union argument *arg)
{
	return pg_rows_get_counter(file->private_data, &arg->counter);
}

static int get_path(struct file *file, union argument *arg)
{
	return pg_rows_get_path(file->private_data, &arg->path);
}

static int next_row(struct file *file, union argument *arg)
{
	return pg_rows_next(file->private_data, &arg->row);
}

static int next_open_calls(struct file *file, union argument *arg)
{
	return pg_open_calls_next(file->private_data, &arg->open_calls);
}

#define LOCKED BIT(0) /* runs under the session's mutex */
#define FILLS BIT(1)

struct command {
	int (*run)(struct file *file, union argument *arg);
	u32 size;
	u32 first_size; /* of the struct as it was first released */
	unsigned int flags;
};

#define COMMAND(name, function, type, last, how)                                     \
	[_IOC_NR(PERFGATE_IOC_##name)] = { function, sizeof(struct perfgate_##type), \
					   offsetofend(struct perfgate_##type, last), how }

static const struct command commands[] = {
	COMMAND(GET_INFO, get_info, info, task_bytes, FILLS),
	COMMAND(CONFIGURE, configure, config, start, LOCKED),
	COMMAND(ADD_EVENT, add_event, event, role, LOCKED),
	COMMAND(REMOVE_EVENT, remove_event, event, role, LOCKED),
	COMMAND(ADOPT, adopt, adopt, flags, LOCKED),
	COMMAND(GET_STATS, get_stats, stats, lost_regions, LOCKED | FILLS),
	COMMAND(NEXT_SESSION, next_session, stats, lost_regions, FILLS),
	COMMAND(GET_OPENERS, get_openers, openers, opener, FILLS),
	COMMAND(SET_SAMPLING, set_sampling, sampling, pad, LOCKED),
	COMMAND(SELECT_REGION, select_region, name, name, LOCKED),
	COMMAND(ADD_FUNCTION, add_function, name, name, LOCKED),
	COMMAND(SET_TALLIES, set_tallies, tallies, pad, LOCKED),
	COMMAND(GET_COUNTER, get_counter, counter, pad, LOCKED | FILLS),
	COMMAND(GET_PATH, get_path, path, name, FILLS),
	COMMAND(NEXT_ROW, next_row, row, counters, FILLS),
	COMMAND(ADD_PROBE, add_probe, probe, name, LOCKED),
	COMMAND(NEXT_OPEN_CALLS, next_open_calls, open_calls, call, FILLS),
};

static int run_locked(const struct command *command, struct file *file, union argument *arg)
{
	struct pg_session *session = file->private_data;
	int err;

	if (mutex_lock_killable(&session->mutex))
		return -EINTR;
	err = command->run(file, arg);
	mutex_unlock(&session->mutex);
	return err;
}

static int run(const struct command *command, struct file *file, union argument *arg,
	       void __user *user, u32 size)
{
	u32 known = min(size, command->size);
	int err;

	/* What lies beyond the known part of an output is not a request, so it need not be zero. */
	err = copy_struct_from_user(arg, command->size, user,
				    command->flags & FILLS ? known : size);
	if (!err)
		err = command->flags & LOCKED ? run_locked(command, file, arg) :
						command->run(file, arg);
	if (err || !(command->flags & FILLS))
		return err;
	arg->size = known;
	return copy_to_user(user, arg, known) || clear_user(user + known, size - known) ? -EFAULT :
											  0;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long address)
{
	unsigned int number = cmd - PERFGATE_IOC_GET_INFO;
	void __user *user = (void __user *)address;
	const struct command *command;
	union argument *arg;
	u32 size;
	int err;

	if (number >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(number, ARRAY_SIZE(commands))];
	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < command->first_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;

	arg = kmalloc(sizeof(*arg), GFP_KERNEL_ACCOUNT);
	if (!arg)
		return -ENOMEM;
	err = run(command, file, arg, user, size);
	kfree(arg);
	return err;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct pg_session *session = pg_lifetime_begin();

	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	pg_lifetime_end(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Open to all: authority comes from holding a perf descriptor. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "perfgate",
	.fops = &operations,
	.mode = 0666,
};

int __init pg_device_register(void)
{
	return misc_register(&device);
}

void pg_device_unregister(void)
{
	misc_deregister(&device);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * For tests only. Writing "FORM TIMES FD" to the parameter take takes a spinlock that many times,
 * and sets the parameter rise to how much the caller's perf event FD rose meanwhile.
 */
#include <linux/file.h>
#include <linux/module.h>
#include <linux/perf_event.h>

static DEFINE_RAW_SPINLOCK(lock);

static long rise;
module_param(rise, long, 0444);

static noinline int take_once(const char *form)
{
	unsigned long flags;

	if (!strcmp(form, "plain")) {
		raw_spin_lock(&lock);
		raw_spin_unlock(&lock);
	} else if (!strcmp(form, "irq")) {
		raw_spin_lock_irq(&lock);
		raw_spin_unlock_irq(&lock);
	} else if (!strcmp(form, "irqsave")) {
		raw_spin_lock_irqsave(&lock, flags);
		raw_spin_unlock_irqrestore(&lock, flags);
	} else if (!strcmp(form, "bh")) {
		raw_spin_lock_bh(&lock);
		raw_spin_unlock_bh(&lock);
	} else if (!strcmp(form, "trylock")) {
		if (raw_spin_trylock(&lock))
			raw_spin_unlock(&lock);
	} else if (!strcmp(form, "trylock_bh")) {
		if (raw_spin_trylock_bh(&lock))
			raw_spin_unlock_bh(&lock);
	} else if (!strcmp(form, "failed_trylock")) {
		raw_spin_lock(&lock);
		WARN_ON(raw_spin_trylock(&lock));
		raw_spin_unlock(&lock);
	} else {
		return -EINVAL;
	}
	return 0;
}

static s64 count_of(struct file *file)
{
	return file ? local64_read(&((struct perf_event *)file->private_data)->count) : 0;
}

static int take(const char *text, const struct kernel_param *param)
{
	struct file *file;
	int times, fd, err = 0;
	char form[16];
	s64 before;

	if (sscanf(text, "%15s %d %d", form, &times, &fd) != 3)
		return -EINVAL;
	file = fget(fd);
	preempt_disable();
	before = count_of(file);
	while (times-- && !err)
		err = take_once(form);
	rise = count_of(file) - before;
	preempt_enable();
	if (file)
		fput(file);
	return err;
}

module_param_call(take, take, NULL, NULL, 0200);

MODULE_DESCRIPTION("Takes a spinlock a known number of times");
MODULE_LICENSE("GPL");

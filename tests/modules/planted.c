// SPDX-License-Identifier: MIT
/* Commits the bug that its parameter names, to show that the kernel's checkers catch it. */
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

static char *bug = "";
module_param(bug, charp, 0);

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);
static DEFINE_SPINLOCK(spinlock);
static DEFINE_RAW_SPINLOCK(raw_spinlock);
static int __rcu *published;
static unsigned long unguarded;

/* The compiler must not see what is done with these. */
static char *volatile memory;
static volatile int sink = 40;

/* Many, since a stale copy of one pointer on some stack would hide its object. */
static void plant_leak(void)
{
	int i;

	for (i = 0; i < 16; i++)
		memory = kzalloc(100, GFP_KERNEL);
	memory = NULL;
}

static void plant_use_after_free(void)
{
	memory = kzalloc(100, GFP_KERNEL);
	kfree(memory);
	sink = memory[0];
}

static void plant_shift(void)
{
	sink = 1 << sink;
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void plant_lock_order(void)
{
	lock_both(&first, &second);
	lock_both(&second, &first);
}

static void plant_raw_nesting(void)
{
	raw_spin_lock(&raw_spinlock);
	spin_lock(&spinlock);
	spin_unlock(&spinlock);
	raw_spin_unlock(&raw_spinlock);
}

static void plant_rcu(void)
{
	sink = !rcu_dereference(published);
}

static void plant_sleep(void)
{
	spin_lock(&spinlock);
	might_sleep();
	spin_unlock(&spinlock);
}

static void plant_list(void)
{
	static LIST_HEAD(list);
	static struct list_head entry;

	list_add(&entry, &list);
	list_add(&entry, &list);
}

static void add_unguarded(struct work_struct *work)
{
	unsigned long end = jiffies + 3 * HZ;

	while (time_before(jiffies, end)) {
		unguarded++;
		cond_resched();
	}
}

static void plant_race(void)
{
	static DECLARE_WORK(one, add_unguarded);
	static DECLARE_WORK(other, add_unguarded);

	schedule_work_on(0, &one);
	schedule_work_on(1, &other);
	flush_work(&one);
	flush_work(&other);
	sink = unguarded;
}

static const struct {
	const char *name;
	void (*plant)(void);
} bugs[] = {
	{ "leak", plant_leak },
	{ "use_after_free", plant_use_after_free },
	{ "shift", plant_shift },
	{ "lock_order", plant_lock_order },
	{ "raw_nesting", plant_raw_nesting },
	{ "rcu", plant_rcu },
	{ "sleep", plant_sleep },
	{ "list", plant_list },
	{ "race", plant_race },
};

static int __init planted_init(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (!strcmp(bug, bugs[i].name)) {
			bugs[i].plant();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(planted_init);

MODULE_DESCRIPTION("Deliberate bugs, for perfgate's test harness");
MODULE_LICENSE("Dual MIT/GPL");

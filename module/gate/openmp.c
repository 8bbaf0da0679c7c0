// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recognises the workers of an OpenMP team by their start routine. glibc keeps that in a thread's descriptor,
 * a little after its id; just where depends on the version. Runs in the task's own work.
 */
#include <linux/module.h>

#include "compat/memory.h"
#include "gate/openmp.h"

#define WINDOW_OFFSET 0x340
#define WINDOW_WORDS 10

static bool is_runtime(struct file *file)
{
	static const char *const stems[] = { "libgomp", "libomp", "libiomp5" };
	char name[16];
	size_t i, length;

	scnprintf(name, sizeof(name), "%pD", file);
	for (i = 0; i < ARRAY_SIZE(stems); i++) {
		length = str_has_prefix(name, stems[i]);
		if (length && (name[length] == '.' || name[length] == '-'))
			return true;
	}
	return false;
}

/* The routine is the first address of code. Its argument follows, and may be one too. */
static bool starts_in_runtime(const u64 *words)
{
	int i;

	for (i = 0; i < WINDOW_WORDS; i++) {
		struct vm_area_struct *vma = find_vma(current->mm, words[i]);

		if (vma && vma->vm_start <= words[i] && (vma->vm_flags & VM_EXEC) && vma->vm_file)
			return is_runtime(vma->vm_file);
	}
	return false;
}

/* A wait for the lock on the program's memory can last for ever: rmmod is to fail then, and not to wait. */
bool pg_openmp_is_current_worker(void)
{
	const char __user *id = (const char __user *)current->clear_child_tid;
	u64 words[WINDOW_WORDS];
	bool is_worker = false;

	if (!id || !current->mm || (current->flags & PF_EXITING) || !try_module_get(THIS_MODULE))
		return false;
	if (pg_peek_user(words, id + WINDOW_OFFSET, sizeof(words)) &&
	    !mmap_read_lock_killable(current->mm)) {
		is_worker = starts_in_runtime(words);
		mmap_read_unlock(current->mm);
	}
	module_put(THIS_MODULE);
	return is_worker;
}

// SPDX-License-Identifier: MIT
/*
 * The ways: t and d are tasks in two domains, whose handles are asked for each time; u has lasting ones;
 * f is named by a function; o is overlapped; p resumes and pauses.
 */
#include <ittnotify.h>

#include "driver.h"

static void *usual_domain, *usual_name;

static __itt_domain *domain_of(char way)
{
	return __itt_domain_create(way == 'd' ? "library" : "program");
}

static void begin(char way, const char *name)
{
	__itt_domain *domain = way == 'u' ? usual_domain : domain_of(way);

	if (way == 'u')
		__itt_task_begin(domain, __itt_null, __itt_null, usual_name);
	else if (way == 'p')
		__itt_resume();
	else if (way == 'f')
		__itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)qsort);
	else if (way == 'o')
		__itt_task_begin_overlapped(domain, __itt_id_make(domain, 1), __itt_null,
					    __itt_string_handle_create(name));
	else
		__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void end(char way, const char *name)
{
	__itt_domain *domain = way == 'u' ? usual_domain : domain_of(way);

	(void)name;
	if (way == 'p')
		__itt_pause();
	else if (way == 'o')
		__itt_task_end_overlapped(domain, __itt_id_make(domain, 1));
	else
		__itt_task_end(domain);
}

int main(int argc, char **argv)
{
	(void)argc;
	usual_domain = __itt_domain_create("usual");
	usual_name = __itt_string_handle_create("usual");
	return take_steps(argv + 1);
}

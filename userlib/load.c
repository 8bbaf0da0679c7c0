// SPDX-License-Identifier: MIT
/*
 * Loads the module through libkmod. That library brings in OpenSSL and the decompressors, and is
 * needed once a boot at most, so it is opened here and not linked: every other start is faster.
 */
#include <dlfcn.h>
#include <errno.h>
#include <libkmod.h>
#include <stddef.h>
#include <sys/utsname.h>
#include <syslog.h>

#include "internal.h"

#define MODULE_NAME "perfgate"
#define LIBKMOD "libkmod.so.2"
#define FIX_MODPROBE "Load it: sudo modprobe " MODULE_NAME

struct libkmod {
	typeof(kmod_new) *kmod_new;
	typeof(kmod_unref) *kmod_unref;
	typeof(kmod_set_log_priority) *kmod_set_log_priority;
	typeof(kmod_module_new_from_name) *kmod_module_new_from_name;
	typeof(kmod_module_unref) *kmod_module_unref;
	typeof(kmod_module_get_path) *kmod_module_get_path;
	typeof(kmod_module_probe_insert_module) *kmod_module_probe_insert_module;
};

#define FIND(lib, handle, name) ((lib)->name = dlsym(handle, #name))

static int find_functions(struct libkmod *lib, void *handle)
{
	return FIND(lib, handle, kmod_new) && FIND(lib, handle, kmod_unref) &&
	       FIND(lib, handle, kmod_set_log_priority) &&
	       FIND(lib, handle, kmod_module_new_from_name) &&
	       FIND(lib, handle, kmod_module_unref) && FIND(lib, handle, kmod_module_get_path) &&
	       FIND(lib, handle, kmod_module_probe_insert_module);
}

/* Like its callers, returns a negative errno: the clean-up may overwrite errno itself. */
static int refuse(int error)
{
	static const struct perfgate__cause causes[] = {
		{ EPERM, "that needs root, and a kernel that is not locked down. " FIX_MODPROBE },
		{ ECANCELED, "modprobe's settings blacklist it. " FIX_MODPROBE },
		{ EKEYREJECTED,
		  "the kernel rejected its signature. Under Secure Boot, enrol the DKMS key: sudo mokutil --import /var/lib/dkms/mok.pub" },
		{ ENOEXEC, "it was built for another kernel. Rebuild it: sudo dkms autoinstall" },
		{ ENOENT, "its file, or a symbol that it needs, is missing. See: sudo dmesg" },
		{ 0 },
	};

	perfgate__explain(error, "load the module", causes);
	return -error;
}

static int insert(const struct libkmod *lib, struct kmod_module *module)
{
	struct utsname system;
	int ret;

	if (!lib->kmod_module_get_path(module)) {
		uname(&system);
		perfgate__fail(
			ENOENT,
			"cannot load the module: it is not installed for Linux %s. Install it, or load a build of it: sudo insmod perfgate.ko",
			system.release);
		return -ENOENT;
	}
	ret = lib->kmod_module_probe_insert_module(module, KMOD_PROBE_APPLY_BLACKLIST, NULL, NULL,
						   NULL, NULL);
	if (ret)
		return refuse(ret > 0 ? ECANCELED : -ret);
	return 0;
}

static int load_with(const struct libkmod *lib)
{
	struct kmod_ctx *context = lib->kmod_new(NULL, NULL);
	struct kmod_module *module;
	int ret;

	if (!context)
		return refuse(ENOMEM);
	/* The caller's stderr is not ours to write to. */
	lib->kmod_set_log_priority(context, LOG_EMERG);
	ret = lib->kmod_module_new_from_name(context, MODULE_NAME, &module);
	if (ret) {
		ret = refuse(-ret);
	} else {
		ret = insert(lib, module);
		lib->kmod_module_unref(module);
	}
	lib->kmod_unref(context);
	return ret;
}

int perfgate__load_module(void)
{
	void *handle = dlopen(LIBKMOD, RTLD_NOW | RTLD_LOCAL);
	struct libkmod lib;
	int error = ELIBACC;

	if (handle && find_functions(&lib, handle))
		error = -load_with(&lib);
	else
		perfgate__fail(error, "cannot load the module: %s. " FIX_MODPROBE, dlerror());
	if (handle)
		dlclose(handle);
	errno = error;
	return error ? -1 : 0;
}

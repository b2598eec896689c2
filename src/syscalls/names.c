#include "syscalls/names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* The C library does not know these: the kernel means to keep them to itself. */
static const struct {
	int number;
	const char *name;
	const char *meaning;
} kernel_errors[] = {
	{ ERESTARTSYS, "ERESTARTSYS", "Interrupted; restarts unless a handler lacks SA_RESTART" },
	{ ERESTARTNOINTR, "ERESTARTNOINTR", "Interrupted; restarts" },
	{ ERESTARTNOHAND, "ERESTARTNOHAND", "Interrupted; restarts unless a handler runs" },
	{ 515, "ENOIOCTLCMD", "No such ioctl command" },
	{ ERESTART_RESTARTBLOCK, "ERESTART_RESTARTBLOCK",
	  "Interrupted; resumes unless a handler runs" },
	{ 524, "ENOTSUPP", "Operation not supported" },
};

struct label syscall_name(enum syscall_abi abi, int32_t number, struct name_space *space)
{
	const struct syscall *call = syscall_find(abi, number);

	if (call)
		return call->name;
	int length = snprintf(space->text, sizeof space->text, "syscall_%u", (unsigned)number);
	return (struct label){ space->text, length };
}

const struct syscall *syscall_named(const struct syscall_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->calls[i].name.length && !strcmp(table->calls[i].name.text, name))
			return &table->calls[i];
	return NULL;
}

const struct syscall_table *syscall_table_for(const char *arch)
{
	static const char *const globs[] = {
		[ABI_X86_64] = "x86_64", [ABI_I386] = "i[3-6]86", [ABI_ARM64] = "@(aarch64|arm64)"
	};

	for (size_t i = 0; arch && i < COUNT_OF(globs); i++)
		if (!fnmatch(globs[i], arch, FNM_EXTMATCH))
			return &syscall_tables[i];
	return NULL;
}

const char *errno_name(int error, struct name_space *space)
{
	const char *name = strerrorname_np(error);

	if (name)
		return name;
	for (size_t i = 0; i < COUNT_OF(kernel_errors); i++)
		if (kernel_errors[i].number == error)
			return kernel_errors[i].name;
	snprintf(space->text, sizeof space->text, "E%d", error);
	return space->text;
}

const char *errno_meaning(int error)
{
	for (size_t i = 0; i < COUNT_OF(kernel_errors); i++)
		if (kernel_errors[i].number == error)
			return kernel_errors[i].meaning;
	return strerrordesc_np(error) ?: "Unknown error";
}

const char *signal_name(enum syscall_abi abi, int signal, struct name_space *space)
{
	const struct type *type = syscall_tables[abi].signal;
	const struct constant *constant = type ? constant_find(type, signal) : NULL;

	if (constant)
		snprintf(space->text, sizeof space->text, "SIG%s", constant->name.text);
	else
		snprintf(space->text, sizeof space->text, "SIG%d", signal);
	return space->text;
}

const struct constant *constant_find(const struct type *type, uint64_t number)
{
	for (size_t i = 0; i < type->count; i++)
		if ((number & type->constants[i].mask) == type->constants[i].value)
			return &type->constants[i];
	return NULL;
}

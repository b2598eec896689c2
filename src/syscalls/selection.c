#include "syscalls/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "base/parse.h"
#include "base/suggest.h"

static const struct {
	const char *name;
	enum syscall_class class;
} classes[] = {
	{ "%file", CLASS_FILE },       { "%desc", CLASS_DESC },	    { "%net", CLASS_NET },
	{ "%network", CLASS_NET },     { "%memory", CLASS_MEMORY }, { "%signal", CLASS_SIGNAL },
	{ "%process", CLASS_PROCESS },
};

static unsigned class_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (!strcmp(name, classes[i].name))
			return classes[i].class;
	return 0;
}

static struct error *unknown_item(const char *item)
{
	if (strpbrk(item, "*?["))
		return error_new("no syscall matches '%s'", item);

	struct suggestion suggestion = { .typed = item };
	for (size_t i = 0; i < COUNT_OF(classes); i++)
		suggestion_consider(&suggestion, classes[i].name);
	for (int abi = 0; abi < ABI_COUNT && *item != '%'; abi++)
		for (int number = 0; number < PLAN_CALLS; number++)
			if (syscall_find(abi, number))
				suggestion_consider(&suggestion,
						    syscall_find(abi, number)->name.text);

	struct error *error =
		error_new("there is no %s '%s'", *item == '%' ? "class" : "syscall", item);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error,
			  "give names, globs such as 'open*', or the classes %%file, %%desc, "
			  "%%net, %%process, %%memory and %%signal");
}

static struct error *item_apply(struct selection *selection, const char *item, bool leave_out)
{
	unsigned class = class_find(item);
	bool matched = false;

	if (!strcmp(item, "*")) { /* calls without a name too */
		memset(selection->left_out, leave_out, sizeof selection->left_out);
		return NULL;
	}
	for (int abi = 0; abi < ABI_COUNT; abi++) {
		for (int number = 0; number < PLAN_CALLS; number++) {
			const struct syscall *call = syscall_find(abi, number);
			if (call && (call->classes & class || !fnmatch(item, call->name.text, 0))) {
				selection->left_out[abi][number] = leave_out;
				matched = true;
			}
		}
	}
	return matched ? NULL : unknown_item(item);
}

struct error *selection_parse(struct selection *selection, const char *text)
{
	static const char strace_prefix[] = "trace=";
	bool has_prefix = !strncmp(text, strace_prefix, strlen(strace_prefix));
	AUTO_FREE char *copy =
		string_format("%s", has_prefix ? text + strlen(strace_prefix) : text);
	bool leave_out = false, any = false;
	char *rest;

	for (char *item = strtok_r(copy, LIST_SEPARATORS, &rest); item;
	     item = strtok_r(NULL, LIST_SEPARATORS, &rest)) {
		/* In double quotes, bash keeps the backslash that protects a ! from history. */
		item += !strncmp(item, "\\!", 2);
		if (*item == '!') {
			leave_out = true;
			if (!*++item)
				continue;
		}
		if (!selection->narrowed)
			memset(selection->left_out, !leave_out, sizeof selection->left_out);
		selection->narrowed = any = true;
		TRY(item_apply(selection, item, leave_out));
	}
	return any ? NULL : error_new("the list names no syscall");
}

bool selection_is_empty(const struct selection *selection, enum syscall_abi abi)
{
	return !memchr(selection->left_out[abi], false, sizeof selection->left_out[abi]);
}

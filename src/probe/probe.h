/*
 * From the text of a probe, in perf's syntax, to the places where the kernel must put it and what
 * it must fetch there. Nothing here changes the kernel: probe/tracefs.h does.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum probe_style {
	PROBE_UNSIGNED,
	PROBE_SIGNED,
	PROBE_HEX,
	PROBE_POINTER,
	PROBE_STRING,
	PROBE_BOOLEAN,
	PROBE_ENUM, /* signed; see `constants` */
};

struct probe_constant {
	int64_t value;
	char *name;
};

struct probe_argument {
	char *text;	     /* as the source has it: "r->id" */
	char *field;	     /* of the event: "id" */
	char *fetch;	     /* as tracefs takes it: "+0(%di):s32"; NULL if it is left out */
	struct error *fault; /* why it is left out, or NULL */
	enum probe_style style;
	VECTOR(struct probe_constant) constants;
};

/* One instruction. A function has a site for each of its clones, overloads and inlined copies. */
struct probe_site {
	char *group, *name; /* of its event: the user's, or as perf would choose them */
	char *function;	    /* as it is shown: "app::twice" */
	char *path;	    /* absolute; NULL in the kernel */
	char *symbol;	    /* in the kernel: "[MODULE:]SYMBOL", which `offset` is from */
	uint64_t offset;    /* otherwise, in the file */
	uint64_t semaphore; /* of an SDT marker: its offset in the file, or 0 */
	bool is_return;
	bool is_entry; /* a function's first instruction, so a return probe may pair with it */
	VECTOR(struct probe_argument) arguments;
	/* With `wants_calls`, at an entry: $retval. All NULL for void. */
	struct probe_argument result;
	struct error *no_return; /* why a return probe would break the program here, or NULL */
	struct error *note;	 /* what the user should be told about the site, or NULL */
};

typedef VECTOR(struct probe_site) probe_sites;

struct probe_search {
	const char *binary;  /* -x: a path, or the name of a program or a library; or NULL */
	const char *module;  /* -m, or NULL */
	const char *vmlinux; /* -k, or NULL */
	/* Entries get a `result`, strings are text, and no arguments means every parameter. */
	bool wants_calls;
};

/* Adds at least one site, or fails with the reason and the nearest thing that can be probed. */
struct error *probe_resolve(const char *text, const struct probe_search *search,
			    probe_sites *sites) MUST_CHECK;
/* For --probe: "BINARY:PROBE" or a kernel's function, as a call. */
struct error *probe_resolve_call(const char *text, probe_sites *sites) MUST_CHECK;
/* What follows "BINARY:" in such a text, or NULL if it names no binary. */
const char *probe_after_binary(const char *text);
void probe_sites_cleanup(probe_sites *sites);

/* The line for uprobe_events or kprobe_events, without its newline. The caller frees it. */
char *probe_definition(const struct probe_site *site, const char *group, const char *name);
/* The same for the return probe that pairs with an entry, and fetches its `result`. */
char *probe_return_definition(const struct probe_site *site, const char *group, const char *name);

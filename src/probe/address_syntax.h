/*
 * The text of address filters, taken apart. It reads no file.
 *
 *     filter|start|stop|tracestop START [/ SIZE] [@FILE]
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Which of the symbols of one name. From 1 up, it is a place in the order of their addresses. */
enum {
	PICK_ONLY = -1,
	PICK_GLOBAL = 0,
};

struct address_term {
	enum {
		TERM_ABSENT,
		TERM_NUMBER,
		TERM_SYMBOL,
		TERM_EVERYTHING, /* "*" */
	} kind;
	uint64_t number;
	char *name;
	int pick;
};

struct address_filter {
	const char *action; /* the kernel's word for it */
	bool is_region;	    /* otherwise it is one address */
	struct address_term start, size;
	char *file; /* NULL for the kernel */
};

typedef VECTOR(struct address_filter) address_filters;

/* Adds at least one. On failure the list may hold some, and a part of the last. */
struct error *address_filters_parse(const char *text, address_filters *filters) MUST_CHECK;
void address_filters_cleanup(address_filters *filters);

/* What helpers.bpf.c keeps. */
#pragma once

#include <linux/types.h>

#define TALLIES 32

struct call {
	__u64 start, duration, number, result, arguments[6], byte;
};

struct thread {
	__u64 sends, sent;
	struct call call;
	struct {
		__u64 count, total;
	} tallies[TALLIES];
};

/*
 * The one error convention: a function that can fail returns an error, or NULL for success.
 *
 * The caller owns the error. Its message says what failed and why; its hint says what to do.
 * Either may quote untrusted text, so whoever prints them escapes them.
 */
#pragma once

#include "base/common.h"

enum {
	STATUS_FAILURE = 1,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALED = 128, /* plus the signal */
	STATUS_USAGE = 129,
};

struct error {
	char *message;
	char *hint; /* or NULL */
	int cause;  /* an errno, or 0 */
	int status; /* what sonde exits with if nobody recovers */
};

#define MUST_CHECK __attribute__((warn_unused_result))
#define MAKES_ERROR __attribute__((returns_nonnull, warn_unused_result))

struct error *error_new(const char *format, ...) PRINTF_LIKE(1) MAKES_ERROR;
/* Appends the meaning of errno to the message. */
struct error *error_errno(const char *format, ...) PRINTF_LIKE(1) MAKES_ERROR;
struct error *error_copy(const struct error *error) MAKES_ERROR;

/* These three change an error and return it. */
struct error *error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2) MAKES_ERROR;
struct error *error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2) MAKES_ERROR;
struct error *error_status(struct error *error, int status) MAKES_ERROR;

#ifdef __clang_analyzer__ /* which ignores returns_nonnull, and so sees failures succeed */
#define ERROR_SURE(call) ((call) ?: (__builtin_unreachable(), NULL))
#define error_new(...) ERROR_SURE(error_new(__VA_ARGS__))
#define error_errno(...) ERROR_SURE(error_errno(__VA_ARGS__))
#define error_hint(...) ERROR_SURE(error_hint(__VA_ARGS__))
#define error_prefix(...) ERROR_SURE(error_prefix(__VA_ARGS__))
#define error_status(...) ERROR_SURE(error_status(__VA_ARGS__))
#endif

void error_free(struct error *error);
DEFINE_CLEANUP(error, struct error, error_free)

#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)

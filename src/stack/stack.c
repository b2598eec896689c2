#include "stack/stack.h"

static const struct {
	const char *name, *reason;
} cuts[CUT_COUNT] = {
	[CUT_TOO_DEEP] = { "too_deep", "the stack was longer than its copy" },
	[CUT_UNTOUCHED_PAGE] = { "untouched_page", "the kernel's copy stopped at a stack page that "
						   "was never touched" },
	[CUT_NO_RULE] = { "no_rule", "some code has no unwind information" },
	[CUT_NO_BINARY] = { "no_binary", "the binary of some code was not found" },
	[CUT_BROKEN] = { "broken", "the unwind information could not be followed" },
	[CUT_OTHER_STACK] = { "other_stack", "a signal handler ran on a stack of its own" },
	[CUT_NOT_DELIVERED] = { "not_delivered", "the kernel never delivered the user's part" },
	[CUT_NO_FRAME_POINTER] = { "no_frame_pointer", "JIT code kept no frame pointer (java needs "
						       "-XX:+PreserveFramePointer)" },
	[CUT_LBR_FULL] = { "lbr_full", "they filled the CPU's branch records (--stitch-lbr may "
				       "find the rest)" },
};

const char *cut_reason(enum cut cut)
{
	return cuts[cut].reason;
}

const char *cut_name(enum cut cut)
{
	return cuts[cut].name;
}

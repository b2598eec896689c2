#include "events/breakpoint.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

static struct error *access_read(struct syntax *syntax, struct word *rest, uint32_t *ret)
{
	struct word access = word_split(syntax, rest, ':');
	size_t known = strspn(access.text, "rwx");

	*ret = (strchr(access.text, 'r') ? HW_BREAKPOINT_R : 0) |
	       (strchr(access.text, 'w') ? HW_BREAKPOINT_W : 0) |
	       (strchr(access.text, 'x') ? HW_BREAKPOINT_X : 0);
	if (access.text[known])
		return syntax_blame(syntax, access.place + known,
				    error_hint(error_new("expected r, w or x"),
					       "modifiers follow another colon"));
	if (*ret > HW_BREAKPOINT_X)
		return syntax_blame(
			syntax, access.place,
			error_hint(error_new("one breakpoint cannot watch both code and data"),
				   "use r, w, rw or x"));
	return NULL;
}

struct error *breakpoint_read(struct syntax *syntax, struct word *rest,
			      struct perf_event_attr *attr)
{
	struct word length = word_split(syntax, rest, ':');
	uint64_t address, bytes;
	uint32_t access = HW_BREAKPOINT_RW;

	TRY(word_number(syntax, word_split(syntax, &length, '/'), 0, UINT64_MAX, &address));
	if (rest->text && strspn(rest->text, "rwx"))
		TRY(access_read(syntax, rest, &access));
	/* x86 wants a long's length for code, and arm64 puts any other right. */
	bytes = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (length.text)
		TRY(word_number(syntax, length, 1, UINT32_MAX, &bytes));
	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT, .bp_type = access, .bp_addr = address, .bp_len = bytes
	};
	return NULL;
}

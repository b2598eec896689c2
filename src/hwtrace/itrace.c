#include "hwtrace/itrace.h"

#include <ctype.h>
#include <string.h>

#include "base/parse.h"
#include "hwtrace/traced.h"

#define USUAL_PERIOD 100000 /* nanoseconds */
#define USUAL_STACK 16
#define USUAL_HISTORY 64
#define SIZE_MOST 1024

static const struct {
	const char *name;
	enum period_unit unit;
	uint64_t scale;
} units[] = {
	{ "i", PERIOD_INSTRUCTIONS, 1 },       { "t", PERIOD_TICKS, 1 },
	{ "ms", PERIOD_NANOSECONDS, 1000000 }, { "us", PERIOD_NANOSECONDS, 1000 },
	{ "ns", PERIOD_NANOSECONDS, 1 },
};

static const char *const perfs_letters[128] = {
	['y'] = "cycles",
	['w'] = "PTWRITE events",
	['p'] = "power events",
	['o'] = "PEBS events",
	['I'] = "interrupt events",
	['d'] = "a debug log",
	['s'] = "skipping the first events",
	['G'] = "call stacks on other events",
	['L'] = "branch stacks on other events",
	['f'] = "first-level cache events",
	['m'] = "last-level cache events",
	['t'] = "TLB events",
	['a'] = "remote accesses",
	['M'] = "memory events",
	['A'] = "approximate IPC",
	['Z'] = "ignoring timestamps",
	['T'] = "timestamps as kernel time",
};

/* Leaves *ret alone if there is no number. */
static struct error *number_take(const char **at, uint64_t least, uint64_t most, uint64_t *ret)
{
	*at += strspn(*at, LIST_SEPARATORS);

	int length = (int)strspn(*at, "0123456789");
	AUTO_FREE char *digits = string_format("%.*s", length, *at);
	*at += length;
	return length ? parse_integer(digits, least, most, ret) : NULL;
}

static struct error *period_take(const char **at, struct itrace *itrace)
{
	if (!isdigit((unsigned char)(*at)[strspn(*at, LIST_SEPARATORS)]))
		return NULL;
	TRY(number_take(at, 0, UINT64_C(1) << 40, &itrace->period));
	*at += strspn(*at, LIST_SEPARATORS);
	itrace->unit = PERIOD_NANOSECONDS;
	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (strncmp(*at, units[i].name, strlen(units[i].name)) != 0)
			continue;
		*at += strlen(units[i].name);
		itrace->unit = units[i].unit;
		itrace->period *= units[i].scale;
		return NULL;
	}
	if (**at && strchr("muns.", **at))
		return error_new("a period is a whole number, and its unit is i, t, ms, us or ns");
	return NULL;
}

static struct error *size_take(const char **at, uint64_t size, uint32_t *ret)
{
	TRY(number_take(at, 1, SIZE_MOST, &size));
	*ret = size;
	return NULL;
}

static struct error *letter_refuse(const char *at)
{
	unsigned char letter = *at;
	const char *meaning = letter < COUNT_OF(perfs_letters) ? perfs_letters[letter] : NULL;

	return error_hint(meaning ? error_new("perf's '%c' (%s) is not supported", letter, meaning)
				  : error_new("cannot understand '%s'", at),
			  "the letters are i[PERIOD], b, c, r, x, e, g[SIZE], l[SIZE] and q");
}

static struct error *letter_take(const char **at, struct itrace *itrace)
{
	switch (*(*at)++) {
	case 'i':
		itrace->instructions = true;
		return period_take(at, itrace);
	case 'b':
		itrace->branches = true;
		return NULL;
	case 'c':
		itrace->branches = true;
		itrace->branch_filter |= TRACED_CALL | TRACED_ASYNCHRONOUS | TRACED_END;
		return NULL;
	case 'r':
		itrace->branches = true;
		itrace->branch_filter |= TRACED_RETURN | TRACED_BEGIN;
		return NULL;
	case 'x':
		itrace->transactions = true;
		return NULL;
	case 'e':
		itrace->errors = true;
		if (**at == '+' || **at == '-')
			return error_new("perf's flags after 'e' are not supported");
		return NULL;
	case 'g':
		return size_take(at, USUAL_STACK, &itrace->stack_size);
	case 'l':
		return size_take(at, USUAL_HISTORY, &itrace->history_size);
	case 'q':
		itrace->quickness++;
		return NULL;
	default:
		return strchr(LIST_SEPARATORS, (*at)[-1]) ? NULL : letter_refuse(*at - 1);
	}
}

struct error *itrace_parse(const char *text, struct itrace *ret)
{
	*ret = (struct itrace){ .period = USUAL_PERIOD };
	while (*text)
		TRY(letter_take(&text, ret));
	if (ret->quickness && (ret->stack_size || ret->history_size))
		return error_new("q does not follow the code, so it has no stacks for g or l");
	return NULL;
}

#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

struct unit {
	const char *name;
	double factor;
};

char *bom_skip(char *text)
{
	return text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3);
}

struct error *parse_integer(const char *text, uint64_t least, uint64_t most, uint64_t *ret)
{
	const char *start = text + strspn(text, BLANKS);
	char *end;

	start += *start == '+';
	errno = 0;
	uint64_t number = strtoull(start, &end, 10);
	if (!isdigit((unsigned char)*start) || end[strspn(end, BLANKS)])
		return error_new("'%s' is not a whole number from %" PRIu64 " up", text, least);
	if (errno || number < least || number > most)
		return error_new("'%s' is not between %" PRIu64 " and %" PRIu64, text, least, most);
	*ret = number;
	return NULL;
}

/* A decimal number and one of `units`, which ends with the unit of a bare number, named "". */
static struct error *parse_quantity(const char *text, const struct unit *units,
				    const char *expected, uint64_t *ret)
{
	const char *start = text + strspn(text, BLANKS);
	char *end;
	double number = strtod(start, &end);
	bool decimal = end > start && start + strspn(start, "+0123456789.eE") >= end;

	end += strspn(end, BLANKS);
	size_t length = strcspn(end, BLANKS);
	for (; decimal && !end[length + strspn(end + length, BLANKS)]; units++) {
		if (strlen(units->name) == length && !strncasecmp(end, units->name, length)) {
			if (number * units->factor >= 0x1p62)
				return error_new("'%s' is too large", text);
			*ret = llround(number * units->factor);
			return NULL;
		}
		if (!*units->name)
			break;
	}
	return error_new("'%s' is not %s", text, expected);
}

struct error *parse_duration(const char *text, uint64_t *ret_nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", 1 },   { "us", 1e3 }, { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 },
		{ "ms", 1e6 }, { "s", 1e9 },  { "", 1e6 },
	};

	return parse_quantity(text, units, "a time such as 0.5 (in ms), 200us or 2s",
			      ret_nanoseconds);
}

struct error *parse_size(const char *text, uint64_t unit, uint64_t *ret_bytes)
{
	const struct unit units[] = {
		{ "K", 0x1p10 },   { "KB", 0x1p10 },  { "KiB", 0x1p10 },    { "M", 0x1p20 },
		{ "MB", 0x1p20 },  { "MiB", 0x1p20 }, { "G", 0x1p30 },	    { "GB", 0x1p30 },
		{ "GiB", 0x1p30 }, { "B", 1 },	      { "", (double)unit },
	};

	return parse_quantity(text, units, "a size such as 512K or 16M", ret_bytes);
}

struct error *parse_percent(const char *text, double most, double *ret)
{
	char *end;

	*ret = strtod(text, &end);
	if (end > text && text + strspn(text, BLANKS "+-0123456789.eE") >= end && *ret >= 0 &&
	    !end[strspn(end, BLANKS "%")] && isfinite(*ret) && *ret <= most)
		return NULL;
	return isinf(most) ? error_new("'%s' is not a percentage of 0 or more", text)
			   : error_new("'%s' is not a percentage from 0 to %g", text, most);
}

char *list_item_take(char **rest)
{
	if (*rest)
		*rest += strspn(*rest, LIST_SEPARATORS);

	char *item = *rest && **rest ? strsep(rest, ",\r\n") : NULL;
	for (size_t length = item ? strlen(item) : 0;
	     length && isblank((unsigned char)item[length - 1]);)
		item[--length] = '\0';
	return item;
}

struct error *parse_id_list(const char *text, uint32_t least, uint32_t most, bool ranges,
			    id_list *list)
{
	AUTO_FREE char *copy = string_format("%s", text);
	char *rest;
	char *item = strtok_r(copy, LIST_SEPARATORS, &rest);

	if (!item)
		return error_new("the list is empty");
	for (; item; item = strtok_r(NULL, LIST_SEPARATORS, &rest)) {
		char *dash = ranges ? strchr(item + 1, '-') : NULL;
		uint64_t first, last;

		if (dash && !dash[1])
			return error_new("the range '%s' has no end", item);
		if (dash)
			*dash = '\0';
		TRY(parse_integer(item, least, most, &first));
		TRY(parse_integer(dash ? dash + 1 : item, least, most, &last));
		if (last < first)
			return error_new("the range %s-%s runs backwards", item, dash + 1);
		for (uint64_t id = first; id <= last; id++)
			if (!id_list_has(list, id))
				*VECTOR_ADD(list) = id;
	}
	return NULL;
}

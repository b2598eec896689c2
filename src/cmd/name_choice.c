#include "cmd/name_choice.h"

#include <string.h>

#include "base/buffer.h"
#include "cli/report.h"

#define NAMES_SHOWN 5

struct name_choice name_choice_new(const char *list)
{
	return (struct name_choice){ list, list ? string_format("%s", list) : NULL };
}

void name_choice_cleanup(struct name_choice *choice)
{
	free(choice->unmet);
}

/* A name may hold commas itself, so it is looked for whole. */
bool name_choice_has(const struct name_choice *choice, const char *name)
{
	const char *list = choice->list;
	size_t length = strlen(name);
	bool has = !list;

	for (const char *at = list; list && length && (at = strstr(at, name)); at++) {
		const char *before = at;
		while (before > list && before[-1] == ' ')
			before--;
		char after = at[length + strspn(at + length, " ")];
		if ((before > list && before[-1] != ',') || (after && after != ','))
			continue;
		if (choice->unmet[at - list] == ',')
			return true;
		memset(choice->unmet + (at - list), ',', length);
		has = true; /* and it may be in the list twice */
	}
	return has;
}

void name_choice_tell(const struct name_choice *choice, const char *option)
{
	AUTO(buffer) struct buffer names = { 0 };
	size_t count = 0;

	if (!choice->list || !strcmp(choice->list, choice->unmet))
		return;
	for (const char *at = choice->unmet; *(at += strspn(at, ", ")); at += strcspn(at, ","))
		if (count++ < NAMES_SHOWN)
			buffer_printf(&names, "%s%.*s", count > 1 ? ", " : "",
				      (int)strcspn(at, ","), at);
	if (count > NAMES_SHOWN)
		buffer_printf(&names, " and %zu more", count - NAMES_SHOWN);
	if (count)
		report_note("%s: no sample is selected by %.*s", option, (int)names.size,
			    names.data);
}

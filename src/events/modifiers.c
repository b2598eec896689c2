#include "events/modifiers.h"

#include <string.h>

enum {
	MOST_PRECISE = 3
};

static const char letters[] = MODIFIER_LETTERS;

struct error *modifiers_add(struct modifiers *modifiers, const struct syntax *syntax,
			    struct word word)
{
	if (!word.text)
		return NULL;

	size_t known = strspn(word.text, MODIFIER_LETTERS ":");
	if (word.text[known] || !word.text[strspn(word.text, ":")])
		return syntax_blame(syntax, word.place + known,
				    error_hint(error_new("expected a modifier"),
					       "they are u k h p P S G H D I W and e"));

	for (size_t i = 0; word.text[i]; i++) {
		if (word.text[i] == ':')
			continue;
		uint8_t *count = &modifiers->counts[strchr(letters, word.text[i]) - letters];
		*count = word.text[i] == 'p' ? *count + 1 : 1;
		if (*count > MOST_PRECISE)
			return syntax_blame(syntax, word.place + i,
					    error_hint(error_new("ppp is the highest precision"),
						       "P takes the highest that works"));
	}
	return NULL;
}

void modifiers_apply(const struct modifiers *modifiers, struct perf_event *event,
		     struct perf_event *leader)
{
#define HAS(letter) (modifiers->counts[strchr(letters, letter) - letters])
	struct perf_event_attr *attr = &event->attr;
	struct event_terms *terms = &event->terms;

	if (HAS('u') || HAS('k') || HAS('h')) {
		terms->fixes_levels = true;
		attr->exclude_user = !HAS('u');
		attr->exclude_kernel = !HAS('k');
		attr->exclude_hv = !HAS('h');
	}
	terms->fixes_guest = HAS('G') || HAS('H');
	attr->exclude_host = HAS('G') && !HAS('H');
	/* Intel's precise samples cannot be taken in a guest. */
	attr->exclude_guest = !HAS('G') && (HAS('H') || HAS('p'));
	attr->exclude_idle = HAS('I');
	attr->precise_ip = HAS('p');
	terms->most_precise = HAS('P');
	terms->samples_group = HAS('S');
	terms->weak_group = HAS('W');
	leader->attr.pinned |= HAS('D');
	leader->attr.exclusive |= HAS('e');
#undef HAS
}

#include "datafile/pack.h"

void pack_cleanup(struct pack *pack)
{
	VECTOR_EACH(module, &pack->modules) {
		for (size_t i = 0; pack->inflated && i < module->rules.count; i++)
			rule_free(module->rules.items[i]);
		free(module->symbols.items);
		free(module->frames.items);
		free(module->places.items);
		free(module->rules.items);
		free(module->steps.items);
	}
	free(pack->modules.items);
	free(pack->lines.items);
	free(pack->inflated);
	*pack = (struct pack){ 0 };
}

static int module_compare(const void *key, const void *module)
{
	return strcmp(key, ((const struct packed_module *)module)->key);
}

const struct packed_module *pack_module(const struct pack *pack, const char *key)
{
	return pack ? VECTOR_SEARCH(&pack->modules, key, module_compare) : NULL;
}

int packed_line_compare(const void *a, const void *b)
{
	const struct packed_line *one = a, *other = b;

	return strcmp(one->file, other->file) ?: COMPARE(one->number, other->number);
}

const char *pack_line(const struct pack *pack, const char *file, unsigned number)
{
	const struct packed_line wanted = { file, number };
	const struct packed_line *line =
		pack ? VECTOR_SEARCH(&pack->lines, &wanted, packed_line_compare) : NULL;

	return line ? line->text : NULL;
}

/* Places and steps both begin with what they are sorted by. */
static int first_word_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

const struct packed_place *packed_module_place(const struct packed_module *module, uint64_t offset)
{
	return VECTOR_SEARCH(&module->places, &offset, first_word_compare);
}

const struct rule *packed_module_rule(const struct packed_module *module, uint64_t key)
{
	const struct packed_step *step = VECTOR_SEARCH(&module->steps, &key, first_word_compare);

	return step ? module->rules.items[step->rule] : NULL;
}

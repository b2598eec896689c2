#include "machine/virtuals.h"

static const char *intern(struct virtuals *virtuals, const char *text)
{
	return strings_intern(&virtuals->strings, text, strlen(text));
}

static struct module *module_of(struct virtuals *virtuals, const struct virtual_frame *frame)
{
	AUTO_FREE char *identity = string_format("%u %s", frame->kind, frame->file);
	uint64_t key = (uintptr_t)intern(virtuals, identity);
	struct module *module = map_get(&virtuals->modules, key);

	if (!module) {
		map_put(&virtuals->modules, key, module = NEW(struct module));
		*module = (struct module){ MODULE_VIRTUAL, intern(virtuals, frame->file),
					   intern(virtuals, basename(frame->file)),
					   .virtual_kind = frame->kind, .sought = true };
	}
	return module;
}

static const struct symbol *symbol_of(struct virtuals *virtuals, const struct module *module,
				      const char *name)
{
	AUTO_FREE char *identity = string_format("%p %s", module, name);
	uint64_t key = (uintptr_t)intern(virtuals, identity);
	struct symbol *symbol = map_get(&virtuals->symbols, key);

	if (!symbol) {
		map_put(&virtuals->symbols, key, symbol = NEW(struct symbol));
		symbol->name = intern(virtuals, name);
	}
	return symbol;
}

void virtuals_add(struct virtuals *virtuals, uint64_t address, const struct virtual_frame *frame)
{
	struct virtual_place *place = NEW(struct virtual_place);

	place->module = module_of(virtuals, frame);
	place->symbol = symbol_of(virtuals, place->module, frame->name);
	place->line = frame->line;
	free(map_put(&virtuals->places, address / VIRTUAL_STEP, place));
}

const struct virtual_place *virtuals_find(const struct virtuals *virtuals, uint64_t address)
{
	return map_get(&virtuals->places, address / VIRTUAL_STEP);
}

void virtuals_cleanup(struct virtuals *virtuals)
{
	map_free_values(&virtuals->places);
	map_free_values(&virtuals->modules);
	map_free_values(&virtuals->symbols);
	strings_cleanup(&virtuals->strings);
}

#include "python/interpreters.h"

#define BULK_BYTES_LEAST (32 << 10)

/* Builds whose objects have longer headers, each known by a function that only it has. */
static const struct {
	const char *function, *description;
} variants[] = {
	{ "_Py_DecRefShared", "a free-threaded " },
	{ "PyModule_Create2TraceRefs", "a reference-tracing " },
};

static void interpreter_identify(struct interpreter *interpreter, const struct object *object)
{
	struct exported found;
	uint32_t version;

	if (!object_export(object, "Py_Version", &found) ||
	    pread(object_fd(object), &version, sizeof version, (off_t)found.offset) !=
		    sizeof version) {
		interpreter->description = string_format("a Python older than 3.11");
		return;
	}

	const char *variant = found.size == sizeof(uint64_t) ? "" : "a 32-bit ";
	for (size_t i = 0; i < COUNT_OF(variants); i++)
		if (object_export(object, variants[i].function, &found))
			variant = variants[i].description;
	interpreter->description = string_format("%s%sPython %u.%u", variant,
						 (version & 0xf0) == 0xf0 ? "" : "pre-release ",
						 version >> 24, version >> 16 & 0xff);
	if (*variant || !object_export(object, "_PyEval_EvalFrameDefault", &interpreter->loop) ||
	    !object_export(object, "_PyRuntime", &found))
		return;
	interpreter->runtime = found.address;
	interpreter->layout = python_layout_find(version);
}

static struct interpreter *interpreters_find(const struct interpreters *set,
					     const struct module *module)
{
	VECTOR_EACH(interpreter, &set->all)
		if (interpreter->module == module)
			return interpreter;
	return NULL;
}

const struct interpreter *interpreters_consider(struct interpreters *set, struct module *module)
{
	if (module->kind != MODULE_FILE || map_put(&set->considered, (uintptr_t)module, module))
		return interpreters_find(set, module);

	const struct object *object = module_object(module);
	if (!object || !object_export(object, "PyEval_EvalFrameEx", &(struct exported){ 0 }))
		return NULL;

	struct interpreter *interpreter = VECTOR_ADD(&set->all);
	*interpreter = (struct interpreter){ module };
	interpreter_identify(interpreter, object);
	return interpreter;
}

struct interpreter *interpreters_at(const struct interpreters *set, const struct place *place)
{
	struct interpreter *interpreter = interpreters_find(set, place->module);

	return interpreter && interpreter->layout ? interpreter : NULL;
}

void interpreters_cleanup(struct interpreters *set)
{
	VECTOR_EACH(interpreter, &set->all)
		free(interpreter->description);
	free(set->all.items);
	map_cleanup(&set->considered);
}

static bool function_has(const struct exported *function, const struct place *place)
{
	return place->offset - place->is_return - function->offset < function->size;
}

bool interpreter_loop_has(const struct interpreter *interpreter, const struct place *place)
{
	return function_has(&interpreter->loop, place) || function_has(&interpreter->bulk, place);
}

bool interpreter_bulk_guess(const struct interpreter *interpreter, const struct place *place,
			    struct exported *ret)
{
	return !interpreter->bulk.size && interpreter->loop.size < BULK_BYTES_LEAST &&
	       object_function_at(module_object(place->module), place->offset - place->is_return,
				  ret) &&
	       ret->size >= BULK_BYTES_LEAST;
}

bool interpreter_locate(const struct interpreter *interpreter, const struct mapping_record *mapping,
			struct python_runtime *ret)
{
	uint64_t within = interpreter->loop.offset - mapping->offset;

	if (!interpreter->layout || within >= mapping->size)
		return false;
	*ret = (struct python_runtime){
		mapping->start + within - interpreter->loop.address + interpreter->runtime,
		.layout = *interpreter->layout,
	};
	return true;
}

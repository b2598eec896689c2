#include "analysis/hot_code.h"

void hot_code_annotate(struct hot_code *code, struct places *places, size_t most)
{
	AUTO(hot_functions)
	hot_functions functions = heat_functions(&code->heat, places, code->event, 1);

	for (size_t i = 0; i < MIN(functions.count, most); i++) {
		const struct hot_function *hot = &functions.items[i];
		struct annotation *annotation =
			annotation_new(&code->annotator, &code->heat, code->event + 1,
				       hot->function->module, hot->offset);
		if (annotation)
			*VECTOR_ADD(&code->annotations) = annotation;
	}
}

void hot_code_cleanup(struct hot_code *code)
{
	VECTOR_EACH(annotation, &code->annotations)
		annotation_free(*annotation);
	free(code->annotations.items);
	annotator_cleanup(&code->annotator);
	heat_cleanup(&code->heat);
}

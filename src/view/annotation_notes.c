#include "cli/report.h"
#include "view/annotation.h"

#define FILES_SHOWN 5

static bool cause_is_new(struct annotation_notes *notes, const void *cause)
{
	return !map_put(&notes->told, (uintptr_t)cause, notes);
}

/* Takes over the message. */
static void note_add(struct annotation_notes *notes, char *message, const char *hint)
{
	report_compose(&notes->text, message, hint);
	free(message);
}

void annotation_notes_add(struct annotation_notes *notes, const struct annotation *annotation,
			  bool of_source)
{
	const struct error *fault = annotation->fault;

	if (fault && cause_is_new(notes, annotation->module))
		note_add(notes,
			 string_format("cannot show the code of %s: %s", annotation->module->path,
				       fault->message),
			 fault->hint);
	notes->unknown_count += annotation->unknown_count;
	VECTOR_EACH(each, &annotation->lines) {
		const struct annotated_line *line = *each;
		if (of_source && line->doubt && cause_is_new(notes, line->file) &&
		    notes->file_count++ < FILES_SHOWN)
			note_add(notes, string_format("%s %s", line->file, line->doubt),
				 notes->file_count == 1 && !line->text
					 ? "--prefix and --prefix-strip point to another copy"
					 : NULL);
	}
}

void annotation_notes_end(struct annotation_notes *notes)
{
	if (notes->file_count > FILES_SHOWN)
		note_add(notes,
			 string_format("more source files are missing or in doubt: %zu",
				       notes->file_count - FILES_SHOWN),
			 NULL);
	if (notes->unknown_count)
		note_add(notes,
			 string_format("what the disassembler does not know is shown as .byte or "
				       ".inst (%zu in all)",
				       notes->unknown_count),
			 NULL);
}

void annotation_notes_cleanup(struct annotation_notes *notes)
{
	buffer_cleanup(&notes->text);
	map_cleanup(&notes->told);
}

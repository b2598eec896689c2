#include "view/browser_code.h"

#include <langinfo.h>

enum mark {
	MARK_NONE,
	MARK_UP,
	MARK_DOWN,
	MARK_AWAY,
	MARK_RETURN,
	MARK_SHAFT,
	MARK_FROM_ABOVE,
	MARK_FROM_BELOW,
	MARK_TO_ABOVE,
	MARK_TO_BELOW,
	MARK_NO_ARROW,
};

/* In ASCII, and in UTF-8. */
static const char *const marks[][2] = {
	[MARK_NONE] = { " ", " " },	      [MARK_UP] = { "^", "↑" },
	[MARK_DOWN] = { "v", "↓" },	      [MARK_AWAY] = { ">", "→" },
	[MARK_RETURN] = { "<", "←" },	      [MARK_SHAFT] = { "|  ", "│  " },
	[MARK_FROM_ABOVE] = { ",--", "┌──" }, [MARK_FROM_BELOW] = { "`--", "└──" },
	[MARK_TO_ABOVE] = { ",->", "┌─→" },   [MARK_TO_BELOW] = { "`->", "└─→" },
	[MARK_NO_ARROW] = { "   ", "   " },
};

static const struct annotation_row *cursor_row(const struct code_page *code)
{
	static const struct annotated nothing;
	static const struct annotation_row none = { ROW_SOURCE, &nothing };

	return code->cursor < code->rows.count ? &code->rows.items[code->cursor] : &none;
}

/* To the first row of that kind, or of a later one, at or after the address. */
static void cursor_put(struct code_page *code, uint64_t address, enum annotation_row_kind kind)
{
	const struct annotated *holder = annotation_at(code->annotation, address);

	address = holder ? holder->instruction.address : address;
	for (code->cursor = 0; code->cursor + 1 < code->rows.count; code->cursor++)
		if (cursor_row(code)->annotated->instruction.address >= address &&
		    cursor_row(code)->kind >= kind)
			break;
}

void code_list(struct code_page *code)
{
	struct annotation_row row = *cursor_row(code);

	annotation_rows_list(&code->view, &code->rows);
	cursor_put(code, row.annotated->instruction.address, row.kind);
}

/* Returns false, and changes nothing, if no function is there. */
static bool function_show(struct browser *browser, struct module *module, uint64_t offset)
{
	struct code_page *code = browser->code;
	struct heat *heat = &browser->view.profile->heat;
	struct annotation *annotation =
		annotation_new(&code->annotator, heat, browser->events->count, module, offset);

	if (!annotation)
		return false;
	module->has_samples = true; /* or top would sweep it away */

	AUTO(annotation) struct annotation *old = code->annotation;
	code->annotation = annotation;
	code->view = (struct annotation_view){
		&browser->code_style, annotation, heat,
		(const struct perf_event *const *)&browser->events->items[browser->event], 1
	};
	code_list(code);
	annotation_notes_cleanup(&code->notes);
	code->notes = (struct annotation_notes){ 0 };
	annotation_notes_add(&code->notes, annotation, true);
	annotation_notes_end(&code->notes);
	return true;
}

void code_renew(struct browser *browser)
{
	const struct annotation *annotation = browser->code->annotation;

	if (!function_show(browser, annotation->module, annotation->inside))
		code_close(browser);
}

bool browser_annotate(struct browser *browser, struct module *module, uint64_t offset)
{
	browser->code = NEW(struct code_page);
	browser->code->annotator = browser->annotator;
	if (!function_show(browser, module, offset)) {
		code_close(browser);
		return false;
	}
	browser->code->cursor = 0;
	code_step_by_heat(browser->code, 0);
	return true;
}

const char *code_open_line(struct browser *browser)
{
	const struct browser_line *line = browser_line(browser);
	const struct histogram *histogram = browser->histogram;

	if (!line || (!line->depth && !histogram->symbol))
		return "There is no function here to annotate: sort by sym.";

	const struct place *place =
		line->depth ? histogram->profile->sites.all.items[line->label].place
			    : row_site(histogram, line->row, histogram->symbol)->place;
	if (!place || !place_is_in_binary(place))
		return "This is not a binary's code, so there is none to show.";
	if (!browser_annotate(browser, place->module, place->offset - place->is_return))
		return "No symbol says where this function starts and ends.";
	return NULL;
}

void code_close(struct browser *browser)
{
	struct code_page *code = TAKE(browser->code);

	if (!code)
		return;
	annotation_cleanup(&code->annotation);
	annotator_cleanup(&code->annotator);
	annotation_rows_cleanup(&code->rows);
	annotation_notes_cleanup(&code->notes);
	buffer_cleanup(&code->search);
	free(code->callers.items);
	free(code);
}

void code_leave(struct browser *browser)
{
	struct code_page *code = browser->code;
	const struct visit *visit =
		code->callers.count ? &code->callers.items[--code->callers.count] : NULL;

	if (visit && function_show(browser, code->annotation->module, visit->offset))
		cursor_put(code, visit->address, ROW_INSTRUCTION);
	else
		code_close(browser);
}

const char *code_follow(struct browser *browser)
{
	struct code_page *code = browser->code;
	const struct annotation *annotation = code->annotation;
	const struct annotated *from = cursor_row(code)->annotated;
	struct visit visit = { annotation->inside, from->instruction.address };
	uint64_t target = from->destination, loaded;
	uint64_t offset = target - annotation->start + annotation->offset;

	if (cursor_row(code)->kind != ROW_INSTRUCTION || !from->instruction.flow)
		return "Enter follows a jump, a call or a return.";
	if (from->instruction.flow == FLOW_RETURN) {
		code_leave(browser);
		return NULL;
	}
	if (!target)
		return "Where this goes is known only when it runs.";
	if (!from->landing) {
		if (!module_address(annotation->module, offset, &loaded) || loaded != target ||
		    !function_show(browser, annotation->module, offset))
			return "No symbol says where that function starts and ends.";
		*VECTOR_ADD(&code->callers) = visit;
	}
	cursor_put(code, target, ROW_INSTRUCTION);
	return NULL;
}

static double row_percent(const struct code_page *code, size_t index)
{
	const struct annotation_row *row = &code->rows.items[index];

	return row->kind == ROW_INSTRUCTION
		       ? annotation_percent(&code->view, row->annotated->weights)
		       : 0;
}

static int heat_compare(const void *left, const void *right, void *code)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(row_percent(code, b), row_percent(code, a)) ?: COMPARE(a, b);
}

const char *code_step_by_heat(struct code_page *code, int step)
{
	AUTO(id_list) id_list hot = { 0 };
	size_t rank = 0;

	for (size_t i = 0; i < code->rows.count; i++)
		if (row_percent(code, i) > 0)
			*VECTOR_ADD(&hot) = i;
	if (!hot.count)
		return "No sample was taken in this function itself.";
	qsort_r(hot.items, hot.count, sizeof *hot.items, heat_compare, code);
	for (size_t i = 0; step && i < hot.count; i++)
		if (hot.items[i] == code->cursor)
			rank = (i + hot.count + step) % hot.count;
	code->cursor = hot.items[rank];
	return NULL;
}

const char *code_search(struct code_page *code)
{
	AUTO(buffer) struct buffer text = { 0 };

	if (!code->search.size)
		return "Press / to say what to search for.";
	*buffer_reserve(&code->search, 1) = '\0';
	for (size_t ahead = 1; ahead <= code->rows.count; ahead++) {
		size_t index = (code->cursor + ahead) % code->rows.count;
		text.size = 0;
		annotation_body(&text, &code->view, &code->rows.items[index]);
		buffer_add_char(&text, '\0');
		if (strcasestr(text.data, code->search.data)) {
			code->cursor = index;
			return NULL;
		}
	}
	return "No line has that.";
}

/* The part that a row has of the arrow from the jump under the cursor to where it lands. */
static enum mark arrow_mark(const struct code_page *code, const struct annotation_row *row)
{
	const struct annotated *from = cursor_row(code)->annotated, *to = from->landing;

	if (cursor_row(code)->kind != ROW_INSTRUCTION || !to)
		return MARK_NO_ARROW;
	if (row->kind == ROW_INSTRUCTION && row->annotated == to)
		return to < from ? MARK_TO_ABOVE : MARK_TO_BELOW;
	if (row->kind == ROW_INSTRUCTION && row->annotated == from)
		return to < from ? MARK_FROM_BELOW : MARK_FROM_ABOVE;
	return row->annotated > MIN(from, to) && row->annotated <= MAX(from, to) ? MARK_SHAFT
										 : MARK_NO_ARROW;
}

static enum mark flow_mark(const struct annotation_row *row)
{
	const struct annotated *annotated = row->annotated;

	if (row->kind != ROW_INSTRUCTION || !annotated->instruction.flow)
		return MARK_NONE;
	if (annotated->landing)
		return annotated->landing > annotated ? MARK_DOWN : MARK_UP;
	return annotated->instruction.flow == FLOW_RETURN ? MARK_RETURN : MARK_AWAY;
}

double code_row_add(struct buffer *out, const struct browser *browser, size_t index)
{
	const struct code_page *code = browser->code;
	const struct annotation_row *row = &code->rows.items[index];
	bool is_utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	bool has_samples = row->annotated->weights[browser->event].samples;

	annotation_values(out, &code->view,
			  has_samples ? row : &(struct annotation_row){ ROW_SOURCE });
	buffer_add_char(out, ' ');
	buffer_add_string(
		out, marks[browser->hides_arrows ? MARK_NO_ARROW : arrow_mark(code, row)][is_utf8]);
	buffer_add_string(out, marks[flow_mark(row)][is_utf8]);
	annotation_body(out, &code->view, row);
	return row_percent(code, index);
}

/* perf's two tables: one of cache lines, and one of the accesses to each. */
#include <inttypes.h>

#include "base/escape.h"
#include "view/c2c.h"
#include "view/text.h"

enum {
	COLUMNS_MOST = 24,
	NAME_WIDTH_MOST = 30
};

struct cell {
	const struct c2c_view *view;
	const struct shared_line *line;
	const struct line_row *row; /* or NULL */
	const struct line_tally *tally;
	uint64_t argument; /* its column's */
};

struct heading {
	/* A `top` spans the next columns that have none. After a ~, it is centred in dashes. */
	const char *top, *bottom;
	size_t width;
	void (*add)(struct buffer *out, const struct cell *cell);
	uint64_t argument;
	enum {
		FIT_FIXED,
		FIT_RIGHT,
		FIT_LEFT,
		FIT_CUT,
		FIT_LAST
	} fit;
};

struct table {
	struct heading items[COLUMNS_MOST];
	size_t count;
	struct buffer text; /* of the latest cell */
};

static void table_cleanup(struct table *table)
{
	buffer_cleanup(&table->text);
}

static void index_add(struct buffer *out, const struct cell *cell)
{
	buffer_add_unsigned(out, cell->line - cell->view->contention->lines.items);
}

static void nothing_add(struct buffer *out, const struct cell *cell)
{
}

static void address_add(struct buffer *out, const struct cell *cell)
{
	buffer_printf(out, "0x%" PRIx64,
		      cell->row ? cell->row->first->offset : cell->line->address);
}

/* As "0-2,5". */
static void ranges_add(struct buffer *out, const id_list *ids)
{
	for (size_t first = 0, last = 0; first < ids->count; first = ++last) {
		while (last + 1 < ids->count && ids->items[last + 1] == ids->items[last] + 1)
			last++;
		buffer_printf(out, "%s%u", first ? "," : "", ids->items[first]);
		if (last > first)
			buffer_printf(out, "-%u", ids->items[last]);
	}
}

static void memory_nodes_add(struct buffer *out, const struct cell *cell)
{
	ranges_add(out, &cell->tally->memory_nodes);
	buffer_add_string(out, cell->tally->memory_nodes.count ? "" : "N/A");
}

static void physical_add(struct buffer *out, const struct cell *cell)
{
	buffer_add_unsigned(out, cell->tally->physical_changes);
}

static void count_add(struct buffer *out, const struct cell *cell)
{
	buffer_add_unsigned(out, accesses_sum(&cell->tally->accesses, cell->argument));
}

static void share_add(struct buffer *out, const struct cell *cell)
{
	const struct accesses *whole =
		cell->row ? &cell->line->tally.accesses : &cell->view->contention->all;

	buffer_printf(out, "%.2f%%",
		      c2c_percent(accesses_sum(&cell->tally->accesses, cell->argument),
				  accesses_sum(whole, cell->argument)));
}

static void pid_add(struct buffer *out, const struct cell *cell)
{
	buffer_add_signed(out, (int32_t)cell->row->first->pid);
}

static void thread_add(struct buffer *out, const struct cell *cell)
{
	buffer_printf(out, "%7d:", (int32_t)cell->row->first->tid);
	escape_message(out, bytes_of(cell->row->first->comm));
}

static void code_add(struct buffer *out, const struct cell *cell)
{
	buffer_printf(out, "0x%" PRIx64, cell->row->first->code_address);
}

static void mean_add(struct buffer *out, const struct cell *cell)
{
	buffer_printf(out, "%.0f", cell->row->means[cell->argument].cycles);
}

static void cpu_count_add(struct buffer *out, const struct cell *cell)
{
	buffer_add_unsigned(out, cell->row->cpus.count);
}

static void symbol_add(struct buffer *out, const struct cell *cell)
{
	const struct place *place = cell->row->first->place;
	struct function *function = place_function(cell->view->places, place);

	buffer_add_string(out, place->in_kernel ? "[k] " : "[.] ");
	if (function)
		escape_message(out, bytes_of(function_name(cell->view->places, function)));
	else
		buffer_printf(out, "0x%016" PRIx64, place->offset);
}

static void module_add(struct buffer *out, const struct cell *cell)
{
	const struct module *module = cell->row->first->place->module;

	escape_message(out, bytes_of(module ? module->name : "[unknown]"));
}

static void source_add(struct buffer *out, const struct cell *cell)
{
	const struct place *place = cell->row->first->place;
	struct function *function = place_function(cell->view->places, place);
	const struct inlined *source;

	if (place_source(cell->view->places, place, &source) && source->file) {
		escape_message(out, bytes_of(basename(source->file)));
		buffer_printf(out, ":%u", source->line);
	} else if (function) {
		escape_message(out, bytes_of(function_name(cell->view->places, function)));
		buffer_printf(out, "+%" PRIu64, place_displacement(place));
	} else if (place->module) {
		module_add(out, cell);
		buffer_printf(out, "[%" PRIx64 "]", place->offset);
	} else {
		buffer_add_string(out, "??:0");
	}
}

static void node_share_add(struct buffer *out, const struct cell *cell, uint64_t part,
			   access_set classes)
{
	uint64_t whole = accesses_sum(&cell->tally->accesses, classes);

	if (whole)
		buffer_printf(out, " %5.1f%%", c2c_percent(part, whole));
	else
		buffer_add_string(out, "    n/a");
}

static void cpu_nodes_add(struct buffer *out, const struct cell *cell)
{
	const struct contention *contention = cell->view->contention;
	unsigned detail = cell->view->node_detail;

	VECTOR_EACH(node, &contention->numa->nodes) {
		AUTO(id_list) id_list cpus = { 0 };
		struct cpu_share sum = { 0 };

		VECTOR_EACH(share, &cell->row->cpus) {
			if (numa_node_of_cpu(contention->numa, share->cpu) != *node)
				continue;
			*VECTOR_ADD(&cpus) = share->cpu;
			sum.ranked += share->ranked;
			sum.stores += share->stores;
		}
		if (!cpus.count) {
			buffer_add_spaces(out, detail == 1 ? 21 : 0);
			continue;
		}
		buffer_printf(out, "%s%2u%s", out->size ? " " : "", *node, detail ? "{" : "");
		if (detail == 1) {
			buffer_printf(out, "%2zu", cpus.count);
			node_share_add(out, cell, sum.ranked, contention->wish.ranked);
			node_share_add(out, cell, sum.stores, ONLY(STORE_ANY));
		} else if (detail) {
			ranges_add(out, &cpus);
		}
		buffer_add_string(out, detail ? "}" : "");
	}
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	buffer_add_string(out, out->size ? "" : "N/A");
}

/* Leaves it in the table's text, and returns its width. */
static size_t cell_make(struct table *table, const struct heading *column, struct cell cell)
{
	struct buffer *text = &table->text;
	size_t width = 0, last_start = 0;

	cell.argument = column->argument;
	text->size = 0;
	buffer_reserve(text, 1);
	column->add(text, &cell);
	for (size_t i = 0; i < text->size; i++) {
		if ((text->data[i] & 0xc0) == 0x80)
			continue;
		if (column->fit == FIT_CUT && width == NAME_WIDTH_MOST) {
			text->size = last_start;
			buffer_add_string(text, "…");
			break;
		}
		last_start = i;
		width++;
	}
	return width;
}

static void columns_add(struct table *table, const struct heading *columns, size_t count)
{
	memcpy(table->items + table->count, columns, count * sizeof *columns);
	table->count += count;
}

#define COLUMNS_ADD(table, ...)                                     \
	columns_add(table, (const struct heading[]){ __VA_ARGS__ }, \
		    COUNT_OF(((const struct heading[]){ __VA_ARGS__ })))

static void table_widen(struct table *table, struct cell cell)
{
	VECTOR_EACH(column, table) {
		bool is_fitted = column->fit != FIT_FIXED && column->fit != FIT_LAST;
		size_t width = is_fitted ? cell_make(table, column, cell) : 0;
		column->width = MAX(column->width, width);
	}
}

static void top_add(struct buffer *out, const struct table *table, const struct heading *column)
{
	size_t width = column->width;

	if (*column->top != '~') {
		buffer_printf(out, "  %*s", (int)width, column->top);
		return;
	}
	for (const struct heading *next = column + 1;
	     next < table->items + table->count && !next->top; next++)
		width += 2 + next->width;

	size_t dashes = width - strlen(column->top) - 1;
	buffer_add_spaces(out, 2);
	text_repeat(out, '-', (dashes + 1) / 2);
	buffer_printf(out, " %s ", column->top + 1);
	text_repeat(out, '-', dashes / 2);
}

static void header_add(struct buffer *out, struct table *table)
{
	for (int line = 0; line < 3; line++) {
		size_t start = out->size;
		VECTOR_EACH(column, table) {
			if (line == 0 && column->top) {
				top_add(out, table, column);
			} else if (line == 1) {
				buffer_printf(out, "  %*s", (int)column->width, column->bottom);
			} else if (line == 2) {
				buffer_add_spaces(out, 2);
				text_repeat(out, '.', column->width);
			}
		}
		buffer_add_char(out, '\n');
		out->data[start] = '#';
	}
	buffer_add_string(out, "#\n");
}

static void cells_add(struct buffer *out, struct table *table, struct cell cell)
{
	VECTOR_EACH(column, table) {
		size_t width = cell_make(table, column, cell);
		size_t room =
			column->fit == FIT_LAST ? 0 : column->width - MIN(width, column->width);
		bool is_right = column->fit <= FIT_RIGHT;

		buffer_add_spaces(out, 2 + (is_right ? room : 0));
		buffer_add(out, table->text.data, table->text.size);
		buffer_add_spaces(out, is_right ? 0 : room);
	}
	buffer_add_char(out, '\n');
}

/* clang-format off */
static void line_columns_add(struct table *table, access_set ranked)
{
	COLUMNS_ADD(table,
		{ "", "Index", 5, index_add },
		{ "~Cacheline", "Address", 18, address_add },
		{ NULL, "Node", 4, memory_nodes_add, .fit = FIT_RIGHT },
		{ NULL, "PA cnt", 6, physical_add });
	if (ranked == LOADS_PEER)
		COLUMNS_ADD(table,
			{ "Peer", "Snoop", 7, share_add, ranked },
			{ "~Load Peer", "Total", 7, count_add, LOADS_PEER },
			{ NULL, "Local", 7, count_add, ONLY(LOAD_LOCAL_PEER) },
			{ NULL, "Remote", 7, count_add, ONLY(LOAD_REMOTE_PEER) });
	else
		COLUMNS_ADD(table,
			{ ranked == LOADS_HITM ? "Tot" : ranked == ONLY(LOAD_LOCAL_HITM) ? "Lcl" : "Rmt",
			  "Hitm", 7, share_add, ranked },
			{ "~Load Hitm", "Total", 7, count_add, LOADS_HITM },
			{ NULL, "LclHitm", 7, count_add, ONLY(LOAD_LOCAL_HITM) },
			{ NULL, "RmtHitm", 7, count_add, ONLY(LOAD_REMOTE_HITM) });
	COLUMNS_ADD(table,
		{ "Total", "records", 7, count_add, ACCESSES_PLACED },
		{ "Total", "Loads", 7, count_add, LOADS_PLACED },
		{ "Total", "Stores", 7, count_add, ONLY(STORE_ANY) },
		{ "~Stores", "L1Hit", 7, count_add, ONLY(STORE_L1_HIT) },
		{ NULL, "L1Miss", 7, count_add, ONLY(STORE_L1_MISS) },
		{ NULL, "N/A", 7, count_add, ONLY(STORE_NO_LEVEL) },
		{ "~Core Load Hit", "FB", 7, count_add, ONLY(LOAD_FILL_BUFFER) },
		{ NULL, "L1", 7, count_add, ONLY(LOAD_L1) },
		{ NULL, "L2", 7, count_add, ONLY(LOAD_L2) },
		{ "- LLC Load Hit --", "LclHit", 8, count_add, ONLY(LOAD_LOCAL_HIT) },
		{ NULL, "LclHitm", 7, count_add, ONLY(LOAD_LOCAL_HITM) },
		{ "- RMT Load Hit --", "RmtHit", 8, count_add, ONLY(LOAD_REMOTE_HIT) },
		{ NULL, "RmtHitm", 7, count_add, ONLY(LOAD_REMOTE_HITM) },
		{ "--- Load Dram ----", "Lcl", 8, count_add, ONLY(LOAD_LOCAL_DRAM) },
		{ NULL, "Rmt", 8, count_add, ONLY(LOAD_REMOTE_DRAM) });
}

/* A line has counts in these, above the shares of its rows. */
static void leading_columns_add(struct table *table, bool peers, bool of_line)
{
	__auto_type add = of_line ? count_add : share_add;

	COLUMNS_ADD(table,
		{ "", "Num", 5, of_line ? index_add : nothing_add },
		{ peers ? "~Peer Snoop" : "~HITM", peers ? "Rmt" : "RmtHitm", 7, add,
		  ONLY(peers ? LOAD_REMOTE_PEER : LOAD_REMOTE_HITM) },
		{ NULL, peers ? "Lcl" : "LclHitm", 7, add,
		  ONLY(peers ? LOAD_LOCAL_PEER : LOAD_LOCAL_HITM) },
		{ "~Store Refs", "L1 Hit", 7, add, ONLY(STORE_L1_HIT) },
		{ NULL, "L1 Miss", 7, add, ONLY(STORE_L1_MISS) },
		{ NULL, "N/A", 7, add, ONLY(STORE_NO_LEVEL) },
		{ "~Data address", "Offset", 18, address_add });
}

static void row_columns_add(struct table *table, const struct c2c_view *view, bool peers)
{
	const struct row_keys *keys = &view->contention->wish.keys;
	bool has_code = row_keys_have(keys, KEY_CODE);
	int name_fit = view->full_symbols ? FIT_LEFT : FIT_CUT;
	const char *nodes[] = { "Node", peers ? "Node{cpus %peers %stores}" : "Node{cpus %hitms %stores}",
				"Node{cpu list}" };

	COLUMNS_ADD(table,
		{ NULL, "Node", 4, memory_nodes_add, .fit = FIT_RIGHT },
		{ NULL, "PA cnt", 6, physical_add });
	if (row_keys_have(keys, KEY_PID))
		COLUMNS_ADD(table, { "", "Pid", 7, pid_add });
	if (row_keys_have(keys, KEY_TID))
		COLUMNS_ADD(table, { "", "Tid", 8, thread_add, .fit = FIT_LEFT });
	if (has_code)
		COLUMNS_ADD(table, { "", "Code address", 18, code_add });
	COLUMNS_ADD(table,
		{ "~cycles", peers ? "rmt peer" : "rmt hitm", 8, mean_add,
		  peers ? MEAN_REMOTE_PEER : MEAN_REMOTE_HITM },
		{ NULL, peers ? "lcl peer" : "lcl hitm", 8, mean_add,
		  peers ? MEAN_LOCAL_PEER : MEAN_LOCAL_HITM },
		{ NULL, "load", 8, mean_add, MEAN_LOAD },
		{ "Total", "records", 7, count_add, ACCESSES_PLACED },
		{ "cpu", "cnt", 8, cpu_count_add });
	if (has_code)
		COLUMNS_ADD(table, { "", "Symbol", 6, symbol_add, .fit = name_fit });
	if (has_code || row_keys_have(keys, KEY_MODULE))
		COLUMNS_ADD(table, { "Shared", "Object", 6, module_add, .fit = FIT_LEFT });
	if (has_code && view->shows_source)
		COLUMNS_ADD(table, { "", "Source:Line", 11, source_add, .fit = name_fit });
	COLUMNS_ADD(table, { "", nodes[view->node_detail], 4, cpu_nodes_add, .fit = FIT_LAST });
}
/* clang-format on */

void c2c_line_table(struct buffer *out, const struct c2c_view *view)
{
	AUTO(table) struct table table = { 0 };

	line_columns_add(&table, view->contention->wish.ranked);
	VECTOR_EACH(line, &view->contention->lines)
		table_widen(&table, (struct cell){ view, line, NULL, &line->tally });
	c2c_title(out, 11, "Shared Data Cache Line Table");
	buffer_add_string(out, "#\n");
	header_add(out, &table);
	VECTOR_EACH(line, &view->contention->lines)
		cells_add(out, &table, (struct cell){ view, line, NULL, &line->tally });
}

void c2c_row_table(struct buffer *out, const struct c2c_view *view)
{
	static const char rule[] =
		"  ----------------------------------------------------------------------\n";
	const struct contention *contention = view->contention;
	bool peers = contention->wish.ranked == LOADS_PEER;
	AUTO(table) struct table lines = { 0 };
	AUTO(table) struct table rows = { 0 };

	leading_columns_add(&lines, peers, true);
	leading_columns_add(&rows, peers, false);
	row_columns_add(&rows, view, peers);
	VECTOR_EACH(line, &contention->lines)
		VECTOR_EACH(row, &line->rows)
			table_widen(&rows, (struct cell){ view, line, row, &row->tally });
	c2c_title(out, 6, "Shared Cache Line Distribution Pareto");
	buffer_add_string(out, "#\n");
	VECTOR_EACH(line, &contention->lines) {
		if (line == contention->lines.items)
			header_add(out, &rows);
		else
			buffer_add_char(out, '\n');
		buffer_add_string(out, rule);
		cells_add(out, &lines, (struct cell){ view, line, NULL, &line->tally });
		buffer_add_string(out, rule);
		VECTOR_EACH(row, &line->rows)
			cells_add(out, &rows, (struct cell){ view, line, row, &row->tally });
	}
}

#include "view/c2c.h"
#include "view/json.h"
#include "view/text.h"

static void counts_add(struct buffer *out, const char *key, const struct accesses *accesses)
{
	static const char *const names[ACCESS_CLASSES] = {
		[ACCESS_ANY] = "samples",
		[ACCESS_LOCKED] = "locked",
		[ACCESS_BLOCKED_BY_DATA] = "blocked_by_data",
		[ACCESS_BLOCKED_BY_ADDRESS] = "blocked_by_address",
		[ACCESS_UNMAPPED] = "unmapped",
		[ACCESS_UNPARSED] = "unparsed",
		[LOAD_ANY] = "loads",
		[LOAD_UNCACHED] = "load_uncached",
		[LOAD_IO] = "load_io",
		[LOAD_MISS] = "load_miss",
		[LOAD_NO_ADDRESS] = "load_no_address",
		[LOAD_FILL_BUFFER] = "load_fill_buffer",
		[LOAD_L1] = "load_l1",
		[LOAD_L2] = "load_l2",
		[LOAD_LOCAL_HIT] = "local_hit",
		[LOAD_LOCAL_HITM] = "local_hitm",
		[LOAD_LOCAL_PEER] = "local_peer",
		[LOAD_LOCAL_DRAM] = "local_dram",
		[LOAD_REMOTE_HIT] = "remote_hit",
		[LOAD_REMOTE_HITM] = "remote_hitm",
		[LOAD_REMOTE_PEER] = "remote_peer",
		[LOAD_REMOTE_DRAM] = "remote_dram",
		[LOAD_EXCLUSIVE] = "dram_exclusive",
		[LOAD_SHARED] = "dram_shared",
		[STORE_ANY] = "stores",
		[STORE_UNCACHED] = "store_uncached",
		[STORE_NO_ADDRESS] = "store_no_address",
		[STORE_L1_HIT] = "store_l1_hit",
		[STORE_L1_MISS] = "store_l1_miss",
		[STORE_NO_LEVEL] = "store_no_level",
	};

	json_key(out, key);
	size_t start = out->size;
	for (size_t i = 0; i < ACCESS_CLASSES; i++)
		json_number(out, names[i], accesses->counts[i]);
	json_enclose(out, start);
}

static void tally_add(struct buffer *out, const struct line_tally *tally)
{
	counts_add(out, "counts", &tally->accesses);
	json_literal(out, "memory_nodes", "[");
	text_add_ids(out, "", &tally->memory_nodes);
	buffer_add_char(out, ']');
}

static void spot_add(struct buffer *out, const struct line_spot *spot)
{
	size_t start = out->size;

	json_number(out, "offset", spot->offset);
	json_text(out, "variable", spot->variable);
	json_text(out, "member", spot->member);
	json_number(out, "within", spot->rest);
	json_number(out, "contended", spot->contended);
	json_number(out, "loads", spot->loads);
	json_number(out, "writes", spot->writes);
	json_number(out, "threads", spot->threads);
	json_number(out, "writers", spot->writers);
	json_enclose(out, start);
}

static void code_add(struct buffer *out, const struct c2c_view *view, const struct touch *touch)
{
	struct function *function = place_function(view->places, touch->place);
	const struct inlined *source;

	json_address(out, "ip", touch->code_address);
	json_text(out, "symbol", function ? function_name(view->places, function) : NULL);
	if (view->shows_source && place_source(view->places, touch->place, &source) &&
	    source->file) {
		json_text(out, "file", source->file);
		json_number(out, "line", source->line);
	}
}

static void row_add(struct buffer *out, const struct c2c_view *view, const struct line_row *row)
{
	static const char *const means[MEANS] = { "remote_hitm", "local_hitm", "remote_peer",
						  "local_peer", "load" };
	const struct row_keys *keys = &view->contention->wish.keys;
	const struct module *module = row->first->place->module;
	size_t start = out->size;

	json_number(out, "offset", row->first->offset);
	if (row_keys_have(keys, KEY_PID))
		json_number(out, "pid", row->first->pid);
	if (row_keys_have(keys, KEY_TID)) {
		json_number(out, "tid", row->first->tid);
		json_text(out, "comm", row->first->comm);
	}
	if (row_keys_have(keys, KEY_CODE))
		code_add(out, view, row->first);
	if (row_keys_have(keys, KEY_CODE) || row_keys_have(keys, KEY_MODULE))
		json_text(out, "dso", module ? module->name : NULL);
	tally_add(out, &row->tally);
	json_literal(out, "cpus", "[");
	VECTOR_EACH(share, &row->cpus)
		buffer_printf(out, "%s%u", share == row->cpus.items ? "" : ",", share->cpu);
	buffer_add_char(out, ']');

	json_key(out, "mean_cycles");
	size_t means_start = out->size;
	for (size_t i = 0; i < MEANS; i++)
		if (row->means[i].count)
			buffer_printf(out, ",\"%s\":%.2f", means[i], row->means[i].cycles);
	json_enclose(out, means_start);
	json_enclose(out, start);
}

static void line_add(struct buffer *out, const struct c2c_view *view,
		     const struct shared_line *line)
{
	static const char *const verdicts[] = { [SHARING_UNKNOWN] = "unknown",
						[SHARING_FALSE] = "false",
						[SHARING_TRUE] = "true",
						[SHARING_BOTH] = "both" };

	json_open(out, "cache_line");
	json_address(out, "address", line->address);
	json_word(out, "sharing", verdicts[line->sharing]);
	json_number(out, "false_loads", line->false_loads);
	json_number(out, "true_loads", line->true_loads);
	tally_add(out, &line->tally);
	json_literal(out, "offsets", "[");
	VECTOR_EACH(spot, &line->spots) {
		buffer_add_string(out, spot == line->spots.items ? "" : ",");
		spot_add(out, spot);
	}
	buffer_add_char(out, ']');
	json_literal(out, "rows", "[");
	VECTOR_EACH(row, &line->rows) {
		buffer_add_string(out, row == line->rows.items ? "" : ",");
		row_add(out, view, row);
	}
	buffer_add_string(out, "]}\n");
}

void c2c_json(struct buffer *out, const struct c2c_view *view)
{
	const struct contention *contention = view->contention;

	json_open(out, "c2c");
	json_number(out, "line_size", contention->wish.line_size);
	counts_add(out, "counts", &contention->all);
	json_number(out, "shared_lines", contention->contended_lines);
	counts_add(out, "shared_counts", &contention->contended);
	buffer_add_string(out, "}\n");
	if (view->only_totals)
		return;
	VECTOR_EACH(line, &contention->lines)
		line_add(out, view, line);
}

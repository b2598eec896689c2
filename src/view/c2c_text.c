/* The sections of `c2c report`, but for its two wide tables. */
#include <inttypes.h>

#include "base/escape.h"
#include "view/c2c.h"

struct total {
	const char *label;
	access_set classes;
	access_set whole; /* if it is shown as a share */
};

static const struct total totals[] = {
	{ "Total records", ONLY(ACCESS_ANY) },
	{ "Locked Load/Store Operations", ONLY(ACCESS_LOCKED) },
	{ "Load Operations", ONLY(LOAD_ANY) },
	{ "Loads - uncacheable", ONLY(LOAD_UNCACHED) },
	{ "Loads - IO", ONLY(LOAD_IO) },
	{ "Loads - Miss", ONLY(LOAD_MISS) },
	{ "Loads - no mapping", ONLY(LOAD_NO_ADDRESS) },
	{ "Load Fill Buffer Hit", ONLY(LOAD_FILL_BUFFER) },
	{ "Load L1D hit", ONLY(LOAD_L1) },
	{ "Load L2D hit", ONLY(LOAD_L2) },
	{ "Load LLC hit", LOADS_LLC_HIT },
	{ "Load Local HITM", ONLY(LOAD_LOCAL_HITM) },
	{ "Load Remote HITM", ONLY(LOAD_REMOTE_HITM) },
	{ "Load Remote HIT", ONLY(LOAD_REMOTE_HIT) },
	{ "Load Local DRAM", ONLY(LOAD_LOCAL_DRAM) },
	{ "Load Remote DRAM", ONLY(LOAD_REMOTE_DRAM) },
	{ "Load MESI State Exclusive", ONLY(LOAD_EXCLUSIVE) },
	{ "Load MESI State Shared", ONLY(LOAD_SHARED) },
	{ "Load LLC Misses", LOADS_LLC_MISS },
	{ "Load access blocked by data", ONLY(ACCESS_BLOCKED_BY_DATA) },
	{ "Load access blocked by address", ONLY(ACCESS_BLOCKED_BY_ADDRESS) },
	{ "Load HIT Local Peer", ONLY(LOAD_LOCAL_PEER) },
	{ "Load HIT Remote Peer", ONLY(LOAD_REMOTE_PEER) },
	{ "LLC Misses to Local DRAM", ONLY(LOAD_LOCAL_DRAM), LOADS_LLC_MISS },
	{ "LLC Misses to Remote DRAM", ONLY(LOAD_REMOTE_DRAM), LOADS_LLC_MISS },
	{ "LLC Misses to Remote cache (HIT)", ONLY(LOAD_REMOTE_HIT), LOADS_LLC_MISS },
	{ "LLC Misses to Remote cache (HITM)", ONLY(LOAD_REMOTE_HITM), LOADS_LLC_MISS },
	{ "Store Operations", ONLY(STORE_ANY) },
	{ "Store - uncacheable", ONLY(STORE_UNCACHED) },
	{ "Store - no mapping", ONLY(STORE_NO_ADDRESS) },
	{ "Store L1D Hit", ONLY(STORE_L1_HIT) },
	{ "Store L1D Miss", ONLY(STORE_L1_MISS) },
	{ "Store No available memory level", ONLY(STORE_NO_LEVEL) },
	{ "No Page Map Rejects", ONLY(ACCESS_UNMAPPED) },
	{ "Unable to parse data source", ONLY(ACCESS_UNPARSED) },
	{ 0 },
};

static const struct total shared_totals[] = {
	{ "Load HITs on shared lines", ONLY(LOAD_ANY) },
	{ "Fill Buffer Hits on shared lines", ONLY(LOAD_FILL_BUFFER) },
	{ "L1D hits on shared lines", ONLY(LOAD_L1) },
	{ "L2D hits on shared lines", ONLY(LOAD_L2) },
	{ "LLC hits on shared lines", LOADS_LLC_HIT },
	{ "Load hits on peer cache or nodes", LOADS_PEER },
	{ "Locked Access on shared lines", ONLY(ACCESS_LOCKED) },
	{ "Blocked Access on shared lines",
	  ONLY(ACCESS_BLOCKED_BY_DATA) | ONLY(ACCESS_BLOCKED_BY_ADDRESS) },
	{ "Store HITs on shared lines", ONLY(STORE_ANY) },
	{ "Store L1D hits on shared lines", ONLY(STORE_L1_HIT) },
	{ "Store No available memory level", ONLY(STORE_NO_LEVEL) },
	{ "Total Merged records", LOADS_HITM | ONLY(STORE_ANY) },
	{ 0 },
};

void c2c_title(struct buffer *out, int indent, const char *title)
{
	static const char rule[] = "=================================================";

	buffer_printf(out, "%s%s\n%*s%-*s\n%s\n", out->size ? "\n" : "", rule, indent, "",
		      (int)strlen(rule) - indent, title, rule);
}

static void label_add(struct buffer *out, const char *label)
{
	buffer_printf(out, "  %-34s: ", label);
}

static void totals_add(struct buffer *out, const struct total *total,
		       const struct accesses *accesses)
{
	for (; total->label; total++) {
		uint64_t count = accesses_sum(accesses, total->classes);

		label_add(out, total->label);
		if (total->whole)
			buffer_printf(out, "%10.1f%%\n",
				      c2c_percent(count, accesses_sum(accesses, total->whole)));
		else
			buffer_printf(out, "%10" PRIu64 "\n", count);
	}
}

static void details_add(struct buffer *out, const struct c2c_view *view)
{
	const struct contention_wish *wish = &view->contention->wish;

	c2c_title(out, 17, "c2c details");
	VECTOR_EACH(event, view->events) {
		label_add(out, event == view->events->items ? "Events" : "");
		escape_message(out, bytes_of((*event)->name));
		buffer_add_char(out, '\n');
	}
	label_add(out, "Cachelines sort on");
	buffer_add_string(out, wish->ranked == LOADS_PEER	       ? "Peer Snoop\n"
			       : wish->ranked == LOADS_HITM	       ? "Total HITMs\n"
			       : wish->ranked == ONLY(LOAD_LOCAL_HITM) ? "Local HITMs\n"
								       : "Remote HITMs\n");
	label_add(out, "Cacheline data grouping");
	buffer_add_string(out, "offset");
	for (size_t i = 0; i < wish->keys.count; i++)
		buffer_printf(out, ",%s", row_key_name(wish->keys.items[i]));
	buffer_add_char(out, '\n');
}

static void verdict_add(struct buffer *out, const struct shared_line *line)
{
	static const char *const words[] = {
		[SHARING_UNKNOWN] = "too few samples to tell",
		[SHARING_FALSE] = "falsely shared",
		[SHARING_TRUE] = "truly shared",
		[SHARING_BOTH] = "both falsely and truly shared",
	};
	uint64_t contended = 0;

	VECTOR_EACH(spot, &line->spots)
		contended += spot->contended;
	buffer_printf(out,
		      "%s (contended loads: %" PRIu64 " false, %" PRIu64 " true, %" PRIu64
		      " unexplained)\n",
		      words[line->sharing], line->false_loads, line->true_loads,
		      contended - line->false_loads - line->true_loads);
}

static void spot_add(struct buffer *out, const struct line_spot *spot)
{
	AUTO_FREE char *offset = string_format("0x%x", spot->offset);

	buffer_printf(out, "%8s  %9" PRIu64 "  %7" PRIu64 "  %7" PRIu64 "  %7u  %7u  ", offset,
		      spot->contended, spot->loads, spot->writes, spot->threads, spot->writers);
	escape_message(out, bytes_of(spot->variable ?: "[unknown]"));
	escape_message(out, bytes_of(spot->member ?: ""));
	if (spot->rest)
		buffer_printf(out, "+0x%" PRIx64, spot->rest);
	buffer_add_char(out, '\n');
}

static void sharing_add(struct buffer *out, const struct contention *contention)
{
	c2c_title(out, 13, "False and True Sharing");
	buffer_add_string(out,
			  "#\n# Offset  Contended    Loads   Writes  Threads  Writers  Data\n");
	VECTOR_EACH(line, &contention->lines) {
		if (!accesses_sum(&line->tally.accesses, LOADS_CONTENDED))
			continue;
		buffer_printf(out, "\n  Line %td at 0x%" PRIx64 ": ",
			      line - contention->lines.items, line->address);
		verdict_add(out, line);
		VECTOR_EACH(spot, &line->spots)
			spot_add(out, spot);
	}
}

void c2c_text(struct buffer *out, const struct c2c_view *view)
{
	const struct contention *contention = view->contention;

	c2c_title(out, 12, "Trace Event Information");
	totals_add(out, totals, &contention->all);
	c2c_title(out, 4, "Global Shared Cache Line Event Information");
	label_add(out, "Total Shared Cache Lines");
	buffer_printf(out, "%10" PRIu64 "\n", contention->contended_lines);
	totals_add(out, shared_totals, &contention->contended);
	details_add(out, view);
	if (view->only_totals)
		return;
	c2c_line_table(out, view);
	c2c_row_table(out, view);
	if (contention->lines.count && contention->contended_lines)
		sharing_add(out, contention);
}

#include "analysis/layout.h"

#include <strings.h>

#include "analysis/branch_keys.h"
#include "analysis/memory_keys.h"
#include "base/parse.h"
#include "base/suggest.h"

static const char *const unbuilt[] = {
	"socket", "transaction",    "symbol_size",	 "dso_size",	"cgroup_id",
	"addr",	  "code_page_size", "local_p_stage_cyc", "p_stage_cyc",
};

/* Columns are gathered twice: as they are shown, and then as they order the rows. */
struct builder {
	const struct layout_request *request;
	struct layout *layout;
	bool ordering;
	size_t ordered;
};

static struct error *column_add(struct builder *builder, struct column column)
{
	struct layout *layout = builder->layout;
	size_t at = 0;

	while (at < layout->count && (layout->columns[at].kind != column.kind ||
				      layout->columns[at].event != column.event ||
				      layout->columns[at].field.name != column.field.name))
		at++;
	if (at == MOST_COLUMNS)
		return error_new("a report has at most %d columns", MOST_COLUMNS);
	if (at == layout->count) {
		column.slot = column.kind->type == COLUMN_MEASURE ? 0 : layout->key_count++;
		layout->columns[layout->count++] = column;
	}
	if (builder->ordering && !memchr(layout->order, (int)at, builder->ordered))
		layout->order[builder->ordered++] = at;
	return NULL;
}

static struct error *kind_add(struct builder *builder, const struct column_kind *kind)
{
	uint64_t recorded = 0;

	if (builder->request->is_live && kind->needs_recording)
		return error_status(error_new("the key '%s' is not in top yet", kind->name),
				    STATUS_USAGE);
	if (kind->needs_branches && builder->request->subject != SUBJECT_BRANCHES)
		return error_status(error_hint(error_new("the key '%s' is of branches", kind->name),
					       "record with -b, and use 'sonde report -b'"),
				    STATUS_USAGE);
	VECTOR_EACH(event, builder->request->events)
		recorded |= (*event)->attr.sample_type;
	if (kind->sample_type & ~recorded)
		return error_hint(error_new("the samples have no %s to sort by", kind->name),
				  "record with %s", kind->record_option);
	return column_add(builder, (struct column){ kind });
}

/* An event is named by a part of its name, or as %1 for the first. */
static bool event_is_named(const struct perf_event *event, const char *name)
{
	if (*name == '%')
		return strtoul(name + 1, NULL, 10) == event->index + 1;
	return strstr(event->name, name);
}

/* [EVENT.]FIELD, where the field * is every field. Sets *found if there is any. */
static struct error *fields_add(struct builder *builder, const char *word,
				struct suggestion *suggestion, bool *found)
{
	const struct layout_request *request = builder->request;
	AUTO_FREE char *copy = string_format("%s", strcmp(word, "trace_fields") ? word : "*");
	char *dot = strchr(copy, '.'), *name = dot ? dot + 1 : copy;
	struct column column = { &column_kind_field };

	if (dot)
		*dot = '\0';
	VECTOR_EACH(event, request->events) {
		column.event = *event;
		if (!request->tracepoints || column.event->attr.type != PERF_TYPE_TRACEPOINT ||
		    (dot && !event_is_named(column.event, copy)))
			continue;
		for (size_t i = 0; tracepoint_field(request->tracepoints, column.event->attr.config,
						    i, &column.field);
		     i++) {
			suggestion_consider(suggestion, column.field.name);
			if (strcmp(name, "*") != 0 && strcmp(name, column.field.name) != 0)
				continue;
			*found = true;
			TRY(column_add(builder, column));
		}
	}
	return NULL;
}

static const struct column_kind *kind_find(const struct column_kind *kinds, const char *word,
					   struct suggestion *suggestion)
{
	for (const struct column_kind *kind = kinds; kind->name; kind++) {
		if (!strncasecmp(kind->name, word, strlen(word)))
			return kind;
		suggestion_consider(suggestion, kind->name);
	}
	return NULL;
}

/* The keys of branches and of memory come last, so that they hide no tracepoint's field. */
static struct error *word_add(struct builder *builder, const char *word)
{
	struct suggestion suggestion = { .typed = word };
	const struct column_kind *kind;
	bool found = false;

	for (size_t i = 0; (kind = column_kind_at(i)); i++) {
		if (!strncasecmp(kind->name, word, strlen(word)) ||
		    (kind->alias && !strcasecmp(kind->alias, word)))
			return kind_add(builder, kind);
		suggestion_consider(&suggestion, kind->name);
	}
	suggestion_consider(&suggestion, "sym");
	TRY(fields_add(builder, word, &suggestion, &found));
	if (found)
		return NULL;

	for (size_t i = 0; i < COUNT_OF(unbuilt); i++)
		if (!strcmp(word, unbuilt[i]))
			return error_status(error_new("perf's key '%s' is not in sonde yet", word),
					    STATUS_USAGE);

	bool of_branches = builder->request->subject == SUBJECT_BRANCHES;
	kind = kind_find(of_branches ? branch_keys : memory_keys, word, &suggestion)
		       ?: kind_find(of_branches ? memory_keys : branch_keys, word, &suggestion);
	if (kind)
		return kind_add(builder, kind);

	struct error *error = error_status(error_new("there is no key '%s'", word), STATUS_USAGE);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "'sonde report -h' lists them");
}

static struct error *list_add(struct builder *builder, const char *list)
{
	AUTO_FREE char *copy = string_format("%s", list ?: "");
	char *rest = copy;

	for (char *word; (word = strtok_r(rest, LIST_SEPARATORS "+", &rest));)
		TRY(word_add(builder, word));
	return NULL;
}

static bool list_replaces(const char *list)
{
	return list && *list != '+';
}

static const char *default_keys(const struct layout_request *request)
{
	if (request->usual_keys)
		return request->usual_keys;
	if (request->subject != SUBJECT_SAMPLES)
		return request->subject == SUBJECT_BRANCHES ? BRANCH_KEYS : ACCESS_KEYS;
	VECTOR_EACH(event, request->events)
		if ((*event)->attr.type != PERF_TYPE_TRACEPOINT)
			return "comm,dso,symbol";
	return request->tracepoints ? "trace" : "comm,dso,symbol";
}

static struct error *keys_add(struct builder *builder)
{
	const struct layout_request *request = builder->request;

	if (!list_replaces(request->sort) && (request->sort || !list_replaces(request->fields)))
		TRY(list_add(builder, default_keys(request)));
	TRY(list_add(builder, request->sort));
	return list_add(builder, request->parent ? "parent" : NULL);
}

static struct error *columns_show(struct builder *builder)
{
	const struct layout_request *request = builder->request;
	bool usual = !list_replaces(request->fields);

	TRY(list_add(builder, usual && request->children ? "overhead_children" : NULL));
	TRY(list_add(builder, usual ? "overhead" : request->fields));
	TRY(list_add(builder, request->modes ? "overhead_sys,overhead_us" : NULL));
	TRY(list_add(builder, request->samples ? "sample" : NULL));
	TRY(list_add(builder, request->period ? "period" : NULL));
	TRY(list_add(builder, request->fields));
	return keys_add(builder);
}

/* The overheads decide first, unless --fields has been given or --sort puts them elsewhere. */
static struct error *columns_order(struct builder *builder)
{
	const struct layout_request *request = builder->request;
	const char *sort = request->sort ?: "";
	bool usual = !list_replaces(request->fields);

	builder->ordering = true;
	if (usual && request->children && !strstr(sort, "overhead_children"))
		TRY(list_add(builder, "overhead_children"));
	if (usual && !strstr(sort, "overhead"))
		TRY(list_add(builder, "overhead"));
	TRY(keys_add(builder));
	return columns_show(builder);
}

struct error *layout_make(const struct layout_request *request, struct layout *ret)
{
	struct builder builder = { request, ret };

	*ret = (struct layout){ .subject = request->subject,
				.overhead_is_latency = request->is_latency,
				.overhead_is_self =
					request->children && !list_replaces(request->fields) };
	TRY(columns_show(&builder));
	return columns_order(&builder);
}

const struct column *layout_find(const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->count; i++)
		if (!strcmp(layout->columns[i].kind->name, name))
			return &layout->columns[i];
	return NULL;
}

void layout_add_threads(struct layout *layout)
{
	const struct column_kind *kind = column_kind_at(0);
	size_t at = 0;

	if (layout_find(layout, kind->name) || layout->count == MOST_COLUMNS)
		return;
	while (at < layout->count && layout->columns[at].kind->type == COLUMN_MEASURE)
		at++;
	memmove(&layout->columns[at + 1], &layout->columns[at],
		(layout->count - at) * sizeof *layout->columns);
	layout->columns[at] = (struct column){ kind, layout->key_count++ };
	for (size_t i = 0; i < layout->count; i++)
		layout->order[i] += layout->order[i] >= at;
	layout->order[layout->count++] = at;
}

void layout_order_by(struct layout *layout, size_t column)
{
	const uint8_t *rank = memchr(layout->order, (int)column, layout->count);

	memmove(layout->order + 1, layout->order, rank - layout->order);
	layout->order[0] = column;
}

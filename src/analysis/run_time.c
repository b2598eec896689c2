#include "analysis/run_time.h"

static bool number_read(const field_list *fields, struct bytes raw, const char *name, uint64_t *ret)
{
	const struct payload_field *field = field_list_find(fields, name);
	struct bytes value;

	if (!field || !field_locate(field, raw, &value) || value.size > sizeof *ret)
		return false;
	*ret = 0;
	memcpy(ret, value.data, value.size);
	return true;
}

bool run_time_read(struct tracepoints *tracepoints, const struct perf_record *sample,
		   struct run_time *ret)
{
	struct bytes raw = sample->sample.raw;
	struct tracepoint_layout layout;
	uint64_t teller, runner;

	if (!tracepoints || !tracepoint_layout(tracepoints, sample->event->attr.config, &layout) ||
	    !number_read(layout.fields, raw, "common_pid", &teller) ||
	    !number_read(layout.fields, raw, "pid", &runner) ||
	    !number_read(layout.fields, raw, "runtime", &ret->time))
		return false;
	/* A payload's ids are those of the first pid namespace, which may not be the sample's. */
	ret->tid = runner == teller ? sample->tid : runner;
	if (runner == teller)
		return sample->tid && sample->tid != NO_ID;
	return teller == sample->tid;
}

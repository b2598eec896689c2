#include "analysis/column.h"

#include <inttypes.h>

#include "analysis/keys.h"

union cell scratch_cell(struct profile *profile)
{
	const char *text = profile->scratch.data ?: "";
	size_t length = strnlen(text, profile->scratch.size);

	profile->scratch.size = 0;
	return text_cell(strings_intern(&profile->texts, text, length));
}

union cell address_cell(struct profile *profile, struct named_address address)
{
	uint64_t identity[] = { address.address, (uintptr_t)address.name, address.offset,
				(uint64_t)address.process << 8 | (uint8_t)address.mark };
	uint32_t number = tuples_intern(&profile->address_identities, identity);

	if (number == profile->addresses.count)
		*VECTOR_ADD(&profile->addresses) = address;
	return (union cell){ number };
}

union cell code_cell(struct profile *profile, const struct place *place, uint64_t address)
{
	struct function *function = place_function(profile->sites.places, place);
	struct named_address named = { address, .mark = place->in_kernel ? 'k' : '.' };

	if (function) {
		named.name = function_name(profile->sites.places, function);
		named.offset = place_displacement(place);
	}
	return address_cell(profile, named);
}

SAMPLE_KEY(key_comm)
{
	return text_cell(profile->settings.is_live ? profile_text(profile, sample->comm)
						   : sample->comm);
}

SAMPLE_KEY(key_thread)
{
	return (union cell){ sample->record->tid };
}

SAMPLE_KEY(key_process)
{
	uint32_t pid = sample->record->pid;

	if (profile->settings.is_live)
		profile_name_thread(profile, pid, machine_comm(profile->machine, pid));
	return (union cell){ pid };
}

SAMPLE_KEY(key_cpu)
{
	return (union cell){ sample->record->cpu };
}

SAMPLE_KEY(key_time)
{
	uint64_t time = sample->record->time;

	return (union cell){ time - time % profile->settings.time_quantum };
}

SAMPLE_KEY(key_cgroup)
{
	uint64_t id = sample->record->sample.cgroup;

	return text_cell(id ? machine_cgroup(profile->machine, id) ?: "unknown" : NULL);
}

SAMPLE_KEY(key_parent)
{
	return text_cell(profile->parent);
}

SAMPLE_KEY(key_trace)
{
	const struct perf_record *record = sample->record;

	if (!profile->tracepoints || record->event->attr.type != PERF_TYPE_TRACEPOINT)
		return text_cell(NULL);
	tracepoint_print(profile->tracepoints, record->event->attr.config, record->sample.raw,
			 &profile->scratch);
	return scratch_cell(profile);
}

SAMPLE_KEY(key_field)
{
	const struct perf_record *record = sample->record;

	if (!column_applies(column, record->event))
		return text_cell(NULL);
	tracepoint_field_print(profile->tracepoints, record->event->attr.config, record->sample.raw,
			       column->field.name, &profile->scratch);
	return scratch_cell(profile);
}

union cell key_module(struct profile *profile, uint32_t site)
{
	const struct module *module = profile->sites.all.items[site].place->module;

	return text_cell(module ? module->name : NULL);
}

union cell key_symbol(struct profile *profile, uint32_t site)
{
	return (union cell){ site_symbol(&profile->sites, site) };
}

static union cell key_file(struct profile *profile, uint32_t site)
{
	const char *file = profile->sites.all.items[site].file;

	if (!file)
		return text_cell(NULL);
	buffer_add_string(&profile->scratch, profile_source_path(profile, file));
	return scratch_cell(profile);
}

static union cell line_describe(struct profile *profile, uint32_t number)
{
	const struct site *site = &profile->sites.all.items[number];
	struct buffer *out = &profile->scratch;

	if (site->file)
		buffer_printf(out, "%s:%u", profile_source_path(profile, site->file), site->line);
	else if (site->function)
		buffer_printf(out, "%s+%" PRIu64, site_name(&profile->sites, site),
			      place_displacement(site->place));
	else if (site->place->module)
		buffer_printf(out, "%s[%" PRIx64 "]", site->place->module->name,
			      site->place->offset);
	else
		return text_cell(NULL);
	return scratch_cell(profile);
}

union cell key_line(struct profile *profile, uint32_t number)
{
	const char *line = map_get(&profile->lines, number);

	if (!line && (line = line_describe(profile, number).text))
		map_put(&profile->lines, number, (char *)line);
	return text_cell(line);
}

/* clang-format off */
static const struct column_kind kinds[] = {
	{ "pid",     "    Pid:Command", COLUMN_TASK, key_thread, .alias = "tid" },
	{ "comm",    "Command",         COLUMN_TEXT, key_comm },
	{ "dso",     "Shared Object",   COLUMN_TEXT, .of_site = key_module, .absent = "[unknown]" },
	{ "symbol",  "Symbol",          COLUMN_SYMBOL, .of_site = key_symbol, GRAIN_FUNCTION,
	  .ragged = true },
	{ "parent",  "Parent symbol",   COLUMN_TEXT, key_parent, .grain = GRAIN_FUNCTION,
	  .absent = "[other]", .needs_recording = true },
	{ "cpu",     "CPU",             COLUMN_CPU, key_cpu,
	  .sample_type = PERF_SAMPLE_CPU, "--sample-cpu" },
	{ "srcline", "Source:Line",     COLUMN_TEXT, .of_site = key_line, GRAIN_ADDRESS,
	  .absent = "??:0", .ragged = true },
	{ "srcfile", "Source File",     COLUMN_TEXT, .of_site = key_file, GRAIN_LINE,
	  .absent = "", .ragged = true },
	{ "trace",   "Trace output",    COLUMN_TEXT, key_trace, .absent = "N/A", .ragged = true },
	{ "cgroup",  "Cgroup",          COLUMN_TEXT, key_cgroup,
	  .sample_type = PERF_SAMPLE_CGROUP, "--all-cgroups", "N/A", .needs_recording = true },
	{ "time",    "Time",            COLUMN_TIME, key_time,
	  .sample_type = PERF_SAMPLE_TIME, "-T", .ragged = true },
	{ "tgid",    "   Tgid:Command", COLUMN_TASK, key_process },

	{ "overhead",          "Overhead", .measure = MEASURE_SELF,     .is_share = true },
	{ "overhead_sys",      "sys",      .measure = MEASURE_KERNEL,   .is_share = true },
	{ "overhead_us",       "usr",      .measure = MEASURE_USER,     .is_share = true },
	{ "overhead_children", "Children", .measure = MEASURE_CHILDREN, .is_share = true },
	{ "sample",            "Samples",  .measure = MEASURE_SAMPLES,  .alias = "samples" },
	{ "period",            "Period",   .measure = MEASURE_SELF },
};
/* clang-format on */

const struct column_kind column_kind_field = { "", "", COLUMN_FIELD, key_field, .absent = "" };

const struct column_kind *column_kind_at(size_t index)
{
	return index < COUNT_OF(kinds) ? &kinds[index] : NULL;
}

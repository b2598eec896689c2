#include "host/pmu.h"

#include "base/parse.h"
#include "host/system.h"

enum {
	LAST_CPU = 8191 /* the most that Linux can be built for */
};

/* Without its newline; or NULL. */
static char *line_read(const struct pmu *pmu, const char *folder, const char *name,
		       const char *suffix)
{
	char *text = system_read("%s/%s/%s%s", pmu->path, folder, name, suffix);

	if (text)
		text[strcspn(text, "\n")] = '\0';
	return text;
}

static void pmu_add(struct pmus *pmus, const char *folder, const char *name)
{
	AUTO_FREE char *type = system_read("%s/%s/type", folder, name);
	AUTO_FREE char *cpus = system_read("%s/%s/cpus", folder, name);
	AUTO_FREE char *mask = system_read("%s/%s/cpumask", folder, name);

	/* A kind of core may have every CPU offline, and then counts nothing. */
	if (!type || (cpus && *cpus == '\n'))
		return;

	struct pmu *pmu = VECTOR_ADD(pmus);
	*pmu = (struct pmu){ .name = string_format("%s", name),
			     .path = string_format("%s/%s", folder, name),
			     .type = strtoul(type, NULL, 10),
			     .is_core = cpus || !strcmp(name, "cpu") };
	/* These two name their CPUs as an uncore PMU does, but they follow tasks. */
	pmu->is_uncore = mask && !pmu->is_core && strncmp(name, "arm_spe", 7) != 0 &&
			 strncmp(name, "ibs_", 4) != 0;
	pmus->cores += pmu->is_core;
	if (cpus || mask)
		error_free(parse_id_list(cpus ?: mask, 0, LAST_CPU, true, &pmu->cpus));
}

struct pmus pmus_read(const char *root)
{
	AUTO_FREE char *folder = string_format("%s/sys/bus/event_source/devices", root);
	AUTO(name_list) name_list names = folder_list("*", "%s", folder);
	struct pmus pmus = { 0 };

	VECTOR_EACH(name, &names)
		pmu_add(&pmus, folder, *name);
	/* Arm's lists its CPUs even when they are all that there are. */
	VECTOR_EACH(pmu, &pmus)
		if (pmu->is_core && pmus.cores == 1)
			pmu->cpus.count = 0;
	return pmus;
}

void pmus_cleanup(struct pmus *pmus)
{
	VECTOR_EACH(pmu, pmus) {
		free(pmu->name);
		free(pmu->path);
		id_list_cleanup(&pmu->cpus);
	}
	free(pmus->items);
}

bool pmu_has_core(const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);

	return pmus.cores;
}

uint64_t pmu_number(const struct pmu *pmu, const char *file, int base)
{
	AUTO_FREE char *text = system_read("%s/%s", pmu->path, file);

	return text ? strtoull(text, NULL, base) : 0;
}

uint32_t pmu_branch_depth(const char *root)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);
	uint64_t depth = 0;

	VECTOR_EACH(pmu, &pmus)
		if (pmu->is_core)
			depth = MAX(depth, pmu_number(pmu, "caps/branches", 10));
	return depth;
}

/* Beside each event are files that say more about it. */
static bool is_about_an_event(const char *name)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
		if (!strcmp(dot, suffixes[i]))
			return true;
	return false;
}

name_list pmu_events(const struct pmu *pmu)
{
	AUTO(name_list) name_list files = folder_list("*", "%s/events", pmu->path);
	name_list events = { 0 };

	VECTOR_EACH(file, &files)
		if (!is_about_an_event(*file))
			*VECTOR_ADD(&events) = TAKE(*file);
	return events;
}

name_list pmu_formats(const struct pmu *pmu)
{
	name_list names = folder_list("*", "%s/format", pmu->path);

	for (const struct pmu_fixed_format *row = pmu->formats; row && row->name; row++)
		*VECTOR_ADD(&names) = string_format("%s", row->name);
	return names;
}

bool pmu_event_read(const struct pmu *pmu, const char *name, struct pmu_event *ret)
{
	char *terms = line_read(pmu, "events", name, "");

	if (!terms)
		return false;

	AUTO_FREE char *scale = line_read(pmu, "events", name, ".scale");
	*ret = (struct pmu_event){ terms, scale ? strtod(scale, NULL) : 0,
				   line_read(pmu, "events", name, ".unit") };
	return true;
}

bool pmu_event_find(const struct pmu *pmu, const char *name, struct pmu_event *ret)
{
	AUTO(name_list) name_list names = pmu_events(pmu);

	VECTOR_EACH(known, &names)
		if (!strcasecmp(*known, name) && pmu_event_read(pmu, *known, ret))
			return true;
	return false;
}

void pmu_event_cleanup(struct pmu_event *event)
{
	free(event->terms);
	free(event->unit);
}

/* The file reads "config1:0-7,32-35". */
bool pmu_format_find(const struct pmu *pmu, const char *name, struct pmu_format *ret)
{
	AUTO_FREE char *text = line_read(pmu, "format", name, "");
	const char *colon = text && !strncmp(text, "config", 6) ? strchr(text, ':') : NULL;
	AUTO(id_list) id_list bits = { 0 };
	AUTO(error)
	struct error *error = colon ? parse_id_list(colon + 1, 0, 63, true, &bits) : NULL;

	for (const struct pmu_fixed_format *row = pmu->formats; row && row->name; row++) {
		if (!strcmp(row->name, name)) {
			*ret = (struct pmu_format){ .bits = row->bits };
			return true;
		}
	}
	if (!colon || error)
		return false;
	*ret = (struct pmu_format){ .word = strtoul(text + 6, NULL, 10) };
	VECTOR_EACH(bit, &bits)
		ret->bits |= UINT64_C(1) << *bit;
	return true;
}

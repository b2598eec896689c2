#include "events/vendor.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

struct error *vendor_event_find(const char *name, struct vendor_event *ret)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof encoding };
	int result = pfm_initialize() ? PFM_ERR_NOTFOUND
				      : pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
								  PFM_OS_PERF_EVENT, &encoding);

	if (result != PFM_SUCCESS) {
		struct error *error = error_new("cannot use '%s': %s", name, pfm_strerror(result));
		error->cause = result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL ? ENOENT : 0;
		return error;
	}
	*ret = (struct vendor_event){ attr.type,    attr.config,       attr.config1,
				      attr.config2, attr.exclude_user, attr.exclude_kernel };
	return NULL;
}

static void name_add(name_list *names, const char *event, const char *mask)
{
	char *name = string_format("%s%s%s", event, *mask ? "." : "", mask);

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((uint8_t)*letter);
	*VECTOR_ADD(names) = name;
}

/* Steps *attribute past the event's next unit mask, and returns that; or NULL. */
static const char *mask_next(int event, int *attribute)
{
	pfm_event_attr_info_t info = { .size = sizeof info };

	while (!pfm_get_event_attr_info(event, (*attribute)++, PFM_OS_NONE, &info))
		if (info.type == PFM_ATTR_UMASK)
			return info.name;
	return NULL;
}

bool vendor_event_has_mask(const char *name, const char *mask)
{
	int event = pfm_initialize() ? -1 : pfm_find_event(name), attribute = 0;

	for (const char *known; event >= 0 && (known = mask_next(event, &attribute));)
		if (!strcasecmp(known, mask))
			return true;
	return false;
}

static void event_names_add(name_list *names, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	size_t before = names->count;
	int attribute = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return;
	for (const char *mask; (mask = mask_next(index, &attribute));)
		name_add(names, event.name, mask);
	if (names->count == before)
		name_add(names, event.name, "");
}

void vendor_event_names(name_list *names)
{
	if (pfm_initialize())
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof pmu };
		if (pfm_get_pmu_info(id, &pmu) || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			event_names_add(names, index);
	}
}

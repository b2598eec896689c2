#include "events/vendor.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <strings.h>

/* Its tables take 60,000 relocations: 2 ms and 3 MB, which few commands have any use for. */
#define LIBRARY "libpfm.so.4"
#define PFM(library, function) ((typeof(&pfm_##function))dlsym(library, "pfm_" #function))

/* NULL if it is not installed. It stays loaded, so that only the first call is slow. */
static void *library_load(void)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);

	return library && !PFM(library, initialize)() ? library : NULL;
}

struct error *vendor_check(void)
{
	if (dlopen(LIBRARY, RTLD_LAZY))
		return NULL;
	return error_hint(error_new("%s", dlerror()),
			  "install libpfm4 for the names that a CPU's maker gives its events");
}

struct error *vendor_event_find(const char *name, struct vendor_event *ret)
{
	void *library = library_load();
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof encoding };

	if (!library) {
		errno = ENOENT;
		return error_errno("cannot use '%s' without " LIBRARY, name);
	}

	int result = PFM(library, get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
							 PFM_OS_PERF_EVENT, &encoding);
	if (result != PFM_SUCCESS) {
		struct error *error =
			error_new("cannot use '%s': %s", name, PFM(library, strerror)(result));
		error->cause = result == PFM_ERR_NOTFOUND || result == PFM_ERR_INVAL ? ENOENT : 0;
		return error;
	}
	*ret = (struct vendor_event){ attr.type,    attr.config,       attr.config1,
				      attr.config2, attr.exclude_user, attr.exclude_kernel };
	return NULL;
}

/* Steps *attribute past the event's next unit mask. Returns false if there is none. */
static bool mask_next(void *library, int event, int *attribute, pfm_event_attr_info_t *ret)
{
	*ret = (pfm_event_attr_info_t){ .size = sizeof *ret };
	while (!PFM(library, get_event_attr_info)(event, (*attribute)++, PFM_OS_NONE, ret))
		if (ret->type == PFM_ATTR_UMASK)
			return true;
	return false;
}

bool vendor_event_has_mask(const char *name, const char *mask)
{
	void *library = library_load();
	int event = library ? PFM(library, find_event)(name) : -1, attribute = 0;

	for (pfm_event_attr_info_t known;
	     event >= 0 && mask_next(library, event, &attribute, &known);)
		if (!strcasecmp(known.name, mask))
			return true;
	return false;
}

struct walk {
	void *library;
	vendor_visitor *visit;
	void *context;
	const char *pmu;
};

static void name_visit(const struct walk *walk, const pfm_event_info_t *event,
		       const pfm_event_attr_info_t *mask)
{
	AUTO_FREE char *name =
		string_format("%s%s%s", event->name, mask ? "." : "", mask ? mask->name : "");

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((uint8_t)*letter);
	walk->visit(walk->context, &(struct vendor_name){ name, walk->pmu, event->desc,
							  mask ? mask->desc : NULL });
}

static void event_visit(const struct walk *walk, int index)
{
	pfm_event_info_t event = { .size = sizeof event };
	bool has_masks = false;
	int attribute = 0;

	if (PFM(walk->library, get_event_info)(index, PFM_OS_NONE, &event))
		return;
	for (pfm_event_attr_info_t mask; mask_next(walk->library, index, &attribute, &mask);
	     has_masks = true)
		name_visit(walk, &event, &mask);
	if (!has_masks)
		name_visit(walk, &event, NULL);
}

bool vendor_events_visit(vendor_visitor *visit, void *context)
{
	void *library = library_load();
	bool has_any = false;

	for (pfm_pmu_t id = PFM_PMU_NONE; library && id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof pmu };
		if (PFM(library, get_pmu_info)(id, &pmu) || !pmu.is_present ||
		    pmu.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		has_any = true;
		for (int index = pmu.first_event; index >= 0;
		     index = PFM(library, get_event_next)(index))
			event_visit(&(struct walk){ library, visit, context, pmu.name }, index);
	}
	return has_any;
}

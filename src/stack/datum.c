#include "stack/datum.h"

/* Some linkers put constants below the code, where only their own mapping tells whose they are. */
static void constant_find(struct datum *datum)
{
	if (datum->module->kind != MODULE_FILE ||
	    !module_address(datum->module, datum->offset, &datum->linked))
		return;
	datum->symbol = module_symbol(datum->module, datum->offset);
}

struct datum datum_find(struct machine *machine, const struct perf_record *sample, uint64_t address)
{
	/* The kernel reads its callers' memory too, so the sample's mode does not tell. */
	struct datum datum = { .offset = address, .in_kernel = address >> 63 };

	if (!address)
		return datum;

	struct linked_address linked = machine_link(machine, sample->pid, datum.in_kernel, address);
	const struct mapping *mapping =
		machine_mapping(machine, sample->pid, datum.in_kernel, address);
	if (mapping) {
		datum.module = mapping->module;
		datum.offset = address - mapping->start + mapping->offset;
	}
	if (linked.module &&
	    (!mapping || datum.module == linked.module || datum.module->kind == MODULE_OTHER))
		datum.symbol =
			symbols_find(object_symbols(module_object(linked.module)), linked.address);
	if (datum.symbol) {
		datum.module = linked.module;
		datum.linked = linked.address;
	} else if (mapping) {
		constant_find(&datum);
	}
	if (datum.symbol)
		datum.offset = datum.linked - datum.symbol->start;
	return datum;
}

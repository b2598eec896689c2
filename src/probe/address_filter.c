#include "probe/address_filter.h"

#include <inttypes.h>

#include "probe/address_target.h"

/* The kernel copies one page of text, and splits it at these, with no way to quote them. */
#define KERNEL_SEPARATORS " ,\n"
enum {
	LONGEST_TEXT = 4095
};

static struct error *size_unknown(const struct address_term *term)
{
	return error_hint(error_new("the size of %s is not known", term->name),
			  "give one, as in 'START / 0x100'");
}

/* Makes the region run to the end of a symbol. */
static struct error *region_extend(struct address_target *target, const struct address_term *term,
				   struct region *region)
{
	struct region last;

	TRY(address_target_find(target, term, &last));
	if (!last.size)
		return size_unknown(term);
	if (region->module && strcmp(region->module, last.module) != 0)
		return error_new("a region from %s to %s does not lie within one mapping",
				 *region->module ? region->module : "the kernel",
				 *last.module ? last.module : "the kernel");
	if (last.start + last.size <= region->start)
		return error_hint(error_new("%s ends at 0x%" PRIx64
					    ", and the region starts after it, at 0x%" PRIx64,
					    term->name, last.start + last.size, region->start),
				  "put the lower address first");
	region->size = last.start + last.size - region->start;
	return NULL;
}

static struct error *region_resolve(struct address_target *target,
				    const struct address_filter *filter, struct region *ret)
{
	*ret = (struct region){ .start = filter->start.number };
	if (filter->start.kind != TERM_NUMBER)
		TRY(address_target_find(target, &filter->start, ret));
	if (filter->size.kind == TERM_SYMBOL)
		TRY(region_extend(target, &filter->size, ret));
	else if (filter->size.kind == TERM_NUMBER || !filter->is_region)
		ret->size = filter->size.number;
	else if (!ret->size)
		return size_unknown(&filter->start);
	return address_target_check(target, *ret);
}

/* The kernel follows links, and starts from our folder, so the path as it was typed may serve. */
static struct error *path_write(struct buffer *out, const char *real, const char *typed)
{
	const char *path = real;

	if (strpbrk(real, KERNEL_SEPARATORS)) {
		AUTO_FREE char *reached = realpath(typed, NULL);
		if (!reached || strcmp(reached, real) != 0)
			return error_hint(
				error_new("the kernel takes no path with a space, a comma "
					  "or a newline, and %s is %s",
					  typed, real),
				"give the path of a link to it");
		path = typed;
	}
	buffer_printf(out, "@%s", path);
	return NULL;
}

static struct error *filter_write(struct buffer *out, const struct address_filter *filter,
				  struct address_target *kernel)
{
	AUTO(address_target) struct address_target file = { 0 };
	struct region region;

	if (filter->file)
		TRY(address_target_open(&file, filter->file));
	TRY(region_resolve(filter->file ? &file : kernel, filter, &region));
	buffer_printf(out, "%s%s 0x%" PRIx64, out->size ? "," : "", filter->action, region.start);
	if (filter->is_region)
		buffer_printf(out, "/0x%" PRIx64, region.size);
	return filter->file ? path_write(out, file.path, filter->file) : NULL;
}

struct error *address_filters_resolve(const char *text, size_t ranges, char **ret)
{
	AUTO(address_filters) address_filters filters = { 0 };
	AUTO(address_target) struct address_target kernel = { 0 };
	AUTO(buffer) struct buffer out = { 0 };

	TRY(address_filters_parse(text, &filters));
	if (!ranges)
		return error_hint(
			error_new("this CPU has no ranges for address filters"),
			"trace everything, and narrow the report with --symbols or --dsos");
	if (filters.count > ranges)
		return error_hint(error_new("there are %zu address filters, and this CPU has "
					    "ranges for %zu",
					    filters.count, ranges),
				  "one can span neighbours: 'filter FIRST / LAST @ FILE'");
	VECTOR_EACH(filter, &filters)
		TRY(filter_write(&out, filter, &kernel));
	if (out.size > LONGEST_TEXT)
		return error_hint(
			error_new("the filters come to %zu bytes, and the kernel takes %d",
				  out.size, LONGEST_TEXT),
			"move the files to shorter paths");
	*ret = string_format("%.*s", (int)out.size, out.data);
	return NULL;
}
